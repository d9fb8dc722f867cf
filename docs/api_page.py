"""Writes `docs/api.md` from the docstrings of the plugin API: `make docs`."""

import ast
import importlib
import textwrap
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

PAGE = Path(__file__).with_name("api.md")
PACKAGE = PAGE.parent.parent / "coopd"
MODULES = "api", "api.readings", "testing", "api.sinks", "api.console", "api.backends"
WITH_MEMBERS = {
    *("Analyzer", "Box", "EventRule", "Frame", "Line", "Passage", "Person", "Sampler", "Scene"),
    *("Schedule", "Zone", "Actor", "Sink", "Terminal", "Query", "Console", "PeopleDetector"),
    *("FaceDetector", "Backend", "Summary", "Outcome"),
}
"""Of any other class, the page gives the docstring and the fields' names."""
MINOR = {
    *("readers", "of", "at", "parse", "is_due", "step", "is_between", "towards", "scaled", "spans"),
    *("Eye", "FaceDetail", "Row", "fit"),
}
"""Left to `help()`."""
HEAD = """# Plugin API

`make docs` writes this page from the docstrings, where `help()` shows the rest, and the helpers in
`coopd.api.toolkit`. Start with [the guide](plugins.md).
"""

Definitions = dict[str, tuple[ast.stmt, str]]


def definitions(body: Sequence[ast.stmt]) -> Definitions:
    """Each public name that some statements define, with its docstring on one line."""
    found: Definitions = {}
    for node, following in zip_longest(body, body[1:]):
        match node, following:
            case ast.ClassDef(name=name) | ast.FunctionDef(name=name), _:
                found[name] = node, ast.get_docstring(node) or ""
            case (
                ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)),
                ast.Expr(value=ast.Constant(value=str(text))),
            ):
                found[name] = node, text
    return {n: (node, " ".join(doc.split())) for n, (node, doc) in found.items() if doc}


def signature(name: str, node: ast.stmt) -> str:
    """A function with its parameters, or a dataclass with its fields."""
    if isinstance(node, ast.ClassDef) and node.decorator_list:
        fields = (each.target for each in node.body if isinstance(each, ast.AnnAssign))
        return f"{name}({', '.join(map(ast.unparse, fields))})"
    if not isinstance(node, ast.FunctionDef) or "property" in map(ast.unparse, node.decorator_list):
        return name
    given = node.args
    names = [each.arg for each in given.args if each.arg not in ("self", "cls")]
    names += [f"*{given.vararg.arg}"] if given.vararg else []
    return f"{name}({', '.join([*names, *(f'{each.arg}=' for each in given.kwonlyargs)])})"


def entries(known: Definitions, names: Sequence[str], indent: str = "") -> Iterator[str]:
    """A list item for each name that has a docstring."""
    for name in (each for each in names if each in known and each not in MINOR):
        node, doc = known[name]
        text = f"- `{signature(name, node)}`: {doc}"
        yield textwrap.fill(text, 100, initial_indent=indent, subsequent_indent=f"{indent}  ")
        if isinstance(node, ast.ClassDef) and name in WITH_MEMBERS:
            members = definitions(node.body)
            yield from entries(members, [each for each in members if each[0] != "_"], "  ")


def page() -> str:
    """The whole page."""
    shared = (PACKAGE / f"{name}.py" for name in ("errors", "records", "schedule", "testing"))
    known: Definitions = {}
    for file in *shared, *sorted(PACKAGE.glob("api/*.py")):
        known |= definitions(ast.parse(file.read_text("utf-8")).body)
    sections = [HEAD]
    for module in (importlib.import_module(f"coopd.{name}") for name in MODULES):
        items = "\n".join(entries(known, module.__all__))
        sections.append(f"## `{module.__name__}`\n\n{items}\n")
    return "\n".join(sections)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
