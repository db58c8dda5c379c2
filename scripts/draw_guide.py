"""Run the code of docs/guide.md, and keep the pictures that it saves in docs/guide/."""

import os
import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib

DOCS = Path(__file__).resolve().parent.parent / "docs"

matplotlib.use("agg")
blocks = re.findall(r"```python\n(.*?)```", (DOCS / "guide.md").read_text(encoding="utf-8"), re.DOTALL)
(DOCS / "guide").mkdir(exist_ok=True)
with TemporaryDirectory() as folder:
    os.chdir(folder)
    exec("\n".join(blocks), {"__name__": "__main__"})
    for picture in Path(folder).glob("*.png"):
        shutil.copy(picture, DOCS / "guide")
    os.chdir(DOCS)
