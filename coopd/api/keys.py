"""Typed names for what can be measured about a person."""

from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Key(Generic[T]):
    """Names a reading of type `T`. Keys with the same name are the same key."""

    name: str
