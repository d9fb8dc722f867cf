import re
import tomllib

import pytest

from coopd.editor.rewrite import read_zones, save_zones
from coopd.errors import CoopdError

SQUARE = [[0, 0], [1, 0], [1, 1], [0, 1]]
NEW = {"role": "privacy", "polygon": [[0.1, 0.2], [0.5, 0], [1, 1]]}
TABLES = """\
# The site.
[sources.gate]
folder = "in"  # dropped here

[sources.gate.zones.old]
role = "ignore"  # a bench
silences = ["person_down"]
polygon = [
    # clockwise
    [0, 0], [1, 0], [1, 1],
]

# About the plugins.
[plugins]
disable = ["gaze"]
"""
LAYOUTS = {
    "tables": TABLES,
    "windows": "\ufeff" + TABLES.replace("\n", "\r\n"),
    "out of order": TABLES + f'[sources.gate.zones.late]\nrole = "display"\npolygon = {SQUARE}',
    "no zones": '[sources.gate]\nfolder = "in"\n\n# About the plugins.\n[plugins]\n',
    "inline": '[sources]\ngate = { folder = "in" }  # short\n',
}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "coopd.toml"


@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize(
    "change",
    [lambda old: {**old, 'a "new" one': NEW}, lambda old: {"old": NEW}, lambda old: {}],
    ids=["add", "replace", "delete"],
)
def test_only_the_zones_change_and_comment_lines_stay(file, text, change):
    file.write_bytes(text.encode())
    file.chmod(0o640)
    zones = change(read_zones(file, "gate"))
    save_zones(file, "gate", zones)

    after = file.read_bytes().decode()
    assert read_zones(file, "gate") == zones
    assert set(re.findall(r"(?m)^ *#.*", text)) <= set(re.findall(r"(?m)^ *#.*", after))
    assert ("dropped here" in after, after[0] == "\ufeff") == (
        "dropped" in text,
        text[0] == "\ufeff",
    )
    assert after.count("\r\n") == (after.count("\n") if "\r\n" in text else 0)
    assert tomllib.loads(after.lstrip("\ufeff"))["sources"]["gate"]["folder"] == "in"
    assert file.stat().st_mode & 0o777 == 0o640


def test_invalid_zones_leave_the_file_alone(file):
    file.write_text(TABLES)
    with pytest.raises(CoopdError, match="polygon"):
        save_zones(file, "gate", {"line": {"role": "privacy", "polygon": SQUARE[:2]}})
    assert file.read_text() == TABLES


def test_a_layout_that_would_be_misread_after_the_edit_is_refused(file):
    dotted = '[sources]\ngate.folder = "in"\nyard.folder = "out"\n'
    file.write_text(dotted)
    with pytest.raises(CoopdError, match=r"give the source a table of its own"):
        save_zones(file, "gate", {"new": NEW})
    assert file.read_text() == dotted
