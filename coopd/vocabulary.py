"""The kinds of event and the reasons that are known without loading a plugin.

coopd's own are its health events. The rest is data that the built-in plugins ship.
"""

import tomllib
from collections.abc import Collection
from importlib import resources

_WORDS = tomllib.loads((resources.files("coopd_plugins") / "vocabulary.toml").read_text("utf-8"))

BLINDING_KINDS = "source_offline", "source_degraded"
"""While one of these is open, a source is not being watched."""
_KINDS = _WORDS["kinds"] | {kind: {"style": "red"} for kind in (*BLINDING_KINDS, "plugin_fault")}

EVENT_KINDS: tuple[str, ...] = tuple(_KINDS)
"""Those of the default configuration. Plugins may add more."""
URGENT_KINDS = frozenset[str](kind for kind, traits in _KINDS.items() if traits.get("urgent"))
KIND_STYLES: dict[str, str] = {kind: traits["style"] for kind, traits in _KINDS.items()}
CAUSES: dict[str, str] = {r: cause for cause, reasons in _WORDS["causes"].items() for r in reasons}
"""For each reason that a face is unusable, who can put it right: `person` or `installation`."""


def gravity(kind: str, urgent: Collection[str]) -> int:
    """A key that sorts kinds of event, the gravest first."""
    if kind in urgent:
        return 0
    order = *BLINDING_KINDS, None
    is_minor = bool(_KINDS.get(kind, {}).get("minor"))
    return 1 + order.index(kind if kind in order else None) + is_minor
