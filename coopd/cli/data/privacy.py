"""`coopd privacy`: list what is stored, what is held in memory and what is sent out."""

import stat
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from coopd.cli.terminal.options import ConfigOption, FormatOption
from coopd.cli.terminal.output import Column, Format, show
from coopd.store import backups, queries
from coopd.store.database import reading
from coopd.text import counted

if TYPE_CHECKING:
    from coopd.config.schema import Config

COLUMNS = Column("Where", "where", whole=True), Column("What", "what"), Column("Detail", "detail")

app = typer.Typer()


@app.command()
def privacy(form: FormatOption = Format.TABLE, config: ConfigOption = None) -> None:
    """List what is stored, what is only in memory, and what leaves the box."""
    from coopd.config.load import load

    settings = load(config)
    parts = {"stored": _stored, "in memory": _in_memory, "never seen": _unseen, "network": _network}
    rows = [
        {"where": where, "what": what, "detail": detail}
        for where, lines in parts.items()
        for what, detail in lines(settings)
    ]
    show(rows, COLUMNS, form)


def _stored(config: Config) -> Iterator[tuple[str, str]]:
    state_dir, privacy = config.places.state_dir, config.privacy
    with reading(state_dir) as db:
        totals = queries.totals(db)
    days = privacy.retention_days
    kept = "kept until erased" if days is None else f"kept for {days:g} days"
    yield "folder", f"{state_dir}, {_readers(state_dir)}"
    yield (
        "passages",
        f"{totals['passages']:,}, {kept}: times, verdicts, readings, crossings, best shot's place",
    )
    yield (
        "events",
        f"{totals['events']:,}, {kept}: times, kinds, reasons, who responded, their notes",
    )
    groups = "; ".join(map(" + ".join, config.tracking.linked_sources))
    shared = f"one person number across {groups}, with a confidence"
    yield "links of cameras", shared if groups else "off: each camera numbers people by itself"
    yield "gate outcomes", f"{totals.get('outcomes', 0):,}, with their passages: accepted or not"
    new = "on" if privacy.keep_crops else "off"
    yield (
        "face crops",
        f"{totals['crops']:,}, kept for {privacy.crop_hours:g} h; keep_crops is {new}",
    )
    limits = f"kept for {privacy.clip_hours:g} h, up to {privacy.clips_max_mb:g} MB"
    new = (
        "on" if privacy.keep_clips else "off"
    ) + ", with faces pixelated" * privacy.pixelate_faces
    yield "clips of events", f"{totals.get('clips', 0):,}, {limits}; keep_clips is {new}"
    yield "file names", f"{totals['files']:,} in the ledger, and that of each analysed video"
    yield "cameras", "for each source, the sizes and speeds of some walkers' boxes, with no times"
    yield "erasures", f"{totals['erasures']:,}: which footage and which seconds, kept for good"
    yield "backups", f"{counted(len(backups.own(state_dir)), 'file')}, made without crops or clips"


def _readers(state_dir: Path) -> str:
    if not state_dir.exists():
        return "not made yet"
    if state_dir.stat().st_mode & stat.S_IRWXO:
        return "open to other users: close it with chmod o="
    return "closed to all but its owner and group"


def _in_memory(config: Config) -> Iterator[tuple[str, str]]:
    briefly = "while a person is being analysed"
    yield "pictures, skeletons", briefly
    if config.privacy.still_minutes:
        yield "stills of alerts", f"for {config.privacy.still_minutes:g} minutes, from cameras"
    if config.privacy.keep_clips:
        yield "recent frames", "each camera's last minute or two, for clips"
    if not config.privacy.body_only:
        yield "face landmarks", briefly
    remembered = f"until {config.tracking.forget_after_s:g} s after a person leaves"
    yield "clothes' colours", remembered
    if config.tracking.linked:
        yield "paths, for links", f"{remembered}, or until linked folders have caught up"
        yield "lessons of links", "each camera's mean colours, transit times, and recent paths"
    if config.models.body_embedder:
        yield "body embeddings", remembered
    if config.models.face_embedder and not config.privacy.body_only:
        yield "face embeddings", remembered


def _unseen(config: Config) -> Iterator[tuple[str, str]]:
    if config.privacy.body_only:
        yield "faces", "body_only is on: no face model is loaded"
    for name in config.sources:
        zones = [zone.name for zone in config.view(name).zones if zone.role == "privacy"]
        if zones:
            yield name, f"blanked: {', '.join(zones)}"


def _network(config: Config) -> Iterator[tuple[str, str]]:
    from coopd.sources.address import Address

    for name, source in config.sources.items():
        shown = Address.parse(source.camera.get_secret_value()).shown if source.camera else ""
        if "://" in shown:
            yield name, f"asks {shown} for its picture"
    yield "models", "downloaded from their makers when missing; nothing is uploaded"
    yield from _sinks(config)
    if config.metrics.enabled:
        where = f"{config.metrics.host} port {config.metrics.port}"
        yield "metrics", f"counts and states, for anyone who can reach {where}"


def _sinks(config: Config) -> Iterator[tuple[str, str]]:
    from coopd.api.sink import SinkSettings
    from coopd.api.sinks import AlertSettings
    from coopd.engine.plan import Plan
    from coopd.engine.registry import BUILT_IN

    plan = Plan(config)
    for sink in plan.sinks:
        settings = plan.settings(sink)
        assert isinstance(settings, SinkSettings)
        what = "all events and passages, with file names; erasure and retention follow"
        if isinstance(settings, AlertSettings):
            what = ", ".join(settings.kinds) or "all events, shot_ready"
            what += ", health events" * (bool(settings.kinds) and settings.health)
            what += f" of {', '.join(settings.sources)}" if settings.sources else ""
            what += ", with file names" + " and pictures of faces" * settings.crops
            what += " and stills of alerts" * settings.pictures
        yield sink.name, f"sends to {settings.destination}: {what}"
    if not plan.sinks:
        yield "results", "none leave the box"
    if foreign := [plugin.name for plugin in plan.enabled if plugin.origin != BUILT_IN]:
        yield "plugins", f"{', '.join(foreign)}: coopd cannot vouch for a third party's"
