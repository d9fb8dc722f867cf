"""Typed names for what can be measured about a person."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Key[T]:
    """Names a reading of type `T`, such as `Key[float]`. Keys with equal names are one key."""

    name: str
