"""Write docs/reference.md from the docstrings."""

import inspect
import re
from pathlib import Path

import tsselect

SECTIONS = {
    "Forecasts": ("search", "forecast", "features", "files"),
    "Backtests": ("backtest",),
    "Analysis": ("analysis",),
    "Selectors": ("selectors",),
    "Relevance tables": ("relevance",),
    "ETNA and other libraries": ("transforms", "hosts"),
    "Warnings": ("_utils",),
}
INTRODUCTION = """# Reference

Everything is imported from `tsselect`. This page is written from the docstrings by `make reference`; `help()` also
shows an example for each name. An argument that means the same everywhere is described where it first appears.
"""


def parts(thing):
    """The opening text, and each numpydoc section's entries."""
    opening, *rest = re.split(r"\n(\w+)\n-{3,}\n", inspect.cleandoc(thing.__doc__))
    entries = [re.findall(r"(?m)^(\S.*)((?:\n .*)*)", body) for body in rest[1::2]]
    return opening.strip(), dict(zip(rest[::2], entries, strict=True))


def call(name, thing):
    parameters = inspect.signature(thing).parameters.values()
    signature = inspect.Signature(
        [it.replace(annotation=it.empty) for it in parameters if it.name not in ("self", "cls")]
    )
    return f"{name}{signature}".replace("<factory>", "...")


def bullets(sections, seen):
    for title in ("Parameters", "Returns", "Attributes"):
        for head, text in sections.get(title, ()):
            name, text = head.partition(" : ")[0], " ".join(text.split())
            if text and (name, text) not in seen:
                seen.add((name, text))
                yield f"- {'Returns' if title == 'Returns' else f'`{name}`'}: {text}"


def members(kind, seen):
    for name, member in vars(kind).items():
        member = getattr(member, "fget", None) or getattr(member, "func", None) or getattr(member, "__func__", member)
        is_ours = inspect.isfunction(member) and (member.__module__ or "").startswith("tsselect")
        if is_ours and not name.startswith("_") and member.__doc__:
            opening, sections = parts(member)
            is_call = inspect.isfunction(vars(kind)[name]) or isinstance(vars(kind)[name], classmethod)
            yield f"- `.{call(name, member) if is_call else name}`: {' '.join(opening.split())}"
            yield from (f"  {line}" for line in bullets(sections, seen))


def reference():
    blocks, seen = [INTRODUCTION.strip()], set()
    for title, packages in SECTIONS.items():
        blocks.append(f"## {title}")
        things = {
            name: getattr(tsselect, name)
            for package in packages
            for name in tsselect.__all__
            if getattr(tsselect, name).__module__.split(".")[1] == package
        }
        for name, thing in things.items():
            opening, sections = parts(thing)
            signature = [f"```python\n{call(name, thing)}\n```"] if "Parameters" in sections else []
            lines = [*bullets(sections, seen), *(members(thing, seen) if inspect.isclass(thing) else ())]
            blocks += filter(None, [f"### {name}", *signature, opening, "\n".join(lines)])
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    (Path(__file__).parent.parent / "docs" / "reference.md").write_text(reference(), encoding="utf-8")
