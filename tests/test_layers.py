import ast
from pathlib import Path

import pytest

import tsselect

ROOT = Path(tsselect.__file__).parent
LAYERS = [
    "_utils", "report", "panel", "files", "kernels", "models", "relevance", "selectors", "features", "search",
    "backtest", "analysis", "transforms", "pipelines", "hosts", "cli",
]  # fmt: skip


def imports(layer):
    nodes = [node for path in (ROOT / layer).glob("*.py") for node in ast.walk(ast.parse(path.read_bytes()))]
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    return modules + [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_one_way(layer):
    ours = {module.split(".")[1] for module in imports(layer) if module.startswith("tsselect.")}
    assert ours <= set(LAYERS[: LAYERS.index(layer) + 1])
    assert layer in ("transforms", "pipelines") or not any(module.startswith("etna") for module in imports(layer))
