"""The alerts in `coopd top`: which is selected, and what each key does to it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rich.text import Text

from coopd.cli.query.responding import login
from coopd.cli.terminal import wording
from coopd.cli.terminal.output import Row, console, say
from coopd.config.locate import locate
from coopd.errors import CoopdError
from coopd.store.database import reading
from coopd.store.entries import Signature
from coopd.store.queries import Fields
from coopd.text import counted, printable

SHOWN = 5
STEPS = {"j": 1, "\x1b[B": 1, "\x1bOB": 1, "k": -1, "\x1b[A": -1, "\x1bOA": -1}
KEYS = "up/down select   s show   v view now   a acknowledge   f false alarm   q quit"


@dataclass
class AlertList:
    """The open alerts in `coopd top`, with the selection and any picture or message shown."""

    config_file: Path | None
    alerts: Sequence[Fields] = ()
    selected_id: int | None = None
    """An id, not a position, so that a new alert cannot move the selection before a key press."""
    message: str = ""
    picture: Text | None = field(default=None, repr=False)

    @property
    def selected(self) -> Fields | None:
        return next((each for each in self.alerts if each["id"] == self.selected_id), None)

    def update(self, alerts: Sequence[Fields]) -> None:
        """Replace the alerts. If the selected one has gone, select the first."""
        self.alerts = alerts
        if self.selected is None:
            self.selected_id = alerts[0]["id"] if alerts else None

    def press(self, key: str) -> None:
        """Act on a key. Any key also closes the picture."""
        event, self.message, self.picture = self.selected, "", None
        if event is None:
            return
        try:
            if key in STEPS:
                place = min(max(self.alerts.index(event) + STEPS[key], 0), len(self.alerts) - 1)
                self.selected_id = self.alerts[place]["id"]
            elif key in ("a", "f"):
                self._respond(event, false_alarm=key == "f")
            elif key in ("s", "\n", "\r", "v"):
                self._show(event, now=key == "v")
        except CoopdError as error:
            self.message = str(error)

    def draw(self, *, with_keys: bool) -> None:
        """Print the alerts, or the selected one's picture. `with_keys` adds selection and help."""
        selected = self.selected
        if self.picture and selected:
            console.print(_line(selected, selected=True), no_wrap=True)
            console.print(self.picture)
        elif selected:
            say(f"{counted(len(self.alerts), 'open alert')}:", "bold red")
            first = max(self.alerts.index(selected) + 1 - SHOWN, 0)
            for event in self.alerts[first:][:SHOWN] if with_keys else self.alerts:
                console.print(_line(event, selected=with_keys and event is selected), no_wrap=True)
        if selected and with_keys:
            say(KEYS, "dim")
        if self.message:
            console.print(printable(self.message), style="bold")

    def _respond(self, event: Row, *, false_alarm: bool) -> None:
        from coopd.daemon.ipc.control import writing

        with writing(locate(self.config_file).state_dir, "coopd top") as writer:
            if false_alarm:
                writer.mark_false_alarm(event["id"], True, Signature(login()))
            else:
                writer.acknowledge(event["id"], Signature(login()))
        self.message = (
            f"Event {event['id']} is {'marked false' if false_alarm else 'acknowledged'}."
        )

    def _show(self, event: Fields, *, now: bool) -> None:
        from coopd.cli.terminal.mosaic import mosaic
        from coopd.config.load import check_source, load
        from coopd.daemon.ipc.alert_pictures import still_of
        from coopd.daemon.ipc.viewing import view_now
        from coopd.pictures import decoded

        config = load(self.config_file)
        if now:
            check_source(config, event["source"])
            rgb = view_now(config, event["source"]).rgb()
        else:
            with reading(config.places.state_dir) as db:
                rgb = decoded(still_of(db, event, config))
        self.picture = mosaic(rgb, console.width, console.height - 3)


def _line(event: Row, *, selected: bool) -> Text:
    state = "ended" if event["ended_at"] else "NOW"
    when = wording.brief_time(event["started_at"])
    words = f"{event['id']}  {event['kind']}  {state}  {when}  {wording.where(event)}"
    line = Text(f"{'>' if selected else '!'} {printable(words)}", overflow="ellipsis")
    line.truncate(console.width, overflow="ellipsis", pad=console.is_terminal)
    line.stylize("bold white on red" if event["urgent"] else "black on yellow")
    return line
