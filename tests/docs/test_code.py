"""The manual's code runs."""

import re
import shlex
import subprocess
import sys
import types
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(?ms)^(?:(<!-- not run -->\s*)?```python|(<!-- run -->\s*)```sh)\n(.*?)^```")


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
    blocks = list(BLOCK.finditer(text))
    n_expected = text.count("```python") + text.count("<!-- run -->")
    assert len(blocks) == n_expected, "a block is indented, or is not closed"
    n_left_out = 0
    for block in blocks:
        is_skipped, is_shell, code = block.groups()
        if is_shell:
            for line in code.splitlines():
                subprocess.run([sys.executable, "-m", *shlex.split(line)], check=True)
            continue
        padding = "\n" * text.count("\n", 0, block.start(3))  # so that errors give the page's line
        compiled = compile(padding + code, page, "exec")
        if "en_core_web_sm" in code and not is_skipped and not find_spec("en_core_web_sm"):
            n_left_out += 1
        elif not is_skipped:
            exec(compiled, vars(module))
    if n_left_out:
        pytest.skip(f"{n_left_out} of the page's blocks need spaCy's en_core_web_sm; the rest ran")
