import ast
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
