"""The Face Research Lab London Set (DeBruine & Jones, CC BY 4.0), split by person."""

from pathlib import Path

from testbed.data import FACES, read_csv

FOLDER = FACES / "groups" / "london"


def is_held_out(row: dict[str, str]) -> bool:
    """Every fourth subject number is kept from training, for the figures."""
    return int(row["subject"]) % 4 == 0


def training_files() -> list[Path]:
    return [FOLDER / row["file"] for row in read_csv(FOLDER / "labels.csv") if not is_held_out(row)]
