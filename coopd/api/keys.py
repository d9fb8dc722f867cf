"""Typed names for what can be measured about a person."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Key[T]:
    """Names a reading of type `T`. Keys with the same name are the same key."""

    name: str
