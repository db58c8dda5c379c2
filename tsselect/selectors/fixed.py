"""A selection that was made before."""

import json
import os
from collections.abc import Collection, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any, ClassVar

from sklearn.base import clone

from tsselect._utils.docs import documented
from tsselect._utils.names import named_features, require_names
from tsselect.panel.panel import Blocks
from tsselect.selectors.base import Selector
from tsselect.selectors.selection import FILE_FORMAT, FILE_VERSION, Selection


@documented
@dataclass(eq=False, repr=False)
class FixedSelector(Selector):
    """Keep the named features, whatever the data says. It can transform without being fitted.

    Parameters
    ----------
    features : list of str
        What to keep.
    blank_values : dict, optional
        For features whose blanks mean "off", what an ETNA transform should fill them with.
    {selector_parameters}

    Attributes
    ----------
    {selector_attributes}

    Examples
    --------
    >>> import tsselect
    >>> X, y = tsselect.make_sales(return_X_y=True)
    >>> tsselect.FixedSelector(["weekend"]).transform(X).columns.tolist()
    ['weekend']
    """

    _needs_target: ClassVar[bool] = False

    features: Sequence[str] = ()
    _: KW_ONLY
    blank_values: dict[str, float] | None = None

    @classmethod
    def load(cls, path: str | os.PathLike[str], **options: Any) -> "FixedSelector":
        """Read what `Selection.to_json` or `tsselect select --save` wrote.

        Parameters
        ----------
        path : path
            The JSON file.
        **options
            For the constructor.
        """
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
        options.setdefault("blank_values", document.get("blank_values") or None)
        return cls([name for names in lists for name in names], **options)

    def select(self, panel: Blocks, outside: Collection[str] = ()) -> Selection:
        wanted = [self.features] if isinstance(self.features, str) else list(dict.fromkeys(self.features))
        require_names(wanted, panel.features, "The selection")
        named = named_features(self.features_to_use, panel.features)
        outside = [name for name in panel.features if name in outside or not (named is None or name in named)]
        names = [name for name in panel.features if name not in outside]
        features = [name for name in wanted if name not in outside]
        return Selection.of(features, names, outside, blank_values=dict(self.blank_values or {}), gappy=features)

    def transform(self, X: Any) -> Any:
        return super().transform(X) if hasattr(self, "support_") else clone(self).fit(X).transform(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags
