import os
import shutil
import subprocess
import sys

import pytest
from hypothesis import settings

from coopd.cli.setup.models import ensure_models
from coopd.config.load import from_table
from coopd.config.locate import places_in
from testbed import data

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def _lacking(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


@pytest.fixture(scope="session", autouse=True)
def isolated_session(tmp_path_factory):
    """Tests share the pulled models, and never see the user's configuration or state."""
    folder = tmp_path_factory.mktemp("session")
    (folder / "empty.toml").touch()
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("COLUMNS", raising=False)  # pytest-xdist sets it, and tables obey it.
        patch.setenv("COOPD_MODELS_DIR", str(places_in(None, {}).models_dir))
        patch.setenv("COOPD_CONFIG", str(folder / "empty.toml"))
        patch.setenv("COOPD_STATE_DIR", str(folder / "state"))
        yield


@pytest.fixture(autouse=True)
def state_dir(tmp_path, monkeypatch):
    monkeypatch.setenv("COOPD_STATE_DIR", str(tmp_path / "state"))
    return tmp_path / "state"


@pytest.fixture(scope="session")
def shared():
    if not data.VIDEO.is_dir():
        _lacking(f"the evaluation data in {data.SHARED}")
    return data.SHARED


@pytest.fixture(scope="session")
def program():
    """Finds a program that a test starts. Its absence skips the test, but never in CI."""

    def find(name, path=None):
        found = shutil.which(name, path=path)
        if found is None:
            _lacking(name)
        return found

    return find


@pytest.fixture(scope="module")
def browser(program):
    """Headless Chromium, which can reach nothing but loopback."""
    from playwright.sync_api import sync_playwright

    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=[offline])


def _page(browser, **device):
    errors = []
    with browser.new_context(ignore_https_errors=True, **device) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert not errors


@pytest.fixture
def page(browser):
    yield from _page(browser, viewport={"width": 1200, "height": 760})


@pytest.fixture
def phone(browser):
    yield from _page(
        browser, viewport={"width": 390, "height": 760}, has_touch=True, is_mobile=True
    )


@pytest.fixture(scope="session")
def videos(shared):
    return data.VIDEO


@pytest.fixture(scope="session")
def faces(shared):
    return data.FACES


@pytest.fixture(scope="session")
def models(isolated_session):
    """The default configuration, with its models pulled."""
    config = from_table({})
    ensure_models(config)
    return config


@pytest.fixture(scope="session")
def coopd():
    """Runs the real command in a process of its own, and checks its exit status."""

    def run(*args, status=0):
        command = [sys.executable, "-m", "coopd", *map(str, args)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stderr
        return done

    return run
