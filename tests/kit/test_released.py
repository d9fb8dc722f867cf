"""The first release's plugin, configuration and names. Its store is in `test_upgrade.py`."""

import re
import runpy
import tomllib
from pathlib import Path

import coopd.api
from coopd.config.load import from_table, load
from coopd.engine.plan import Plan
from coopd.testing import Actor, play

RELEASED = Path(__file__).with_name("released")
DOCUMENTED = """EYES FACE FACE_QUALITY GAIT HEAD_POSE MOMENT OCCLUSION SKELETON AlertSettings
Analyzer Backend Box ConfigPath Console CoopdError Credential Detection Event EventRule Eyes
Face FaceDetector Gait Key Means Message PeopleDetector Person Query Sampler Scene Search Secret
Settings Sink Size Skeleton Summary Terminal TlsSettings UnreachableError Verdict
hookimpl provides read_secret"""


def test_its_example_plugin_gives_its_event():
    [analyzer] = runpy.run_path(str(RELEASED / "coopd_loitering.py"))["coopd_analyzers"]()
    assert play(analyzer, Actor(end_s=40), Actor(end_s=5)).kinds == ["loitering"]


def test_its_configuration_is_valid_and_so_are_the_examples_in_it():
    assert not Plan(load(RELEASED / "coopd.toml")).broken
    text = (RELEASED / "coopd.toml").read_text()
    table = tomllib.loads(re.sub(r"^# (?=\[|\w+ = )", "", text, flags=re.MULTILINE))
    table["plugins"]["enable"] = ["mqtt", "webhook"]
    assert [sink.name for sink in Plan(from_table(table)).sinks] == ["mqtt", "webhook"]


def test_its_documented_names_are_still_in_the_api():
    assert [name for name in DOCUMENTED.split() if not hasattr(coopd.api, name)] == []
    assert not hasattr(coopd.api, "Analyser")
