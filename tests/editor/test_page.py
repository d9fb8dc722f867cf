import json
import subprocess
import sys
import urllib.error
import urllib.request

import pytest

from benchmarks.rig import excerpt, write_clip
from coopd.editor.rewrite import read_zones
from coopd.pictures import read_picture

NAME = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def clip(videos, tmp_path_factory):
    street = excerpt(videos / "tracking/pets09/PETS09-S2L1.mp4", 0, 7)
    return write_clip(tmp_path_factory.mktemp("inbox") / "street.mp4", street)


@pytest.fixture
def config(clip, tmp_path, monkeypatch):
    file = tmp_path / "coopd.toml"
    file.write_text(f'# Keep me.\n[sources.campus]\nfolder = "{clip.parent}"\n')
    monkeypatch.setenv("COOPD_CONFIG", str(file))
    return file


@pytest.fixture
def link(config):
    command = [sys.executable, "-m", "coopd", "zones", "edit", "campus"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as editor:
        yield editor.stdout.readline().strip()
        editor.terminate()


def test_a_zone_drawn_with_the_mouse_changes_the_events(link, config, clip, page, coopd, models):
    def strays():
        coopd("analyze", clip, "--source", "campus", "--only", "zones")
        return len(coopd("events", "--kind", "out_of_zone", "--format", "json").stdout.splitlines())

    assert strays() == 0
    page.goto(link)
    page.wait_for_selector("#picture[src]")
    area = page.locator("#canvas").bounding_box()

    def at(x, y):
        return area["x"] + x * area["width"], area["y"] + y * area["height"]

    for corner in (0.1, 0.6), (0.5, 0.7), (0.3, 0.9), (0.1, 0.6):
        page.mouse.click(*at(*corner))
    page.mouse.move(*at(0.3, 0.9))
    page.mouse.down()
    page.mouse.move(*at(0.2, 0.95))
    page.mouse.up()
    page.fill("[name=name]", NAME)
    page.click("#save")
    page.get_by_text("Saved.").wait_for()
    page.reload()
    assert page.input_value("[name=name]") == NAME
    page.screenshot(path=config.with_name("editor.png"))

    [(name, zone)] = read_zones(config, "campus").items()
    assert (name, zone["polygon"][2]) == (NAME, pytest.approx([0.2, 0.95], abs=0.01))
    assert config.read_text().startswith("# Keep me.")
    assert strays() >= 3


def test_the_link_works_once_and_nothing_works_without_it(link, config):
    def status(url, data=None):
        try:
            with urllib.request.urlopen(url, data) as response:
                return response.status
        except urllib.error.HTTPError as error:
            return error.code

    base, before = link.partition("?")[0], config.read_text()
    body = json.dumps({"before": {}, "zones": {}}).encode()
    assert [status(base), status(base + "zones"), status(base + "zones", body)] == [403] * 3
    assert [status(link + "x"), status(link), status(link)] == [403, 200, 403]
    assert config.read_text() == before


def test_a_preview_draws_zones_and_blanks_private_ones(config, coopd, tmp_path):
    zone = '[sources.campus.zones.z]\nrole = "privacy"\npolygon = [[0,0.5],[1,0.5],[1,1],[0,1]]\n'
    config.write_text(config.read_text() + zone)
    coopd("zones", "preview", "campus", "--output", tmp_path / "zones.png")
    picture = read_picture(tmp_path / "zones.png")
    assert picture[300:450, 20:600].max() == 0
    assert picture[240, 300].min() > 150
