"""The editor in Chromium, by mouse and by touch."""

import urllib.error
import urllib.request

import numpy as np
import pytest
from playwright.sync_api import expect

from coopd.pictures import read_picture
from coopd.web.rewrite import read_shapes
from coopd.web.site import editor_site

NAME = "<img src=x onerror=alert(1)>"
TRIANGLE = (0.1, 0.6), (0.5, 0.7), (0.3, 0.9)
TWO_ZONES = """
[sources.campus.zones.left]
role = "authorised"
polygon = [[0.1, 0.1], [0.4, 0.1], [0.4, 0.5], [0.1, 0.5]]

[sources.campus.zones.right]
role = "authorised"
polygon = [[0.6, 0.1], [0.9, 0.1], [0.9, 0.5]]
"""


@pytest.fixture
def config(clip, tmp_path, monkeypatch):
    file = tmp_path / "coopd.toml"
    file.write_text(f'# Keep me.\n[sources.campus]\nfolder = "{clip.parent}"\n')
    monkeypatch.setenv("COOPD_CONFIG", str(file))
    return file


@pytest.fixture
def link(config, serve):
    config.write_text(config.read_text() + TWO_ZONES)
    return serve(lambda access: editor_site(config, "campus", None, access))


def opened(page, link):
    page.goto(link)
    page.wait_for_function("() => document.getElementById('picture').naturalWidth")
    return page


def at(page, x, y):
    area = page.locator("#canvas").bounding_box()
    return area["x"] + x * area["width"], area["y"] + y * area["height"]


def drag(page, start, end):
    page.mouse.move(*at(page, *start))
    page.mouse.down()
    page.mouse.move(*at(page, *end), steps=3)
    page.mouse.up()


def saved(page, config, group="zones"):
    page.click("#save")
    expect(page.locator("#message")).to_contain_text("Saved.", timeout=120_000)
    return read_shapes(config, "campus")[group]


def shade(page, x, y):
    """How bright the picture is about a place."""
    script = """async (img, [x, y]) => {
        await img.decode();
        const dot = new OffscreenCanvas(1, 1).getContext("2d");
        dot.drawImage(img, x * img.naturalWidth, y * img.naturalHeight, 9, 9, 0, 0, 1, 1);
        return dot.getImageData(0, 0, 1, 1).data[1];
    }"""
    return page.locator("#picture").evaluate(script, [x, y])


def test_a_zone_and_a_line_drawn_with_the_mouse_change_the_results(
    start, config, clip, page, coopd, models
):
    link = start("zones", "edit", "campus")
    opened(page, link)
    for corner in *TRIANGLE, TRIANGLE[0]:
        page.mouse.click(*at(page, *corner))
    drag(page, (0.3, 0.9), (0.2, 0.95))
    page.fill("[name=name]", NAME)
    page.click("#new-line")
    for end in (0.5, 0.005), (0.5, 0.995):
        page.mouse.click(*at(page, *end))
    [(name, zone)] = saved(page, config).items()
    assert (name, zone["polygon"][2]) == (NAME, pytest.approx([0.2, 0.95], abs=0.01))
    assert config.read_text().startswith("# Keep me.")
    page.reload()
    expect(page.locator("svg text")).to_have_text([NAME, "line1: in"])
    with pytest.raises(urllib.error.HTTPError, match="403"):
        urllib.request.urlopen(link)

    coopd("analyze", clip, "--source", "campus", "--only", "zones", "--only", "counting")
    assert (
        len(coopd("events", "--kind", "out_of_zone", "--format", "json").stdout.splitlines()) >= 3
    )
    assert coopd("counts", "--format", "csv").stdout.splitlines()[1].startswith("campus,line1,1,")


def test_an_edges_middle_gives_a_corner_and_undo_takes_anything_back(link, config, page):
    opened(page, link)
    page.mouse.click(*at(page, 0.25, 0.1))
    drag(page, (0.4, 0.3), (0.5, 0.3))
    page.mouse.click(*at(page, 0.17, 0.5))
    page.locator("[name=delete]").first.dblclick()
    expect(page.locator("fieldset")).to_have_count(1)
    for _ in range(2):
        page.keyboard.press("Control+z")
    zones = saved(page, config)
    assert [len(zone["polygon"]) for zone in zones.values()] == [6, 3]
    assert zones["left"]["polygon"][3] == pytest.approx([0.5, 0.3], abs=0.01)


