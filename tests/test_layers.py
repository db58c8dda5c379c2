import ast
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import tsselect

ROOT = Path(tsselect.__file__).parent
LAYERS = (
    "_utils report panel files kernels models relevance selectors effects features adapters search forecast "
    "migrations backtest analysis transforms hosts cli"
)
HOSTS = ("etna", "mlforecast", "statsforecast", "chronos", "torch")


def imports(layer):
    nodes = [node for path in (ROOT / layer).rglob("*.py") for node in ast.walk(ast.parse(path.read_bytes()))]
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    return modules + [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]


def test_every_package_has_its_place():
    assert {path.parent.name for path in ROOT.glob("*/__init__.py")} == set(LAYERS.split())


@pytest.mark.parametrize("layer", LAYERS.split())
def test_imports_point_one_way(layer):
    layers = LAYERS.split()
    ours = {module.split(".")[1] for module in imports(layer) if module.startswith("tsselect.")}
    assert ours <= set(layers[: layers.index(layer) + 1])
    assert layer in ("transforms", "hosts") or not any(module.startswith(HOSTS) for module in imports(layer))


def modules():
    """Each module's syntax tree, by its name."""
    paths = [path for path in ROOT.rglob("*.py") if path.stem != "__init__"]
    return {
        ".".join(path.relative_to(ROOT.parent).with_suffix("").parts): ast.parse(path.read_bytes()) for path in paths
    }


def test_no_files_import_each_other():
    imported = {}
    for name, tree in modules().items():
        found = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
        imported[name] = {node.module for node in found} | {
            f"{node.module}.{it.name}" for node in found for it in node.names
        }
    assert list(TopologicalSorter(imported).static_order())  # raises on a cycle


def test_a_class_name_means_one_thing():
    homes = defaultdict(list)
    for name, tree in modules().items():
        for node in tree.body:
            is_free = not name.startswith(("tsselect.migrations", "tsselect.hosts"))  # their names are given
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_") and is_free:
                homes[node.name].append(name)
    assert {name: places for name, places in homes.items() if len(places) > 1} == {}
