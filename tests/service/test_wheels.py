"""What an upgrade carries over, and that pip takes the wheels that are made of it."""

import importlib.metadata
import sys

import pytest

from coopd.errors import CoopdError
from coopd.service.programs import pip
from coopd.service.wheels import extras_in_use, make_wheel, to_carry
from tests.service.packages import PLUGIN, write_wheel

SITE = "lib/python3.14/site-packages"


def install(site, *wheels):
    pip(sys.executable, "install", "--no-index", "--no-deps", "-t", site, *wheels, failure="pip")


def carried(service):
    return {each.name: each for each in to_carry(service)}


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("service")
    install(
        folder / SITE,
        write_wheel(folder, "coopd", version="0.0.1", is_plugin=False),
        write_wheel(folder, "door_bell", requires=["coopd", "Chime.Sounds>=1", "numpy"]),
        *(write_wheel(folder, n, is_plugin=False) for n in ["chime_sounds", "numpy", "psycopg"]),
    )
    return folder


def test_plugins_are_carried_with_their_private_requirements_and_the_running_coopd(service):
    found = carried(service)
    assert found.keys() - carried(None).keys() == {"door_bell", "chime_sounds"}
    assert found["coopd"].version == importlib.metadata.version("coopd")


def test_the_postgresql_driver_is_kept(service):
    assert extras_in_use(service) == ["psycopg[binary]"]


def test_a_plugin_beside_the_running_coopd_replaces_the_services(service, tmp_path, monkeypatch):
    install(tmp_path / "site", write_wheel(tmp_path, "door_bell", version="2.0"))
    monkeypatch.syspath_prepend(tmp_path / "site")
    assert carried(service)["door_bell"].version == "2.0"


def test_a_repacked_wheel_installs_and_repacks_to_the_same_bytes(service, tmp_path):
    first = make_wheel(carried(service)["door_bell"], tmp_path)
    assert first.name == "door_bell-1.0-py2.py3-none-any.whl"

    install(tmp_path / "next" / SITE, first)
    assert (tmp_path / "next" / SITE / "door_bell.py").read_text() == PLUGIN
    second = make_wheel(carried(tmp_path / "next")["door_bell"], tmp_path / "next")
    assert second.read_bytes() == first.read_bytes()


def test_a_failing_program_is_quoted(tmp_path):
    with pytest.raises(CoopdError, match=r"(?s)^pip\n.*absent"):
        install(tmp_path, tmp_path / "absent-1-py3-none-any.whl")
