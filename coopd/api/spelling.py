"""Names that others may add to, where a slip of the finger must not pass for a new one."""

import difflib
from collections.abc import Collection
from typing import Annotated

from pydantic import AfterValidator

from coopd.vocabulary import EVENT_KINDS

BUILT_IN_KINDS = (*EVENT_KINDS, "shot_ready")
MISSPELT_LIKENESS = 0.85


def not_misspelt(names: list[str], known: Collection[str]) -> list[str]:
    """Raises `ValueError` for a name that is nearly, but not quite, a known one."""
    by_lower_case = {name.lower(): name for name in known}
    for name in sorted(set(names).difference(known)):
        for near in difflib.get_close_matches(name.lower(), by_lower_case, 1, MISSPELT_LIKENESS):
            raise ValueError(f"{name} looks like a misspelling of {by_lower_case[near]}")
    return names


Kinds = Annotated[list[str], AfterValidator(lambda kinds: not_misspelt(kinds, BUILT_IN_KINDS))]
"""A setting that lists event kinds, which may be a plugin's own."""
