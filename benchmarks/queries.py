"""Times the console on a small database and a large one: `python -m benchmarks.queries [EVENTS]`.

Both hold a made-up year at four cameras, with a passage and a crossing for nearly every event.
Figures are the least CPU time of several runs of the real command.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from testbed.filled_store import fill

LATEST_PAGES = (
    "events",
    "events --kind non_cooperation",
    "events --kind person_down",
    "events --kind running --kind out_of_zone",
    "events --source gate --source dock",
    "events --source gate --kind person_down",
    "events --source gate --source dock --kind running --kind out_of_zone",
    "events --source nowhere",
    "events --since 300d --until 200d",
    "events --source yard --kind running --until 100d",
    "events --passage 7 --source gate --kind non_cooperation",
    "passages",
    "passages --source gate --verdict not_assessable",
)
TOTALS = (
    *("stats", "stats --since 7d", "stats --by day", "stats --by hour", "stats --hours Sat-Sun"),
    *("counts", "counts --by day", "report -o report.html", "events --since 7d --format csv"),
)


def cpu_s(arguments: list[str], state_dir: Path, runs: int) -> float:
    environment = {**os.environ, "COOPD_STATE_DIR": str(state_dir), "COOPD_CONFIG": os.devnull}
    # An installed coopd is compiled, like the libraries that it is compared with.
    environment.pop("PYTHONDONTWRITEBYTECODE", None)

    def once() -> float:
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        command = [sys.executable, *arguments]
        subprocess.run(command, env=environment, cwd=state_dir, capture_output=True, check=True)
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    return min(once() for _ in range(runs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("events", nargs="?", type=int, default=10_000_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="build the databases here, or reuse them")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).absolute()
        small, large = folder / "100", folder / str(options.events)
        for state_dir in small, large:
            if not state_dir.exists():
                fill(state_dir, int(state_dir.name))
        floor_s = cpu_s(["-c", "import typer, rich.console, sqlalchemy"], small, options.runs)
        print(f"import of Typer, Rich and SQLAlchemy: {floor_s:.2f} s")
        print(f"{'':68} {100:>6} {options.events:>10,}  ratio")
        for query in *LATEST_PAGES, *TOTALS:
            command = ["-m", "coopd", *query.split()]
            runs = options.runs if query in LATEST_PAGES else 1
            small_s, large_s = (cpu_s(command, state_dir, runs) for state_dir in (small, large))
            print(f"{query:68} {small_s:6.2f} {large_s:10.2f} {large_s / small_s:6.2f}", flush=True)


if __name__ == "__main__":
    main()
