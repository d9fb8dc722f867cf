import re

import pytest

from coopd.config.load import load
from coopd.config.shipped import shipped_text
from coopd.engine.plan import Plan
from coopd.errors import CoopdError

CLEAN = """\
[sources."entrée"]
folder = "vidéos"
[sources."entrée".zones.floor]
role = "authorised"
polygon = [[0, 0], [1, 0], [1, 1]]
"""


@pytest.fixture
def loaded(tmp_path):
    def write_and_load(content):
        file = tmp_path / "coopd.toml"
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return load(file)

    return write_and_load


def test_relative_paths_start_at_the_file(loaded, tmp_path, monkeypatch):
    monkeypatch.delenv("COOPD_STATE_DIR")
    config = loaded('state_dir = "here"\n' + CLEAN)
    assert config.sources["entrée"].folder == tmp_path / "vidéos"
    assert config.places.state_dir == tmp_path / "here"


def test_the_environment_overrides_the_file(loaded, state_dir):
    assert loaded('state_dir = "here"').places.state_dir == state_dir


@pytest.mark.parametrize(
    "saved",
    ["\ufeff" + CLEAN, CLEAN.replace("\n", "\r\n"), CLEAN.replace("\n", " \t\n  "), CLEAN.strip()],
)
def test_other_editors_files_read_the_same(loaded, saved):
    assert loaded(saved) == loaded(CLEAN)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.encode("cp1252"), "save it again as UTF-8"),
        (CLEAN.encode("utf-16"), "save it again as UTF-8"),
        (CLEAN.replace("folder", "Folder"), "Folder; the nearest valid one is folder"),
        (CLEAN.replace("polygon", "polygone"), "polygone; the nearest valid one is polygon"),
        (
            CLEAN.replace("[1, 1]]", "[640, 480]]"),
            r"polygon\[2\]\[0\]: should be less than or equal to 1",
        ),
        (CLEAN.replace("authorised", "allowed"), "role: should be 'authorised'"),
        (CLEAN.replace("[1, 1]]", "[0, 1], [1, 1]]"), "polygon: its edges cross"),
        (CLEAN.replace("[1, 0]", "[0.3, 0.3]"), "polygon: it has no area"),
        (
            CLEAN.replace('"authorised"', '"ignore"\nsilences = ["runing"]'),
            "misspelling of running",
        ),
        ("stat_dir = 'x'", "the nearest valid one is state_dir"),
        ("[models\n", "not valid TOML.*line 1"),
        ("a = " + "[" * 5000, "nested too deeply"),
        ("#" * 2_000_000, "larger than 1 MiB"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_mistake_gets_a_message_that_names_it(loaded, content, message):
    with pytest.raises(CoopdError, match=message):
        loaded(content)


def test_an_error_never_quotes_a_password(loaded):
    with pytest.raises(CoopdError) as raised:
        loaded('[sources.a]\ncamera = "rtsp://me:hunter2@cam/"\nfolder = "in"')
    assert "hunter2" not in str(raised.value)


def test_a_url_as_a_folder_is_refused_without_being_quoted(loaded):
    with pytest.raises(CoopdError, match="not a URL") as raised:
        loaded('[sources.a]\nfolder = "rtsp://me:hunter2@cam/"')
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("end", ["[1, 1], [0, 0]]", "[1, 1], [0.5, 0.2], [0, 1]]"])
def test_a_closed_or_concave_polygon_is_valid(loaded, end):
    assert loaded(CLEAN.replace("[1, 1]]", end)).view("entrée").zones


def test_the_example_is_valid_with_and_without_its_commented_lines(loaded):
    example = shipped_text("etc/coopd.toml")
    assert list(Plan(loaded(example)).config.sources) == ["inbox"]
    everything = re.sub(r"(?m)^# (?=\[|\w+ = )", "", example)
    assert list(Plan(loaded(everything)).config.sources) == ["inbox", "gate"]
