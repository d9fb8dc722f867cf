import re

import cv2
import numpy as np
import pytest

from coopd.pictures import jpeg_bytes
from coopd.records import Crossing
from coopd.store.entries import Signature, SourceFault
from tests.store.scenes import camera, crop, event, line, passage

MARKUP = "</title><script>document.title='ran'</script>"
GREEN, ORANGE, RED = (0x73, 0x9E, 0x00), (0x00, 0x9F, 0xE6), (0x00, 0x5E, 0xD5)


@pytest.fixture
def site(box, writer):
    """Three cooperative passages to one that was not, at a source named in markup."""
    verdicts = ["cooperative"] * 3 + ["non_cooperative"]
    records = [passage(n, verdict=verdict) for n, verdict in enumerate(verdicts, 1)]
    face = crop(1, jpeg_bytes(np.full((64, 64, 3), 128, np.uint8)))
    writer.apply(writer.open_stream(camera(MARKUP)), [*records, face, event(1, 1, kind=MARKUP)], 5)
    writer.open_fault(SourceFault(MARKUP, "source_offline"))
    box.wait(3600)
    writer.close_fault(MARKUP, "source_offline")


def test_the_page_stands_alone_and_shows_people_only_when_asked(site, coopd, console, tmp_path):
    page = tmp_path / "report.html"
    console("report", "--output", page)
    assert not re.search(r"<script|<img|<link|https?:|url\(", page.read_text())
    coopd("report", "--output", page, "--pictures")
    assert page.read_text().count('<img src="data:image/jpeg') == 1


@pytest.mark.parametrize(
    "period", [[], ["--since", "2h"], ["--since", "2999-01-01"], ["--until", "1999-01-01"]]
)
def test_an_empty_store_gives_a_page(console, tmp_path, period):
    console("report", "--output", tmp_path / "report.html", *period)
    assert "<dd>0</dd>" in (tmp_path / "report.html").read_text()


def shown(page, console, folder, *options):
    console("report", "--output", folder / "report.html", *options)
    page.goto((folder / "report.html").as_uri())
    return page.locator("body").inner_text()


def test_a_browser_draws_the_charts_and_names_stay_text(site, console, page, tmp_path):
    text = shown(page, console, tmp_path, "--since", "2026-03-01", "--until", "2026-03-02")
    assert page.locator("script").count() == 0
    assert MARKUP in text
    assert "75% (3/4)" in text

    page.screenshot(path=tmp_path / "report.png", full_page=True)
    pixels = cv2.imread(str(tmp_path / "report.png"))
    green, orange, red = ((pixels == colour).all(axis=2) for colour in (GREEN, ORANGE, RED))
    column = orange.sum(axis=0).argmax()
    first_chart = slice(0, np.flatnonzero(orange[:, column])[0] + 150)
    assert green[first_chart, column].sum() / orange[:, column].sum() == pytest.approx(3, abs=0.5)
    assert red.sum() > 1000


def test_on_a_phone_it_lists_the_fall_first_and_fits(site, writer, console, phone, tmp_path):
    crossings = Crossing("door", "in", 3601), Crossing("door", "out", 7300)
    visit = passage(
        1, 3600, 7400, verdict="non_cooperative", reasons=("head_turned",), crossings=crossings
    )
    fall = event(1, 1, 3601, 3700, kind="person_down")
    writer.apply(writer.open_stream(camera("lobby")), [visit, fall, event(2, 1, 3800, 3801)], 7400)
    writer.acknowledge(3, Signature("guard"))
    text = shown(phone, console, tmp_path, "--since", "2026-03-01", "--until", "2026-03-02")
    phone.screenshot(path=tmp_path / "report-phone.png", full_page=True)
    first = phone.locator(".words tr").nth(1).inner_text()
    assert re.search(r"Person down\s+2026-03-01 13:00:01\s+lobby\s+ended, acknowledged", first)
    assert "1 in and 1 out" in text
    assert phone.evaluate("document.documentElement.scrollWidth") <= 390
    labels = phone.locator("svg text:visible")
    assert min(labels.evaluate_all("all => all.map(t => t.getBoundingClientRect().height)")) >= 13
    rates = phone.locator("[aria-label='Cooperation rate'] rect")
    assert sorted(rates.evaluate_all("all => all.map(r => r.height.baseVal.value)")) == [2, 99]

    for legend in phone.locator("p:has(.key)").all():
        colours = legend.locator(".key").evaluate_all(
            "all => all.map(k => getComputedStyle(k, '::before').color.match(/\\d+/g).map(Number))"
        )
        greys = sorted(np.dot(colours, [0.3, 0.59, 0.11]))
        assert min(np.diff(greys), default=255) > 35


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--source", "gaet"], "Nothing was ever stored from a source called gaet"),
        (["--source", "inbox"], "1 file still to analyse"),
        (["--source", "gate", "--since", "1h"], "gate was blind"),
        ([], "gate has never been watched"),
        (["--since", "2999-01-01"], "in the future"),
    ],
)
def test_it_says_that_nothing_was_seen_and_why(writer, console, tmp_path, options, cause):
    writer.note_files([line(state="waiting")])
    (config := tmp_path / "coopd.toml").write_text('[sources.gate]\ncamera = "rtsp://127.0.0.1/"')
    console("report", "--output", page := tmp_path / "report.html", "--config", config, *options)
    assert re.search(f"Nothing was seen[^<]*{cause}", page.read_text())
    assert "No source is known to have been blind" not in page.read_text()
