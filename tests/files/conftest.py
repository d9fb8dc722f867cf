import pytest

from coopd.config.load import from_table
from coopd.engine.pipeline import Pipeline
from testbed.recorder import DATED, SOURCE


@pytest.fixture
def fall(videos):
    """A man is down from about 3.5 s of 10."""
    return videos / "falls/urfall/fall-01-cam0.mp4"


@pytest.fixture
def config(models, tmp_path, monkeypatch):
    """One dated folder, which commands see too."""
    source = DATED | {"folder": str(tmp_path / "in")}
    lines = [f"[sources.{SOURCE}]", *(f'{key} = "{value}"' for key, value in source.items())]
    (tmp_path / "coopd.toml").write_text("\n".join(lines))
    monkeypatch.setenv("COOPD_CONFIG", str(tmp_path / "coopd.toml"))
    return from_table({"sources": {SOURCE: source}})


@pytest.fixture
def pipeline(config):
    return Pipeline(config, threads=1)
