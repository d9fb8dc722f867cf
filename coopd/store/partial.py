"""What stays of a file's results when only some plugins are run on it again."""

from sqlalchemy import Connection, select

from coopd.store.chains import AnyRow
from coopd.store.entries import Only
from coopd.store.recording import Values
from coopd.store.tables import events

_FIELDS = ("verdict", "score", "reasons"), ("gait", "speed_mps"), ("best_shot",)
"""A passage's summary, in the groups that one plugin fills."""


def reports(only: Only, event: AnyRow) -> bool:
    """Whether the plugins that ran would have found a stored event."""
    return event.kind in only.kinds or event.details.get("plugin") in only.analyzers


def owns(db: Connection, only: Only, passage: AnyRow) -> bool:
    """Whether a stored passage holds nothing of other plugins'."""
    theirs = db.execute(select(events).filter_by(passage=passage.id))
    return passage.readings.keys() <= {*only.analyzers} and all(reports(only, e) for e in theirs)


def others_values(new: Values, passage: AnyRow) -> Values:
    """The stored values that the new ones must not replace."""
    unfilled = (name for group in _FIELDS if new[group[0]] is None for name in group)
    kept = {name: getattr(passage, name) for name in unfilled}
    return kept | {"readings": passage.readings | new["readings"]}
