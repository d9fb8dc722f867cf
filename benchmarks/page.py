"""From the frame that raises a camera's `person_down` until its picture is on the guard's page."""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

from coopd_plugins.gait.settings import GaitSettings
from testbed.data import VIDEO
from testbed.rig import Daemon, RtspServer, excerpt, write_clip

FALL, EVERY, RATE_HZ = VIDEO / "falls/gmdcsa24/s3_fall_01.mp4", 3, 10
SHOWN = "id => document.querySelector(`[data-id='${id}'] img`)?.naturalWidth"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--falls", type=int, default=6)
    parser.add_argument("--screenshot", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder, pictures = Path(name), list(excerpt(FALL, 0, 20))[::EVERY]
        clip = write_clip(folder / "fall.mp4", pictures[:1] * 6 * RATE_HZ + pictures, RATE_HZ)
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_viewport_size({"width": 1000, "height": 640})
        with (
            RtspServer(folder, {"room": clip}) as camera,
            Daemon(folder, {"sources": {"room": {"camera": camera.url("room")}}}).start() as daemon,
            subprocess.Popen(
                [sys.executable, "-m", "coopd", "web", "--port", "0"],
                env=daemon.environment,
                stdout=subprocess.PIPE,
                text=True,
            ) as site,
        ):
            assert site.stdout
            page.goto(site.stdout.readline())
            seen, delays_s = set[int](), list[float]()
            while len(delays_s) <= options.falls:
                event = daemon.until(
                    lambda: next(
                        (e for e in daemon.events("person_down") if e["id"] not in seen), None
                    )
                )
                page.wait_for_function(SHOWN, arg=event["id"], polling=20)
                # It is raised no sooner than this, so the delay is if anything overstated.
                raised = datetime.fromisoformat(event["started_at"]).timestamp()
                delays_s.append(time.time() - raised - GaitSettings().down_hold_s)
                seen.add(event["id"])
                if options.screenshot and len(delays_s) == 2:
                    page.screenshot(path=options.screenshot, type="jpeg", quality=75)
            site.terminate()
    later_s = delays_s[1:]  # The stream may have been joined in the middle of the first.
    print(f"Median {median(later_s):.2f} s, worst {max(later_s):.2f} s, of {len(later_s)} falls")


if __name__ == "__main__":
    main()
