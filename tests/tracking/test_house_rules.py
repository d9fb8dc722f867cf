"""The tracker stays small enough to understand: few numbers, and one writer of a track."""

import ast
import itertools
from dataclasses import fields
from pathlib import Path

import coopd.tracking
from coopd.tracking.parameters import Parameters
from coopd.tracking.track import Track

FOLDER = Path(coopd.tracking.__file__).parent
TREES = {file.name: ast.parse(file.read_text()) for file in FOLDER.glob("*.py")}
PLAIN_NUMBERS = {0, 1, 2, 3, 4, 255}
"""Halves and doubles, and counts of channels, edges and levels."""


def test_there_are_at_most_sixty_parameters_and_each_names_its_source():
    [body] = (node.body for node in TREES["parameters.py"].body if isinstance(node, ast.ClassDef))
    texts = [b.value.value for a, b in itertools.pairwise(body) if isinstance(a, ast.AnnAssign)]
    assert len(texts) == len(fields(Parameters)) <= 60
    for text in texts:
        assert text.startswith(("Fitted", "Measured", "Physical", "Chosen")), text


def test_no_other_module_has_numbers_of_its_own():
    for name, tree in TREES.items():
        constants = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
        numbers = {value for value in constants if isinstance(value, int | float)}
        assert name == "parameters.py" or numbers <= PLAIN_NUMBERS, name


def test_only_the_tracker_writes_a_track():
    names = {each.name for each in fields(Track)}
    writers = {
        name
        for name, tree in TREES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
        if node.attr in names
    }
    assert writers == {"tracker.py"}
