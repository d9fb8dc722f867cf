"""The report's page: one file, with no script and nothing to fetch."""

import base64
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from importlib import resources
from xml.etree.ElementTree import Element, tostring

from coopd.cli.query.report import charts
from coopd.cli.query.report.charts import Slot, element
from coopd.cli.terminal import wording
from coopd.store import stats
from coopd.store.counts import Count
from coopd.store.coverage import Coverage
from coopd.store.queries import VERDICTS, Fields
from coopd.store.stats import Breakdown, Totals
from coopd.vocabulary import CAUSES

POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
MAX_BARS = 20
LEGEND = {
    "cooperative": "gave a usable face",
    "non_cooperative": "did not cooperate",
    "not_assessable": "could not be judged",
    "unjudged": "faces were not looked at",
    "person": "down to the person",
    "installation": "down to the installation",
    "other": "other",
    "inward": "in",
    "outward": "out",
    "watched": "watched",
    "blind": "blind",
}


@dataclass(frozen=True)
class Report:
    """All the data that the page shows."""

    start: datetime
    end: datetime
    counts: Breakdown
    unit: str
    slots: Sequence[tuple[str, Totals]]
    """Every hour, day or month of the period, with its label."""
    missed: Sequence[Coverage]
    pictures: Mapping[str, bytes]
    """JPEGs by caption."""
    footage_ends: Sequence[str]
    events: Sequence[Fields]
    """The gravest first."""
    crossings: Mapping[tuple[str, str], Sequence[tuple[str, Count]]]
    """For each source and line, a count for every slot."""
    has_footage: bool
    """Whether any of the period was analysed."""
    doubts: Sequence[str]
    """Warnings about the query itself, such as an unknown source or a future period."""
    hours: Sequence[str]


def render(report: Report) -> str:
    """The report as an HTML document."""
    period = f"{report.start:%Y-%m-%d %H:%M} to {report.end:%Y-%m-%d %H:%M %Z}"
    period += f", only {', '.join(report.hours)}" * bool(report.hours)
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
    body = element(
        "body", *heading, *_warnings(report), _headline(report.counts.total), *_sections(report)
    )
    page = element("html", head, body, lang="en")
    return f"<!doctype html>\n{tostring(page, encoding='unicode', method='html')}\n"


def _sections(report: Report) -> Iterator[Element]:
    total = report.counts.total
    if report.events:
        yield _event_list(report)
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
    for (source, line), counts in report.crossings.items():
        yield _crossings(f"Crossings of {line} at {source}", report.unit, counts)
    yield _coverage(report)
    if report.counts.sources:
        yield _section("Sources", _source_table(report.counts))
    if report.pictures:
        yield _section("Latest best shots", *(_figure(*item) for item in report.pictures.items()))


def _warnings(report: Report) -> Iterator[Element]:
    """A banner for gaps in coverage, so that no events is not mistaken for good news."""
    sentences = list(report.doubts)
    if not (report.has_footage or report.counts.total.passages):
        why = [*report.doubts, *_shortfalls(report)] or ["No footage of this period was analysed."]
        sentences = ["Nothing was seen.", *why]
    elif report.missed:
        sentences.append("Some of this period was not covered: see Coverage, below.")
    if sentences:
        yield element("p", text=" ".join(sentences), class_="warning")


def _shortfalls(report: Report) -> list[str]:
    return [*(f"{wording.shortfall(missed)}." for missed in report.missed), *report.footage_ends]


def _event_list(report: Report) -> Element:
    def row(event: Fields) -> tuple[str, ...]:
        state = "still open" if event["ended_at"] is None else "ended"
        said = wording.responses(event) or ["not acknowledged"]
        place = dict.fromkeys([event["source"], wording.where(event)])
        when = wording.clock_time(event["started_at"])
        return _plain(event["kind"]).capitalize(), when, ", ".join(place), ", ".join([state, *said])

    table = _table(("What", "When", "Where", "State"), map(row, report.events), "words")
    more = report.counts.total.events - len(report.events)
    note = "The gravest first." + f" `coopd events` lists the other {more:,}." * (more > 0)
    return _section("Events", element("p", text=note), table)


def _crossings(title: str, unit: str, counts: Sequence[tuple[str, Count]]) -> Element:
    came, left = (sum(getattr(c, way) for _, c in counts) for way in ("inward", "outward"))
    slots = [
        Slot(
            label, {"inward": c.inward, "outward": c.outward}, f"in/out {c.inward:,}/{c.outward:,}"
        )
        for label, c in counts
    ]
    rows = (
        (s, f"{c.inward:,}", f"{c.outward:,}", f"{c.occupancy:,}") for s, c in counts if c.start
    )
    return _section(
        title,
        element("p", text=f"{came:,} in and {left:,} out."),
        _legend("inward", "outward"),
        charts.columns(slots, title),
        _numbers((unit.title(), "In", "Out", "Occupancy"), rows),
    )


