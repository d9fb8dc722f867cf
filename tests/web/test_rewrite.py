import re
import tomllib

import pytest

from coopd.errors import CoopdError
from coopd.web.rewrite import read_shapes, save_shapes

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
    "dotted": '[sources]\ngate.folder = "in"\nyard.folder = "out"\n',
    "inline zones": '[sources.gate]\nfolder = "in"\n'
    f'zones = {{ old = {{ role = "display", polygon = {SQUARE} }} }}\n',
}


def read_zones(file, source):
    return read_shapes(file, source)["zones"]


def save_zones(file, source, zones, **renames):
    save_shapes(file, source, {"zones": zones}, {"zones": renames})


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
    assert set(re.findall(r"(?m)^#.*", text)) <= set(re.findall(r"(?m)^#.*", after))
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


COMMENTED = """\
[sources.gate]
folder = "in"

# Agreed with the neighbours.
[sources.gate.zones.gate]  # their window
role = "privacy"
polygon = [
    [0, 0],  # the drainpipe
    [1, 0],  # the gutter
    [1, 1],
]

# The cleaner rests here.
[sources.gate.zones.bench]
role = "authorised"
polygon = [[0, 0], [1, 0], [1, 1]]  # measured in May

# About the plugins.
[plugins]
"""


def test_comments_stay_with_a_zone_that_is_renamed_and_moved(file):
    file.write_text(COMMENTED)
    zones = read_zones(file, "gate")
    zones["gate"]["polygon"][1] = [0.9, 0.1]
    zones["bench"]["armed"] = ["Sat"]
    save_zones(
        file, "gate", {"bench": zones["gate"], "a.b": zones["bench"]}, gate="bench", bench="a.b"
    )
    expected = COMMENTED.replace("zones.bench", 'zones."a.b"').replace("zones.gate", "zones.bench")
    expected = expected.replace("[1, 0],  #", "[0.9, 0.1],  #").replace(
        "May\n", 'May\narmed = ["Sat"]\n'
    )
    assert file.read_text() == expected


def test_a_comment_goes_with_its_zone_and_none_lands_above_a_new_one(file):
    file.write_text(COMMENTED)
    line = {"points": [[0.5, 0], [0.5, 1]]}
    save_shapes(
        file,
        "gate",
        {"zones": {"bench": read_zones(file, "gate")["bench"]}, "lines": {"door": line}},
    )
    assert "neighbours" not in file.read_text()
    assert '"in"\n\n# The cleaner rests here.\n[sources.gate.zones.bench]' in file.read_text()
    added = "[sources.gate.lines.door]\npoints = [[0.5, 0], [0.5, 1]]"
    assert file.read_text().endswith(f"May\n\n{added}\n\n# About the plugins.\n[plugins]\n")
