import json
import re

import pytest

from testbed.data import ROOT

EXAMPLE = ROOT / "plugins" / "examples" / "loitering"


def rows(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_the_example_sleeps_until_enabled_then_gives_events(environment, videos, models, tmp_path):
    environment(f"pip install --quiet '{EXAMPLE}' && pytest -p no:cacheprovider '{EXAMPLE}'")
    listed = environment("PYTHONVERBOSE=1 coopd plugins --format json")
    assert "coopd_plugins.zones" in listed.stderr
    assert "import 'coopd_loitering'" not in listed.stderr
    [row] = [row for row in rows(listed) if row["name"] == "loitering"]
    assert (row["state"], row["origin"]) == ("disabled", "coopd-loitering 0.1.0")

    (tmp_path / "c.toml").write_text('[plugins]\nenable=["loitering"]\nloitering.after_s=8')
    clip = videos / "cameras/caviar-corridor.mp4"
    environment(f"coopd analyze '{clip}' -c c.toml --only loitering")
    events = rows(environment("coopd events --kind loitering --format json"))
    passages = rows(environment("coopd passages --format json"))
    stayers = {passage["id"] for passage in passages if passage["end_s"] - passage["start_s"] > 8}
    assert {event["passage"] for event in events} == stayers != set()


def test_the_tutorial_runs_as_written(environment, videos, models, tmp_path):
    (tmp_path / "clip.mp4").symlink_to(videos / "tracking/mot15/TUD-Campus.mp4")
    tutorial = (ROOT / "docs/plugins.md").read_text().split("## Tutorial")[1].split("\n## ")[0]
    done = environment("\n".join(re.findall(r"```sh\n(.*?)```", tutorial, re.DOTALL)))
    assert "2 passed" in done.stdout
    assert len(rows(environment("coopd events --kind crowding --format json"))) >= 2


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a plugin `mine` with this source on the path, and enables it."""

    def write(source):
        (tmp_path / "mine.py").write_text("from coopd.api import *\n" + source)
        (info := tmp_path / "mine-1.dist-info").mkdir()
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: mine\nVersion: 1\n")
        (info / "entry_points.txt").write_text("[coopd.plugins]\nmine = mine\n")
        (tmp_path / "c.toml").write_text('[plugins]\nenable = ["mine"]')
        monkeypatch.setenv("PYTHONPATH", str(tmp_path))
        monkeypatch.setenv("COOPD_CONFIG", str(tmp_path / "c.toml"))

    return write


NEEDY = """
COOPD_API = 1
class Needy(Analyzer):
    name = "mine"
    needs = (Key("shoe_size"),)
coopd_analyzers = hookimpl(specname="coopd_analyzers")(lambda: [Needy])
"""


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("COOPD_API = 7", "plugin mine was built for plugin API 7.*install a release"),
        ("", "plugin mine states no API version; add `COOPD_API = 1`"),
        ("import nothing_so_named", "plugin mine failed to load.*nothing_so_named.*reinstall"),
        (NEEDY, "plugin mine needs the reading shoe_size.*or disable mine"),
    ],
    ids=["other API", "no API", "import error", "unknown reading"],
)
def test_an_unfit_plugin_is_named_with_the_fix(install, coopd, source, message):
    install(source)
    assert re.search(message, coopd("config", "check", status=1).stderr)


def test_a_plugin_that_fails_to_import_is_a_fault_and_the_rest_work(install, coopd, videos, models):
    install("raise RuntimeError('broken')")
    coopd("analyze", videos / "gait/weizmann/daria_run.mp4")
    kinds = {event["kind"] for event in rows(coopd("events", "--format", "json"))}
    assert kinds == {"plugin_fault", "running"}
    [row] = [row for row in rows(coopd("plugins", "--format", "json")) if row["name"] == "mine"]
    assert (row["state"], row["faults"]) == ("broken", 1)


def test_a_plugin_adds_a_command(install, coopd):
    install("""
import typer
COOPD_API = 1
app = typer.Typer()
@app.command()
def greet(name: str): print("hello", name)
coopd_commands = hookimpl(specname="coopd_commands")(lambda: [app])
""")
    assert coopd("greet", "you").stdout == "hello you\n"


def test_the_command_in_the_docs_queries_the_store(install, coopd):
    section = (ROOT / "docs/plugins.md").read_text().split("## Commands")[1]
    install(re.search(r"```python\n(.*?)```", section, re.DOTALL)[1])
    done = coopd("stays", "--over-s", "5", "--source", "gate", "--format", "json")
    assert (done.stdout, "Nothing was ever stored" in done.stderr) == ("", True)
    assert "cannot tell what time" in coopd("stays", "--since", "soon", status=1).stderr


def test_a_fault_in_one_plugins_commands_leaves_the_others(install, coopd):
    install('COOPD_API = 1\ncoopd_commands = hookimpl(specname="coopd_commands")(lambda: 1 / 0)')
    done = coopd("garments")
    assert "plugin mine failed to make its commands" in done.stderr
    assert "No interest" in done.stdout
