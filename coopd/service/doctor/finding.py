"""The result type of the doctor's checks."""

from dataclasses import dataclass
from typing import Literal

Result = Literal["ok", "warning", "failure"]


@dataclass(frozen=True)
class Finding:
    """One result of a check, about one subject such as a path or a source."""

    result: Result
    subject: str
    detail: str
    """For a warning or a failure: the cause and, if known, the fix."""
