import re
import subprocess

import cv2
import numpy as np
import pytest

from coopd.pictures import jpeg_bytes
from coopd.store.entries import Fault
from tests.store.scenes import camera, crop, event, passage

MARKUP = "</title><script>document.title='ran'</script>"
GREEN, ORANGE, RED = (0x73, 0x9E, 0x00), (0x00, 0x9F, 0xE6), (0x00, 0x5E, 0xD5)


@pytest.fixture
def site(box, writer):
    """Three cooperative passages to one that was not, at a source named in markup."""
    verdicts = ["cooperative"] * 3 + ["non_cooperative"]
    records = [passage(n, verdict=verdict) for n, verdict in enumerate(verdicts, 1)]
    face = crop(1, jpeg_bytes(np.full((64, 64, 3), 128, np.uint8)))
    writer.apply(writer.open_stream(camera(MARKUP)), [*records, face, event(1, 1, kind=MARKUP)], 5)
    writer.open_fault(Fault(MARKUP, "source_offline"))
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


def test_a_browser_draws_the_charts_and_names_stay_text(site, console, program, tmp_path):
    page, picture = tmp_path / "report.html", tmp_path / "report.png"
    console("report", "--output", page, "--since", "2026-03-01", "--until", "2026-03-02")
    offline = "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"
    browser = (
        program("chromium"),
        "--headless",
        "--no-sandbox",
        f"--user-data-dir={tmp_path}/profile",
        *offline,
    )
    command = [
        *browser,
        f"--screenshot={picture}",
        "--window-size=860,1600",
        "--dump-dom",
        page.as_uri(),
    ]
    document = subprocess.run(
        command, capture_output=True, text=True, timeout=120, check=True
    ).stdout
    assert "<script" not in document
    assert "<td>&lt;/title&gt;&lt;script&gt;" in document
    assert "<dd>75% (3/4)</dd>" in document

    pixels = cv2.imread(str(picture))
    green, orange, red = ((pixels == colour).all(axis=2) for colour in (GREEN, ORANGE, RED))
    column = orange.sum(axis=0).argmax()
    first_chart = slice(0, np.flatnonzero(orange[:, column])[0] + 150)
    assert green[first_chart, column].sum() / orange[:, column].sum() == pytest.approx(3, abs=0.5)
    assert red.sum() > 1000
