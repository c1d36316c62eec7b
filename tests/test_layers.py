"""Imports point down, as docs/architecture.md says."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import mfsknn

PACKAGE = Path(mfsknn.__file__).parent
LAYERS = [
    {"cli", "estimators"},
    {"reports"},
    {"plots"},
    {"evaluation", "storage"},
    {"models"},
    {"cluster"},
    {"tuning"},
    {"search", "files"},
    {"table"},
]


def imports_by_module():
    """Late imports and those for type checking count too."""
    found = {}
    for path in PACKAGE.rglob("*.py"):
        name = ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__")
        modules = [node.module for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.ImportFrom)]
        found[name] = {module.removeprefix("mfsknn.") for module in modules if module.startswith("mfsknn.")}
    return {name: imported for name, imported in found.items() if not name.startswith("__")}


def depth(module):
    """Modules outside the packages are at the bottom."""
    return next((place for place, layer in enumerate(LAYERS) if module.split(".")[0] in layer), len(LAYERS))


def test_every_package_has_a_layer():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set().union(*LAYERS)


def test_a_package_imports_only_from_lower_layers():
    upward = [
        (module, other)
        for module, imported in imports_by_module().items()
        for other in imported
        if other.split(".")[0] != module.split(".")[0] and depth(other) <= depth(module) and depth(other) < len(LAYERS)
    ]
    assert upward == []


def test_no_modules_import_each_other():
    # A package's own modules import their siblings through it.
    graph = {
        name: {one for one in imported if not name.startswith(f"{one}.")}
        for name, imported in imports_by_module().items()
    }
    assert "models.model" in TopologicalSorter(graph).static_order()