def _headline(total: Totals) -> Element:
    figures = {
        "Passages": f"{total.passages:,}",
        "Gave a usable face": wording.share(total.verdicts["cooperative"], total.passages) or "-",
        "Cooperated, of those judged": _rate(total) or "-",
        "Events": f"{total.events:,}",
        "False alarms": f"{total.false_alarms:,}",
    }
    pairs = ((element("dt", text=name), element("dd", text=n)) for name, n in figures.items())
    return element("dl", *(element("div", *pair) for pair in pairs))


def _passages(report: Report) -> Element:
    def stack(tally: Totals) -> dict[str, float]:
        known = {verdict: tally.verdicts[verdict] for verdict in VERDICTS}
        return {**known, "unjudged": tally.passages - sum(known.values())}

    title = f"Passages per {report.unit}"
    slots = _slots(report, stack, lambda tally: f"{tally.passages:,}")
    styles = (style for style, count in stack(report.counts.total).items() if count)
    note = element("p", text="A passage is one person's visit.")
    return _section(title, note, _legend(*styles), charts.columns(slots, title))


def _cooperation(report: Report) -> Element:
    def stack(tally: Totals) -> dict[str, float]:
        rate = tally.cooperation_rate
        return {} if rate is None else {"cooperative": rate * 100}

    title = "Cooperation rate"
    note = element("p", text="Of the passages that could be judged, those with a usable face.")
    slots = _slots(report, stack, lambda t: _rate(t) or "none judged")
    rows = ((label, f"{t.passages:,}", _rate(t)) for label, t in report.slots if t.passages)
    numbers = _numbers((report.unit.title(), "Passages", title), rows)
    return _section(title, note, charts.columns(slots, title, percent=True), numbers)


def _reasons(counts: Breakdown) -> Element:
    title = "Why faces were unusable"
    ranked = [(name, tally) for name, tally in stats.ranked(counts.reasons) if tally.passages]
    rows = [(_plain(name), t.passages, CAUSES.get(name, "other")) for name, t in ranked[:MAX_BARS]]
    rows.sort(key=lambda row: ("person", "installation", "other").index(row[2]))
    note = element("p", text="Passages with each reason. One passage may have several.")
    return _section(
        title, note, _legend(*dict.fromkeys(row[2] for row in rows)), charts.bars(rows, title)
    )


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


def _rate(tally: Totals) -> str | None:
    return wording.share(tally.verdicts["cooperative"], tally.assessed)


def _events(report: Report) -> Element:
    title = f"Events per {report.unit}"
    slots = _slots(report, lambda t: {"events": t.events}, lambda t: f"{t.events:,}")
    kinds = stats.ranked(report.counts.kinds)[:MAX_BARS]
    by_kind = charts.bars(
        [(_plain(kind), t.events, "events") for kind, t in kinds], "Events by kind"
    )
    return _section(title, charts.columns(slots, title), by_kind)


def _coverage(report: Report) -> Element:
    notes = [element("p", text=sentence) for sentence in _shortfalls(report)]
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
        if not report.has_footage:
            notes.insert(0, element("p", text="No footage of this period was analysed."))
        elif not (report.missed or report.doubts):
            notes.insert(0, element("p", text="No source is known to have been blind."))
        return _section("Coverage", *notes, *(element("p", text=each) for each in report.doubts))
    ends = f"{report.start:%Y-%m-%d %H:%M}", f"{report.end:%Y-%m-%d %H:%M}"
    return _section(
        "Coverage", _legend("watched", "blind"), charts.strips(blind, ends, "Coverage"), *notes
    )


def _source_table(counts: Breakdown) -> Element:
    titles = "Source", "Passages", "Could not be judged", "Cooperation rate", "Events"
    rows = (
        (source, f"{t.passages:,}", f"{t.verdicts['not_assessable']:,}", _rate(t), f"{t.events:,}")
        for source, t in sorted(counts.sources.items())
    )
    return _table(titles, rows)


def _table(
    titles: Sequence[str], rows: Iterable[Sequence[str | None]], style: str = "numbers"
) -> Element:
    def line(cells: Sequence[str | None]) -> Element:
        named = zip(titles, cells, strict=True)
        return element("tr", *(element("td", text=c or "-", data_title=t) for t, c in named))

    head = element("tr", *(element("th", text=title) for title in titles))
    return element("table", head, *map(line, rows), class_=style)


def _numbers(titles: Sequence[str], rows: Iterable[Sequence[str | None]]) -> Element:
    return element("details", element("summary", text="The numbers"), _table(titles, rows))


def _plain(name: str) -> str:
    return name.replace("_", " ")


def _figure(caption: str, jpeg: bytes) -> Element:
    address = f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
    picture = element("img", src=address, alt=caption)
    return element("figure", picture, element("figcaption", text=caption))


def _slots(
    report: Report, stack: Callable[[Totals], dict[str, float]], caption: Callable[[Totals], str]
) -> list[Slot]:
    return [Slot(label, stack(tally), caption(tally)) for label, tally in report.slots]


def _legend(*styles: str) -> Element:
    keys = (element("span", text=LEGEND[s], class_=f"key {s}") for s in styles)
    return element("p", *keys)


def _section(title: str, *content: Element) -> Element:
    return element("section", element("h2", text=title), *content)
