"""The shape of the package: no import cycle, and no model's name in an engine."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import coverset
from coverset.models.registry import FAMILIES, GENERAL, NONPARAMETRIC

ROOT = Path(coverset.__file__).parent
MODULES = {
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.rglob("*.py")
}


def imports(path):
    """The package's modules that a file imports anywhere: in functions and for types too."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            for alias in node.names:
                inner = f"{node.module}.{alias.name}"
                yield inner if inner in MODULES else node.module
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_no_modules_import_each_other():
    graph = {name: MODULES.keys() & set(imports(path)) for name, path in MODULES.items()}
    # A cycle raises, and the error lists its modules.
    assert set(TopologicalSorter(graph).static_order()) == set(MODULES)


#: These also name laws and functions that any method may use, such as a normal score.
ALSO_MATHEMATICS = {"normal", "exponential", "logistic", "gamma"}
NAMES = (FAMILIES.keys() - ALSO_MATHEMATICS) | {NONPARAMETRIC, "power.?law.?(fit|process)", "crow"}
NAMES |= {*GENERAL, "defective"}
NAMES |= {
    rf"{name}.?(family|fit|model|engine)" for name in [*ALSO_MATHEMATICS, "binomial", "poisson"]
}


@pytest.mark.parametrize("folder", ["engines", "numerics"])
def test_no_engine_names_a_model(folder):
    named = re.compile(rf"(?<![a-z])({'|'.join(NAMES)})(?![a-z])", re.IGNORECASE)
    found = {
        (path.name, match[0])
        for path in (ROOT / folder).rglob("*.py")
        for match in named.finditer(path.stem + "\n" + path.read_text(encoding="utf-8"))
    }
    assert not found
