"""The site's own score model, which `coopd learn` leaves in the state folder."""

import logging
from functools import lru_cache
from pathlib import Path

from pydantic import TypeAdapter

from coopd.scoring import ScoreModel
from coopd.store.lock import replace_private

log = logging.getLogger(__name__)

NAME = "score.json"
_JSON = TypeAdapter(ScoreModel)


def save(state_dir: Path, model: ScoreModel | None) -> None:
    """Store the site's model. `None` goes back to the shipped score."""
    if model is None:
        (state_dir / NAME).unlink(missing_ok=True)
        return
    replace_private(state_dir / NAME, _JSON.dump_json(model, indent=2), durable=True)


def load(state_dir: Path) -> ScoreModel | None:
    """The site's model, or `None` if it is missing or damaged.

    It is cheap enough to call for each passage, so that a running camera takes up a new model.
    """
    file = state_dir / NAME
    try:
        return _read(file, file.stat().st_mtime_ns)
    except OSError:
        return None


@lru_cache(maxsize=1)
def _read(file: Path, version: int) -> ScoreModel | None:
    try:
        return _JSON.validate_json(file.read_bytes())
    except ValueError:
        log.warning("%s is damaged, so the shipped score is used; run `coopd learn` again", file)
        return None
