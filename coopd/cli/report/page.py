"""The report's page: one file, with no script and nothing to fetch."""

import base64
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from importlib import resources
from xml.etree.ElementTree import Element, tostring

from coopd.cli import wording
from coopd.cli.report import charts
from coopd.cli.report.charts import Slot, element
from coopd.store import stats
from coopd.store.coverage import Coverage
from coopd.store.queries import VERDICTS
from coopd.store.stats import Breakdown, Tally
from coopd.text import counted

POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
MAX_BARS = 20


@dataclass(frozen=True)
class Report:
    start: datetime
    end: datetime
    counts: Breakdown
    unit: str
    slots: Sequence[tuple[str, Tally]]
    """Every hour, day or month of the period, with its label."""
    missed: Sequence[Coverage]
    pictures: Mapping[str, bytes]
    """JPEGs by caption."""
    footage_ends: Sequence[str] = ()


def render(report: Report) -> str:
    period = f"{report.start:%Y-%m-%d %H:%M} to {report.end:%Y-%m-%d %H:%M %Z}"
    style = element("style")
    style.text = resources.files(__package__).joinpath("style.css").read_text(encoding="utf-8")
    head = element(
        "head",
        element("meta", charset="utf-8"),
        element("meta", http_equiv="Content-Security-Policy", content=POLICY),
        element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        element("title", text=f"coopd, {period}"),
        style,
    )
    heading = element("h1", text="coopd report"), element("p", text=period)
    body = element("body", *heading, _headline(report.counts.total), *_sections(report))
    page = element("html", head, body, lang="en")
    return f"<!doctype html>\n{tostring(page, encoding='unicode', method='html')}\n"


def _sections(report: Report) -> Iterator[Element]:
    total = report.counts.total
    if total.passages:
        yield _passages(report)
    if total.cooperation_rate is not None:
        yield _cooperation(report)
    if any(tally.passages for tally in report.counts.reasons.values()):
        yield _reasons(report.counts)
    if report.counts.refusals:
        yield _gate(report.counts)
    if total.events:
        yield _events(report)
    yield _coverage(report)
    if report.counts.sources:
        yield _section("Sources", _source_table(report.counts))
    if report.pictures:
        yield _section("Latest best shots", *(_figure(*item) for item in report.pictures.items()))


def _headline(total: Tally) -> Element:
    figures = {
        "Passages": f"{total.passages:,}",
        "Gave a usable face": wording.share(total.verdicts["cooperative"], total.passages) or "-",
        "Cooperation rate": _rate(total) or "-",
        "Events": f"{total.events:,}",
        "False alarms": f"{total.false_alarms:,}",
    }
    pairs = ((element("dt", text=name), element("dd", text=n)) for name, n in figures.items())
    return element("dl", *(element("div", *pair) for pair in pairs))


def _passages(report: Report) -> Element:
    def stack(tally: Tally) -> dict[str, float]:
        known = {verdict: tally.verdicts[verdict] for verdict in VERDICTS}
        return {**known, "other": tally.passages - sum(known.values())}

    title = f"Passages per {report.unit}"
    slots = _slots(report, stack, lambda tally: counted(tally.passages, "passage"))
    return _section(title, _legend(*VERDICTS), charts.columns(slots, title))


def _cooperation(report: Report) -> Element:
    def stack(tally: Tally) -> dict[str, float]:
        rate = tally.cooperation_rate
        return {} if rate is None else {"cooperative": rate * 100, "watched": 100 - rate * 100}

    title = "Cooperation rate"
    note = element("p", text="Of the passages that could be assessed, those with a usable face.")
    slots = _slots(report, stack, lambda t: _rate(t) or "none assessed")
    return _section(title, note, charts.columns(slots, title, percent=True))


def _reasons(counts: Breakdown) -> Element:
    title = "Why faces were unusable"
    ranked = [(name, tally) for name, tally in stats.ranked(counts.reasons) if tally.passages]
    rows = [(name, t.passages, stats.CAUSES.get(name, "other")) for name, t in ranked[:MAX_BARS]]
    rows.sort(key=lambda row: ("person", "installation", "other").index(row[2]))
    note = element("p", text="Passages with each reason. One passage may have several.")
    return _section(title, note, _legend("person", "installation"), charts.bars(rows, title))


def _gate(counts: Breakdown) -> Element:
    groups = counts.refusals[:MAX_BARS]
    refused, tried = (sum(getattr(g, n) for g in counts.refusals) for n in ("refused", "passages"))
    note = f"It refused {wording.share(refused, tried)} of the passages in its log."
    rows = (
        (g.reason or g.verdict or "-", stats.cause_of(g), wording.share(g.refused, g.passages))
        for g in groups
    )
    table = _table(("What coopd saw", "Down to", "Refused"), rows)
    return _section("Why the gate refuses people", element("p", text=note), table)


def _rate(tally: Tally) -> str | None:
    return wording.share(tally.verdicts["cooperative"], tally.assessed)


def _events(report: Report) -> Element:
    title = f"Events per {report.unit}"
    slots = _slots(report, lambda t: {"events": t.events}, lambda t: f"{t.events:,}")
    kinds = stats.ranked(report.counts.kinds)[:MAX_BARS]
    by_kind = charts.bars([(kind, t.events, "events") for kind, t in kinds], "Events by kind")
    return _section(title, charts.columns(slots, title), by_kind)


def _coverage(report: Report) -> Element:
    notes = [element("p", text=f"{wording.shortfall(missed)}.") for missed in report.missed]
    notes += [element("p", text=sentence) for sentence in report.footage_ends]
    start_ms = report.start.timestamp() * 1000
    length_ms = report.end.timestamp() * 1000 - start_ms
    blind = {
        missed.source: [
            ((start - start_ms) / length_ms, (end - start_ms) / length_ms)
            for start, end in missed.blind
        ]
        for missed in report.missed
        if missed.blind
    }
    if not blind:
        return _section(
            "Coverage", element("p", text="No source is known to have been blind."), *notes
        )
    ends = f"{report.start:%Y-%m-%d %H:%M}", f"{report.end:%Y-%m-%d %H:%M}"
    return _section("Coverage", _legend("blind"), charts.strips(blind, ends, "Coverage"), *notes)


def _source_table(counts: Breakdown) -> Element:
    titles = "Source", "Passages", "Not assessable", "Cooperation rate", "Events"
    rows = (
        (source, f"{t.passages:,}", f"{t.verdicts['not_assessable']:,}", _rate(t), f"{t.events:,}")
        for source, t in sorted(counts.sources.items())
    )
    return _table(titles, rows)


def _table(titles: Sequence[str], rows: Iterable[Sequence[str | None]]) -> Element:
    head = element("tr", *(element("th", text=title) for title in titles))
    body = (element("tr", *(element("td", text=cell or "-") for cell in row)) for row in rows)
    return element("table", head, *body)


def _figure(caption: str, jpeg: bytes) -> Element:
    address = f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
    picture = element("img", src=address, alt=caption)
    return element("figure", picture, element("figcaption", text=caption))


def _slots(
    report: Report, stack: Callable[[Tally], dict[str, float]], tooltip: Callable[[Tally], str]
) -> list[Slot]:
    return [Slot(label, stack(tally), tooltip(tally)) for label, tally in report.slots]


def _legend(*styles: str) -> Element:
    keys = (element("span", text=s.replace("_", " "), class_=f"key {s}") for s in styles)
    return element("p", *keys)


def _section(title: str, *content: Element) -> Element:
    return element("section", element("h2", text=title), *content)
