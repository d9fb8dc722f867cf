"""The manual's examples run, and its links lead somewhere."""

import re
import tomllib
from itertools import chain

import numpy as np
import pytest

from coopd.api import Frame
from coopd.api.backends import Search
from coopd.config.load import from_table
from docs import api_page
from testbed.data import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def test_the_api_page_is_what_the_docstrings_give():
    assert api_page.PAGE.read_text() == api_page.page(), "run `make docs`"


def test_the_plugin_guides_examples_work():
    names = {"__name__": "guide"}
    for block in blocks(ROOT / "docs/plugins.md", "python"):
        exec(block, names)
    names["test_the_faster_one_is_reported"]()
    names["test_a_walker_crosses_the_door"]()
    assert [sink.name for sink in names["coopd_sinks"]()] == ["syslog"]
    [backend] = names["coopd_backends"]()
    [found] = backend.create(None).detect(Frame.of(np.zeros((40, 80, 3), np.uint8)), Search())
    assert found.box.xyxy == (20, 10, 60, 30)


def test_each_example_of_a_configuration_is_valid():
    tables = [tomllib.loads(block) for page in PAGES for block in blocks(page, "toml")]
    assert len(tables) > 4
    for table in tables:
        named = {
            *table.get("sources", ()),
            *chain(*table.get("tracking", {}).get("linked_sources", [])),
        }
        for name in named:
            source = table.setdefault("sources", {}).setdefault(name, {})
            source |= {} if "camera" in source else {"folder": f"/srv/{name}"}
        assert from_table(table).sources.keys() == named


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in titles]
