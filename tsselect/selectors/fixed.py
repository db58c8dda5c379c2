"""A selection that was made before."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from sklearn.base import clone

from tsselect._utils.names import require_names
from tsselect.panel.panel import Blocks
from tsselect.selectors.base import Selector
from tsselect.selectors.selection import FILE_FORMAT, FILE_VERSION, Selection


@dataclass(eq=False, repr=False)
class FixedSelector(Selector):
    """Keep the named features, whatever the data says. It can transform without being fitted."""

    _needs_target: ClassVar[bool] = False

    features: Sequence[str] = ()

    @classmethod
    def load(cls, path: str | os.PathLike[str], **options: Any) -> "FixedSelector":
        """Read what `Selection.to_json` or `tsselect select --save` wrote. `options` go to the constructor."""
        try:
            document = json.loads(Path(path).read_bytes())
        except ValueError as error:
            raise ValueError(f"{path} is not a tsselect selection file: {error}.") from error
        if not isinstance(document, dict) or document.get("format") != FILE_FORMAT:
            raise ValueError(f"{path} is not a tsselect selection file.")
        if document.get("version") != FILE_VERSION:
            raise ValueError(f"{path} has format version {document.get('version')}; upgrade tsselect to read it.")
        lists: list[Any] = [document.get("features"), document.get("passed_through", [])]
        if not all(isinstance(names, list) and all(isinstance(name, str) for name in names) for names in lists):
            raise ValueError(f"In {path}, 'features' and 'passed_through' must be lists of names.")
        return cls([name for names in lists for name in names], **options)

    def select(self, panel: Blocks, forced: Sequence[int] | np.ndarray = ()) -> Selection:
        wanted = [self.features] if isinstance(self.features, str) else list(dict.fromkeys(self.features))
        require_names(wanted, panel.features, "The selection")
        outside = {panel.features[feature] for feature in forced}
        names = [name for name in panel.features if name not in outside]
        features = [name for name in wanted if name not in outside]
        nothing = np.empty((0, len(names)))
        return Selection(
            method="Fixed",
            features=features,
            passed_through=[],
            candidates=names,
            segments=[],
            table=nothing,
            segment_scores=nothing,
            segment_unit="",
            scores=np.isin(names, features).astype(float),
            unit="listed",
            reasons=dict.fromkeys(features, "selected"),
            default_reason="not listed",
        )

    def transform(self, X: Any) -> Any:
        return super().transform(X) if hasattr(self, "support_") else clone(self).fit(X).transform(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags
