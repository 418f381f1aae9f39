"""The manual's scripts as they stood before the move, on the libraries' own models."""

import re
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs/integrations.md").read_text(encoding="utf-8")


def run_before(heading):
    before, _, rest = re.findall(r"(?s)```python\n(.*?)```", PAGE.partition(f"## {heading}")[2])[:3]
    names = {}
    exec(before + rest, names)
    return names


def test_the_nltk_script():
    pytest.importorskip("nltk")
    try:
        names = run_before("NLTK")
    except LookupError as error:
        if "nltk.download" not in str(error):
            raise
        pytest.skip("NLTK's Punkt, tagger and WordNet are not downloaded")
    assert names["pos_tag"].__module__ == "nltk.tag"


def test_the_spacy_script(tmp_path, monkeypatch):
    pytest.importorskip("en_core_web_sm")
    monkeypatch.chdir(tmp_path)
    assert run_before("spaCy")["nlp"].meta["name"] == "core_web_sm"
