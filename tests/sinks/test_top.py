import os
import pty
import select
import subprocess
import sys
import termios
import time

from testbed.rig import until
from tests.store.scenes import clip, event, passage, rows, save_file, stored, visits


def test_in_a_pipe_it_prints_one_view(writer, console):
    results = [passage(1, verdict="cooperative"), event(1, 1), event(2, 1, kind="person_down")]
    save_file(writer, clip(started_at=time.time() - 60), results)
    lines = console("top").stdout.splitlines()
    assert "not running" in lines[0]
    assert lines[1] == "Last hour: 1 passage, 100% (1/1) with a usable face, 2 events"
    assert "person_down" in lines[-2]
    (view,) = rows(console("top", "--format", "json"))
    assert [each["id"] for each in view["events"]] == [2, 1]


def test_in_a_terminal_it_keeps_up_and_keys_answer_alerts(writer, state_dir):
    keyboard, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    before, seen = termios.tcgetattr(terminal), bytearray()

    def shows(text):
        while select.select([keyboard], [], [], 0)[0]:
            seen.extend(os.read(keyboard, 65536))
        return text in seen

    command = [sys.executable, "-m", "coopd", "top", "--interval", "0.2"]
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], terminal)
    with subprocess.Popen(command, env=dict(os.environ, TERM="xterm"), **streams) as top:
        try:
            until(lambda: shows(b"No events yet."))
            save_file(writer, clip(file="/[red]\x1b]0;x\a.mp4"), visits(50))
            until(lambda: shows(rb"[red]\x1b]0;x\x07"))
            falls = [passage(1), *(event(n, 1, n, n, kind="person_down") for n in (1, 2))]
            save_file(writer, clip("falls", started_at=time.time() - 9), falls)
            writer.close()
            until(lambda: shows(b"2 open alerts") and shows(b"41m> 52  person_down"))
            os.write(keyboard, b"\x1b[Bs")
            until(lambda: shows(b"/videos/a.mp4 is gone"))
            os.write(keyboard, b"a")
            until(lambda: shows(b"Event 51 is acknowledged"))
            assert [each["id"] for each in stored(state_dir, acknowledged=True)] == [51]
        finally:
            os.write(keyboard, b"q")
            until(lambda: shows(b"\x1b[?1049l"))
    assert top.returncode == 0
    assert b"\x1b]0;x" not in seen
    assert termios.tcgetattr(terminal) == before
