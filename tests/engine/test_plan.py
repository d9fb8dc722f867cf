import pytest

from coopd.api.readings import FACE, SKELETON
from coopd.config.load import from_table
from coopd.engine.plan import Plan
from coopd.errors import CoopdError


def plan(only=(), **table):
    return Plan(from_table(table), only)


def test_only_runs_a_plugin_and_silently_what_it_needs():
    steps = plan(["best_shot"]).steps(None)
    assert [step.analyzer.name for step in steps if not step.silent] == ["best_shot"]
    assert steps[-1].analyzer.name == "best_shot"
    assert "zones" not in [step.analyzer.name for step in steps]


def test_a_model_that_nobody_needs_is_not_wanted():
    assert not plan(["zones"]).wants(SKELETON)
    assert not plan(["gait"]).wants(FACE)


def test_body_only_leaves_out_all_that_needs_a_face():
    body_only = plan(privacy={"body_only": True})
    assert {analyzer.name for analyzer in body_only.analyzers} == {"counting", "gait", "zones"}
    assert not body_only.wants(FACE)


def test_a_source_overlays_the_general_settings():
    both = plan(
        ["zones"],
        plugins={"zones": {"outside_share": 0.5, "alert_after_s": 9}},
        sources={"gate": {"folder": "in", "plugins": {"zones": {"alert_after_s": 2}}}},
    )
    [gate], [other] = both.steps("gate"), both.steps(None)
    assert (gate.settings.outside_share, gate.settings.alert_after_s) == (0.5, 2)
    assert other.settings.alert_after_s == 9


@pytest.mark.parametrize(
    ("plugins", "message"),
    [
        ({"enable": ["zonez"]}, "zonez is not installed; the nearest valid one is zones"),
        ({"enable": ["gait"], "disable": ["gait"]}, "both enabled and disabled"),
        ({"enabled": []}, "unknown key plugins.enabled; the nearest valid one is enable"),
        (
            {"gait": {"running_speed": 2}},
            "running_speed; the nearest valid one is running_speed_mps",
        ),
        (
            {"zones": {"outside_share": "a lot"}},
            "plugins.zones.outside_share: should be a valid num",
        ),
        ({"zones": True}, "plugins.zones: should be a table"),
        ({"disable": ["head_pose"]}, "needs the reading head_pose.*enable head_pose"),
    ],
)
def test_a_mistake_is_named_with_its_fix(plugins, message):
    with pytest.raises(CoopdError, match=message):
        plan(plugins=plugins)


@pytest.mark.parametrize(
    ("models", "nearest"),
    [({"people": "yolo11n-poes"}, "yolo11n-pose"), ({"face_detector": "blaze"}, "blazeface")],
)
def test_an_unknown_detector_is_refused(models, nearest):
    with pytest.raises(CoopdError, match=f"the nearest valid one is {nearest}"):
        plan(models=models)


def test_a_sinks_misspelt_source_is_refused_but_not_by_a_worker(coopd, tmp_path):
    secret = "A" * 32
    (config := tmp_path / "c.toml").write_text(
        'sources.gate.folder = "in"\nplugins.enable = ["webhook"]\n'
        f'plugins.webhook = {{url = "http://127.0.0.1/", secret = "{secret}", sources = ["gat"]}}'
    )
    assert "misspelling of gate" in coopd("config", "check", "-c", config, status=1).stderr
    webhook = {
        "url": "http://127.0.0.1/",
        "secret": secret,
        "sources": ["camera1", "camera2"],
    }
    workers = plan(
        sources={"camera1": {"folder": "in"}}, plugins={"enable": ["webhook"], "webhook": webhook}
    )
    assert [sink.name for sink in workers.sinks] == ["webhook"]


def test_an_analyzer_can_refuse_settings_that_do_not_suit_a_source():
    shop = {"folder": "in", "plugins": {"garments": {"staff_zones": ["til"]}}}
    with pytest.raises(CoopdError, match="source shop: staff_zones names til"):
        plan(sources={"shop": shop}, plugins={"enable": ["garments"]})
