"""Writes a new plugin's package from the files in `template/`."""

import re
from importlib import resources
from pathlib import Path
from string import Template

from coopd.api.hooks import API_VERSION
from coopd.engine.registry import built_in_modules
from coopd.errors import CoopdError

NAME = re.compile(r"[a-z]([a-z0-9_]{0,38}[a-z0-9])?")
RESERVED = "enable", "disable", "plugins", "migrations"
FILES = {
    "pyproject.txt": "pyproject.toml",
    "readme.txt": "README.md",
    "plugin.txt": "coopd_$name.py",
    "test.txt": "tests/test_$name.py",
}


def write_package(name: str, folder: Path) -> None:
    """Write a plugin's package into a new or empty folder."""
    if not NAME.fullmatch(name):
        raise CoopdError("a plugin's name is up to 40 lower-case letters, digits and _")
    if name in (*RESERVED, *built_in_modules()):
        raise CoopdError(f"coopd itself uses the name {name}; choose another")
    if folder.exists() and any(folder.iterdir()):
        raise CoopdError(f"{folder} is not empty; choose another place with --dir")
    values = {
        "name": name,
        "Class": name.title().replace("_", "") + "Analyzer",
        "distribution": "coopd-" + name.replace("_", "-"),
        "api": API_VERSION,
    }
    for template, target in FILES.items():
        text = (resources.files("coopd.engine") / "template" / template).read_text("utf-8")
        path = folder / Template(target).substitute(values)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(Template(text).substitute(values), "utf-8")
