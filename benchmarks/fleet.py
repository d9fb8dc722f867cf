"""Times a fleet: `python -m benchmarks.fleet URL [--sites N] [--events N]`.

URL names an empty PostgreSQL database. One made-up year of four cameras is copied to it under
each site's name, by the code that the sink runs. Figures are wall time: the server does the work.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from coopd.delivery.copies import CopyDriver
from coopd.store.database import reading
from coopd.store.fleet.connection import Server
from testbed.filled_store import fill

QUERIES = (
    "events",
    "events --kind person_down",
    "events --source site7",
    "events --source site7/gate --kind running --until 100d",
    "passages --verdict not_assessable",
    "top",
    "stats",
    "stats --by day",
    "report -o report.html",
)


def copy(state_dir: Path, server: Server, site: str) -> int:
    with reading(state_dir) as db:
        driver = CopyDriver(server, site, db, "benchmark")
        driver.connect()
        while driver.step():
            pass
        driver.disconnect()
        return driver.stats().delivered


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url")
    parser.add_argument("--sites", type=int, default=100)
    parser.add_argument("--events", type=int, default=2000, help="at each site")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        state_dir, server = Path(scratch) / "state", Server(options.url)
        fill(state_dir, options.events)
        began = time.monotonic()
        rows = sum(copy(state_dir, server, f"site{n}") for n in range(options.sites))
        print(
            f"copied {rows:,} rows, {rows / (time.monotonic() - began):,.0f} a second", flush=True
        )
        with server.connect() as db:
            db.exec_driver_sql("ANALYZE")
            db.commit()
        for query in QUERIES:
            command = [sys.executable, "-m", "coopd", *query.split(), "--database", options.url]
            began = time.monotonic()
            subprocess.run(command, cwd=scratch, capture_output=True, check=True)
            print(f"{query:56} {time.monotonic() - began:6.1f} s", flush=True)


if __name__ == "__main__":
    main()