def test_the_status_is_true_and_unsaved_work_survives_a_reload(link, config, page):
    status, warnings = opened(page, link).locator("#message"), []
    page.on("dialog", lambda dialog: (warnings.append(dialog.type), dialog.accept()))
    for corner in TRIANGLE[:2]:
        page.mouse.click(*at(page, *corner))
    page.click("#save")
    expect(status).to_have_text("Not saved: finish or cancel the outline first.")
    page.reload()
    expect(status).to_contain_text("restored")
    assert warnings == ["beforeunload"]
    page.wait_for_function("() => document.getElementById('picture').naturalWidth")
    page.mouse.click(*at(page, *TRIANGLE[2]))
    page.click("#finish")
    page.dblclick("#save")
    expect(status).to_contain_text("Saved.")
    assert len(read_shapes(config, "campus")["zones"]) == 3
    page.locator("[name=armed]").last.fill("Mon-Fry")
    expect(status).to_have_text("Not saved yet.")
    page.click("#save")
    expect(status).to_contain_text("no day is called 'fry'")


def test_cards_are_linked_silences_are_chosen_and_blanking_is_current(link, config, page):
    opened(page, link).locator("svg text", has_text="right").click()
    expect(page.locator("fieldset.selected [name=name]")).to_have_value("right")
    page.locator("[name=role]").last.select_option("ignore")
    page.locator("fieldset").last.get_by_label("running").check()
    page.locator("[name=role]").first.select_option("privacy")
    page.screenshot(path=config.with_name("editor.png"))
    assert shade(page, 0.2, 0.3) > 50
    assert saved(page, config)["right"]["silences"] == ["person_down", "running"]
    assert shade(page, 0.2, 0.3) < 5
    page.locator("[name=delete]").first.click()
    saved(page, config)
    assert shade(page, 0.2, 0.3) > 50


def test_by_touch_swipes_and_pinches_draw_nothing_and_targets_fit_a_finger(link, config, phone):
    touch = opened(phone, link).context.new_cdp_session(phone)

    def slide(*paths):
        for step, kind in enumerate(["touchStart", *["touchMove"] * 8]):
            points = (np.add(a, np.subtract(b, a) * step / 8) for a, b in paths)
            fingers = [{"x": x, "y": y, "id": n} for n, (x, y) in enumerate(points)]
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    assert phone.evaluate("document.documentElement.scrollWidth") <= 390
    for corner in *TRIANGLE[1:], (0.8, 0.95):
        phone.touchscreen.tap(*at(phone, *corner))
    phone.touchscreen.tap(*np.add(at(phone, *TRIANGLE[1]), 8))
    slide((at(phone, 0.9, 0.5), at(phone, 0.9, 0.7)))
    phone.touchscreen.tap(*at(phone, 0.1, 0.5))
    phone.tap("#remove")
    phone.screenshot(path=config.with_name("editor-phone.png"))
    zones = saved(phone, config)
    assert [len(zone["polygon"]) for zone in zones.values()] == [3, 3, 3]
    assert zones["right"]["polygon"][2] == pytest.approx([0.9, 0.7], abs=0.02)

    phone.evaluate("scrollTo(0, 0)")
    slide((at(phone, 0.1, 0.9), at(phone, 0.1, 0.4)))
    phone.wait_for_function("() => scrollY > 20")
    phone.evaluate("scrollTo(0, 0)")
    slide((at(phone, 0.2, 0.7), at(phone, 0.02, 0.7)), (at(phone, 0.25, 0.6), at(phone, 0.7, 0.6)))
    phone.wait_for_function("() => visualViewport.scale > 1.2")
    expect(phone.locator("#save")).to_be_disabled()


def test_a_preview_draws_zones_and_blanks_private_ones(config, coopd, tmp_path):
    zone = '[sources.campus.zones.z]\nrole = "privacy"\npolygon = [[0,0.5],[1,0.5],[1,1],[0,1]]\n'
    config.write_text(config.read_text() + zone)
    coopd("zones", "preview", "campus", "--output", tmp_path / "zones.png")
    picture = read_picture(tmp_path / "zones.png")
    assert picture[300:450, 20:600].max() == 0
    assert picture[240, 300].min() > 150
