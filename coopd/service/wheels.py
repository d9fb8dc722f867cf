"""Wheels of coopd and its plugins, made from what is installed.

They are on no package index, where their names may be a stranger's, so pip only ever gets files.
"""

import base64
import csv
import hashlib
import io
import json
import re
import sys
import zipfile
from collections.abc import Iterable
from importlib import metadata
from importlib.metadata import Distribution, PackagePath
from pathlib import Path
from urllib.parse import unquote, urlsplit

from coopd.engine.registry import ENTRY_POINT_GROUP
from coopd.errors import CoopdError
from coopd.service.programs import pip

ORIGIN = "direct_url.json"
"""pip writes this for whatever did not come from an index."""
INSTALLERS_FILES = {ORIGIN, "INSTALLER", "RECORD", "REQUESTED"}
DAEMONS_EXTRAS = {"psycopg": "psycopg[binary]"}
"""The optional packages that the daemon itself uses. The other extras only convert models."""


def to_carry(service: Path | None = None) -> list[Distribution]:
    """The running coopd, the plugins beside it, and any others in the service's environment."""
    carried = _with_plugins(_installed_in(service)) | _with_plugins(metadata.distributions())
    return [carried[name] for name in sorted(carried)]


def extras_in_use(service: Path | None = None) -> list[str]:
    """What to ask the index for, to keep the extras that either environment has."""
    names = {_file_name(each.name) for each in [*_installed_in(service), *metadata.distributions()]}
    return [requirement for name, requirement in DAEMONS_EXTRAS.items() if name in names]


def make_wheel(installed: Distribution, folder: Path, bundle: Path | None = None) -> Path:
    """Make a wheel of an installed distribution. The same installed files give the same bytes."""
    origin = json.loads(installed.read_text(ORIGIN) or "{}")
    if not origin.get("dir_info", {}).get("editable"):
        return _repack(installed, folder)
    # An editable install has only its source folder, and building that takes a network.
    if bundle is None:
        source = unquote(urlsplit(origin["url"]).path)
        failure = f"cannot build {installed.name} from {source}"
        pip(sys.executable, "wheel", "--no-deps", f"--wheel-dir={folder}", source, failure=failure)
    wheels = bundle or folder
    for wheel in wheels.glob(f"{_file_name(installed.name)}-*.whl"):
        return wheel
    raise CoopdError(f"{wheels} has no wheel of {installed.name}; run `coopd service bundle` again")


def _installed_in(service: Path | None) -> Iterable[Distribution]:
    sites = service.glob("lib/python*/site-packages") if service else ()
    return metadata.distributions(path=list(map(str, sites)))


def _with_plugins(environment: Iterable[Distribution]) -> dict[str, Distribution]:
    """coopd and the plugins, with the plugins' own requirements that came from no index."""
    installed: dict[str, Distribution] = {}
    for each in environment:
        installed.setdefault(_file_name(each.name), each)
    names = [name for name in installed if ENTRY_POINT_GROUP in installed[name].entry_points.groups]
    public = _requirements(metadata.distribution("coopd"))
    for name in names:  # The list grows as it is read.
        for needed in _requirements(installed[name]).intersection(installed) - public - {*names}:
            if installed[needed].read_text(ORIGIN):
                names.append(needed)
    return {name: installed[name] for name in {"coopd", *names}.intersection(installed)}


def _requirements(installed: Distribution) -> set[str]:
    lines = (line for line in installed.requires or () if "extra" not in line.partition(";")[2])
    return {_file_name(re.split(r"[^\w.-]", line)[0]) for line in lines}


def _repack(installed: Distribution, folder: Path) -> Path:
    files = sorted(filter(_came_in_wheel, installed.files or ()))
    about = next((file for file in files if file.match("*.dist-info/WHEEL")), None)
    if about is None:
        raise CoopdError(f"{installed.name} was not installed from a wheel; reinstall it with pip")
    tags = [tag.split("-") for tag in re.findall(r"^Tag: *(\S+)", about.read_text(), re.MULTILINE)]
    tag = "-".join(".".join(sorted(set(part))) for part in zip(*tags, strict=True))
    wheel = folder / f"{_file_name(installed.name)}-{installed.version}-{tag}.whl"

    record = io.StringIO()
    rows = csv.writer(record)
    with zipfile.ZipFile(wheel, "w") as archive:
        for file in files:
            content = file.read_binary()
            entry = zipfile.ZipInfo(str(file))
            is_program = Path(file.locate()).stat().st_mode & 0o100
            entry.external_attr = (0o100755 if is_program else 0o100644) << 16
            archive.writestr(entry, content)
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
            rows.writerow([file, f"sha256={digest.decode()}", len(content)])
        rows.writerow([about.with_name("RECORD"), "", ""])
        archive.writestr(zipfile.ZipInfo(str(about.with_name("RECORD"))), record.getvalue())
    return wheel


def _came_in_wheel(file: PackagePath) -> bool:
    """Whether a file came in the wheel.

    pip itself makes commands, byte code and install records.
    """
    is_note = file.parent.suffix == ".dist-info" and file.name in INSTALLERS_FILES
    return not (is_note or file.parts[0] == ".." or "__pycache__" in file.parts)


def _file_name(name: str) -> str:
    """A distribution's name as a wheel spells it, which is also the form to compare."""
    return re.sub(r"[-_.]+", "_", name).lower()
