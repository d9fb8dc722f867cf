import subprocess
import sys

import pytest

INTERRUPTED_IMPORT = """
import runpy, sys
class Interrupt:
    def find_spec(self, name, *_):
        if name == "typer":
            raise KeyboardInterrupt
sys.meta_path.insert(0, Interrupt())
runpy.run_module("coopd", run_name="__main__")
"""


@pytest.mark.parametrize("command", ["analyze", "run", "models pull", "service install"])
def test_help_has_an_example_and_bare_flags(coopd, command):
    text = coopd(*command.split(), "--help").stdout
    assert f"Example: coopd {command}" in text
    assert "<bool>" not in text
    assert "...}" not in text


def test_a_misspelt_command_gets_a_suggestion(coopd):
    assert "Did you mean 'analyze'?" in coopd("analyse", status=2).stderr


def test_a_system_error_is_a_path_and_a_reason(coopd, tmp_path):
    page = tmp_path / "absent" / "a.html"
    assert f"error: {page}: No such file" in coopd("report", "-o", page, status=1).stderr


def test_ctrl_c_during_start_up_is_quiet():
    command = [sys.executable, "-c", INTERRUPTED_IMPORT]
    done = subprocess.run(command, capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (130, b"")
