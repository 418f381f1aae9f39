"""The manual's spaCy script as it stood before the move. NLTK's would need its downloads."""

import re
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs/integrations.md").read_text(encoding="utf-8")


def test_the_spacy_script(tmp_path, monkeypatch):
    pytest.importorskip("en_core_web_sm")
    monkeypatch.chdir(tmp_path)
    before, _, rest = re.findall(r"(?s)```python\n(.*?)```", PAGE.partition("## spaCy")[2])[:3]
    names = {}
    exec(before + rest, names)
    assert names["nlp"].meta["name"] == "core_web_sm"
