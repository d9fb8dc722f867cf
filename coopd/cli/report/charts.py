"""SVG charts, built as element trees so that no name can become markup."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from coopd.text import printable

WIDTH = 760
LEFT, RIGHT = 56, 750
TOP, BOTTOM = 10, 150
LABELS_WIDTH = 160
ROW_HEIGHT = 24
MAX_LABEL_CHARACTERS = 22
MAX_TICKS = 6
STRIP_CELLS = 300
"""A coverage strip is drawn in this many cells, however many outages there were."""


@dataclass(frozen=True)
class Slot:
    """An hour, day or month on the time axis."""

    label: str
    values: Mapping[str, float]
    """By style class, from the bottom of the stack."""
    tooltip: str


def element(tag: str, *children: Element, text: str = "", **attributes: object) -> Element:
    """`class_` stands for `class`, and `text_anchor` for `text-anchor`."""
    node = Element(tag)
    for name, value in attributes.items():
        written = f"{value:.1f}" if isinstance(value, float) else printable(str(value))
        node.set(name.rstrip("_").replace("_", "-"), written)
    node.text = printable(text)
    node.extend(children)
    return node


def columns(slots: Sequence[Slot], title: str, *, percent: bool = False) -> Element:
    """Stacked columns over time."""
    top = 100 if percent else _round_up(max(sum(slot.values.values()) for slot in slots))
    svg = _svg(BOTTOM + ROW_HEIGHT, title)
    for share in 0, 0.5, 1:
        y = BOTTOM - share * (BOTTOM - TOP)
        svg.append(element("line", x1=LEFT, x2=RIGHT, y1=y, y2=y))
        svg.append(_label(f"{top * share:,.0f}{'%' * percent}", LEFT - 6, y + 4, "end"))
    pitch = (RIGHT - LEFT) / len(slots)
    width = min(pitch * 0.8, 60.0) if pitch > 4 else pitch
    for index, slot in enumerate(slots):
        centre, y = LEFT + (index + 0.5) * pitch, float(BOTTOM)
        stack = element("g", element("title", text=f"{slot.label}: {slot.tooltip}"))
        for style, value in slot.values.items():
            height = value / top * (BOTTOM - TOP)
            y -= height
            stack.append(_rect(centre - width / 2, y, width, height, style))
        svg.append(stack)
        if index % math.ceil(len(slots) / MAX_TICKS) == 0:
            svg.append(_label(slot.label, min(centre, RIGHT - 45), BOTTOM + 18, "middle"))
    return svg


def bars(rows: Sequence[tuple[str, int, str]], title: str) -> Element:
    """A bar for each name, count and style class."""
    svg = _svg(ROW_HEIGHT * len(rows), title)
    most = max(count for _, count, _ in rows) or 1
    for index, (name, count, style) in enumerate(rows):
        y = index * ROW_HEIGHT
        width = count / most * (RIGHT - LABELS_WIDTH - 70)
        svg.append(_row_label(name, y))
        svg.append(_rect(LABELS_WIDTH, y + 3, width, ROW_HEIGHT - 6, style))
        svg.append(_label(f"{count:,}", LABELS_WIDTH + width + 6, y + 16, "start"))
    return svg


def strips(
    blind: Mapping[str, Sequence[tuple[float, float]]], ends: tuple[str, str], title: str
) -> Element:
    """A strip for each source, marked over spans that are given as shares of its length."""
    svg = _svg(ROW_HEIGHT * (len(blind) + 1), title)
    cell = (RIGHT - LABELS_WIDTH) / STRIP_CELLS
    for index, (name, spans) in enumerate(blind.items()):
        y = index * ROW_HEIGHT
        svg.append(_row_label(name, y))
        svg.append(_rect(LABELS_WIDTH, y + 3, RIGHT - LABELS_WIDTH, ROW_HEIGHT - 6, "watched"))
        for place, share in _cells(spans).items():
            height = max(3.0, share * (ROW_HEIGHT - 6))
            x = LABELS_WIDTH + place * cell
            svg.append(_rect(x, y + ROW_HEIGHT - 3 - height, cell + 0.2, height, "blind"))
    y = ROW_HEIGHT * len(blind) + 14
    svg.extend([_label(ends[0], LABELS_WIDTH, y, "start"), _label(ends[1], RIGHT, y, "end")])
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


def _svg(height: int, title: str) -> Element:
    return element("svg", viewBox=f"0 0 {WIDTH} {height}", role="img", aria_label=title)


def _rect(x: float, y: float, width: float, height: float, style: str) -> Element:
    return element("rect", x=x, y=y, width=width, height=height, class_=style)


def _label(text: str, x: float, y: float, anchor: str) -> Element:
    return element("text", text=text, x=x, y=y, text_anchor=anchor)


def _row_label(name: str, y: float) -> Element:
    is_long = len(name) > MAX_LABEL_CHARACTERS
    label = _label(name[: MAX_LABEL_CHARACTERS - 1] + "…" if is_long else name, 0, y + 16, "start")
    label.append(element("title", text=name))
    return label
