"""Reports the garments that a shop's customers handle, and for how long.

The method goes by colour and movement, so it needs a fixed colour camera, and a box that is picked
up counts too:
- Background subtraction gives the foreground (`background`).
- The colours that each person came in with are taken out (`colours`).
- The rest is split by colour (`patches`). A patch is a garment if it is large enough and first
  shows in a display zone (`finder`).
- A garment is *active* once it has hung clear of every body and has moved. Its holder is whoever
  has lately scored best, by its area and its distance from their wrist (`garment`).
- Interest lasts from when it was first at the wrist to its last movement there (`analyzer`).
"""

from typing import TYPE_CHECKING

from coopd.api import hookimpl
from coopd.api.console import Console
from coopd_plugins.garments.analyzer import Garments

if TYPE_CHECKING:
    import typer

COOPD_API = 1
ENABLED_BY_DEFAULT = False


@hookimpl
def coopd_analyzers() -> list[type[Garments]]:
    return [Garments]


@hookimpl
def coopd_commands(console: Console) -> list[typer.Typer]:
    from coopd_plugins.garments.summary import app

    return [app(console)]
