"""SVG charts, built as element trees so that no name can become markup.

x is a fraction of the width and y is in pixels, so text keeps its size on a phone.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from coopd.text import printable

TOP, BOTTOM = 18, 150
ROW_HEIGHT = 40
MAX_LABEL_CHARACTERS = 36
MAX_TICKS = 6
MAX_CAPTIONS = 6
"""With more columns, their captions would collide on a phone. The table under them has all."""
STRIP_CELLS = 300
"""A coverage strip is drawn in this many cells, however many outages there were."""


@dataclass(frozen=True)
class Slot:
    """An hour, day or month on the time axis."""

    label: str
    values: Mapping[str, float]
    """By style class, from the bottom of the stack."""
    caption: str


def element(tag: str, *children: Element, text: str = "", **attributes: object) -> Element:
    """Make an HTML or SVG element. In attribute names, `class_` is `class` and `a_b` is `a-b`."""
    node = Element(tag)
    for name, value in attributes.items():
        written = f"{value:.1f}" if isinstance(value, float) else printable(str(value))
        node.set(name.rstrip("_").replace("_", "-"), written)
    node.text = printable(text)
    node.extend(children)
    return node


def columns(slots: Sequence[Slot], title: str, *, percent: bool = False) -> Element:
    """A stacked column chart over time. With `percent`, 0 is drawn as a stub, unlike no value."""
    top = 100 if percent else _round_up(max(sum(slot.values.values()) for slot in slots))
    svg = _svg(BOTTOM + ROW_HEIGHT, title, "columns")
    for share in 0, 0.5, 1:
        y = BOTTOM - share * (BOTTOM - TOP)
        svg.append(element("line", x1=0, x2="100%", y1=y, y2=y))
        svg.append(_label(f"{top * share:,.0f}{'%' * percent}", 0, y + 4, "end", dx=-6))
    pitch, every = 1 / len(slots), math.ceil(len(slots) / MAX_TICKS)
    width = min(pitch * 0.8, 0.12) if len(slots) < 100 else pitch
    for index, slot in enumerate(slots):
        centre, y = (index + 0.5) * pitch, float(BOTTOM)
        stack = element("g", element("title", text=f"{slot.label}: {slot.caption}"))
        for style, value in slot.values.items():
            height = max(value / top * (BOTTOM - TOP), 2.0 * percent)
            y -= height
            stack.append(_rect(centre - width / 2, y, width, height, style))
        svg.append(stack)
        if slot.values and len(slots) <= MAX_CAPTIONS:
            svg.append(_label(slot.caption.rpartition(" ")[2], centre, y - 5, "middle"))
        if index % every == 0:
            style = "minor" if index // every % 2 else "major"
            for line, words in enumerate(reversed(slot.label.split(" "))):
                place = min(centre, 0.9), BOTTOM + 17 + 15 * line
                svg.append(_label(words, *place, "middle", class_=style))
    return svg


def bars(rows: Sequence[tuple[str, int, str]], title: str) -> Element:
    """A bar for each name, count and style class."""
    svg = _svg(ROW_HEIGHT * len(rows), title)
    most = max(count for _, count, _ in rows) or 1
    for index, (name, count, style) in enumerate(rows):
        y = index * ROW_HEIGHT
        svg.extend([_row_label(name, y), _label(f"{count:,}", 1, y + 14, "end")])
        svg.append(_rect(0, y + 19, count / most, 14, style))
    return svg


def strips(
    blind: Mapping[str, Sequence[tuple[float, float]]], ends: tuple[str, str], title: str
) -> Element:
    """A strip for each source, marked over spans that are given as shares of its length."""
    svg = _svg(ROW_HEIGHT * len(blind) + 18, title)
    for index, (name, spans) in enumerate(blind.items()):
        y = index * ROW_HEIGHT
        svg.extend([_row_label(name, y), _rect(0, y + 19, 1, 18, "watched")])
        for place, share in _cells(spans).items():
            height = max(3.0, share * 18)
            svg.append(
                _rect(place / STRIP_CELLS, y + 37 - height, 1 / STRIP_CELLS, height, "blind")
            )
    y = ROW_HEIGHT * len(blind) + 14
    svg.extend([_label(ends[0], 0, y, "start"), _label(ends[1], 1, y, "end")])
    return svg


def _cells(spans: Sequence[tuple[float, float]]) -> dict[int, float]:
    """The share of each cell that the spans fill."""
    shares: dict[int, float] = {}
    for span in spans:
        start, end = (edge * STRIP_CELLS for edge in span)
        for place in range(math.floor(start), math.ceil(end)):
            shares[place] = shares.get(place, 0.0) + min(end, place + 1) - max(start, place)
    return shares


def _round_up(value: float) -> int:
    """A round number whose half is whole."""
    scale: int = 10 ** math.floor(math.log10(max(value, 1)))
    return next(step * scale for step in (1, 2, 4, 6, 8, 10) if step * scale >= max(value, 2))


def _svg(height: int, title: str, style: str = "rows") -> Element:
    return element("svg", height=height, class_=style, role="img", aria_label=title)


def _rect(x: float, y: float, width: float, height: float, style: str) -> Element:
    return element("rect", x=f"{x:.3%}", y=y, width=f"{width:.3%}", height=height, class_=style)


def _label(text: str, x: float, y: float, anchor: str, **more: object) -> Element:
    return element("text", text=text, x=f"{x:.3%}", y=y, text_anchor=anchor, **more)


def _row_label(name: str, y: float) -> Element:
    is_long = len(name) > MAX_LABEL_CHARACTERS
    label = _label(name[: MAX_LABEL_CHARACTERS - 1] + "…" if is_long else name, 0, y + 14, "start")
    label.append(element("title", text=name))
    return label
