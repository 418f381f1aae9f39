"""The manual's code runs."""

import re
import sys
import types
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PYTHON_BLOCK = re.compile(r"^(<!-- not run -->\s*)?```python\n(.*?)^```", re.MULTILINE | re.DOTALL)


def for_each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def read(page):
    return page.read_text(encoding="utf-8")


@for_each([page for page in PAGES if "```python" in read(page)])
def test_the_code_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module = types.ModuleType("manual")  # pickle and dataclasses look a module up by its name
    monkeypatch.setitem(sys.modules, module.__name__, module)
    text = read(page)
    blocks = list(PYTHON_BLOCK.finditer(text))
    assert len(blocks) == text.count("```python"), "a block is indented, or is not closed"
    for block in blocks:
        padding = "\n" * text.count("\n", 0, block.start(2))  # so that errors give the page's line
        code = compile(padding + block[2], page, "exec")
        if not block[1]:
            exec(code, vars(module))
