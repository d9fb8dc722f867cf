"""What a check says."""

from dataclasses import dataclass
from typing import Literal

Result = Literal["ok", "warning", "failure"]


@dataclass(frozen=True)
class Finding:
    result: Result
    subject: str
    detail: str
    """For a warning or a failure: the cause and, if known, the fix."""
