"""Tiny wheels, for tests of what happens to third parties' plugins."""

import zipfile

PLUGIN = '"""Does nothing."""\nCOOPD_API = 1\n'


def write_wheel(folder, name, code=PLUGIN, *, version="1.0", requires=(), is_plugin=True):
    info = f"{name}-{version}.dist-info"
    about = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    files = {
        f"{name}.py": code,
        f"{info}/METADATA": "\n".join([*about, *(f"Requires-Dist: {r}" for r in requires), ""]),
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n"
        "Tag: py2-none-any\nTag: py3-none-any\n",
        f"{info}/entry_points.txt": f"[coopd.plugins]\n{name} = {name}\n" if is_plugin else "",
    }
    files[f"{info}/RECORD"] = "".join(f"{file},,\n" for file in [*files, f"{info}/RECORD"])
    wheel = folder / f"{name}-{version}-py2.py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for file, text in files.items():
            archive.writestr(file, text)
    return wheel
