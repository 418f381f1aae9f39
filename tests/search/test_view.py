import html
import json
import re
import shutil
import subprocess

import pytest

import fasttag

HOSTILE = "<script>alert(1)</script> <img src=x onerror=alert(1)> &amp; \x1b[2J"
TEXT = "Ada Lovelace met the old king in London."
# The page forbids scripts, so this outer one measures it.
PROBE = """<iframe width=500 srcdoc="{page}"></iframe><script>onload = () => {{
const page = frames[0].document, all = name => [...page.querySelectorAll(name)];
const box = x => x.getBoundingClientRect();
document.body.textContent = JSON.stringify({{
  elements: [...new Set(all("body *").map(x => x.localName))],
  words: all("bdi").map(x => x.textContent),
  headings: all("h2").map(x => x.textContent),
  labels: all("i.first").map(x => x.textContent),
  tagsAreBelow: all("bdi").every(x => box(x.nextSibling).top >= box(x).bottom - 1),
  fits: page.documentElement.scrollWidth <= 500,
}})}}</script>"""


def test_a_doc_and_a_sentence_show_themselves():
    doc = fasttag.tag_text(f"{TEXT} {HOSTILE}")
    for shown in (doc._repr_html_(), doc[0]._repr_html_()):
        assert all(f">{x}<" in shown for x in ("Lovelace", "PROPN", "NP", "PER", "LOC"))
        assert not re.search("<script|<img|\x1b", shown)
    assert "1,000 more tokens" in fasttag.tag_text("Dogs bark. " * 1000)._repr_html_()
    assert 'dir="rtl"' in fasttag.tag_text("שלום עולם")._repr_html_()
    assert "<p" not in fasttag.tag_text("")._repr_html_()


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_the_page_in_a_browser(tmp_path, monkeypatch):
    monkeypatch.delenv("LD_PRELOAD", raising=False)  # Chromium cannot run under a sanitizer
    texts, page, probe = (tmp_path / name for name in ("in.jsonl", "page.html", "probe.html"))
    rows = [{"id": "<b>1</b>", "text": TEXT}, {"id": 2, "text": f"{HOSTILE} {'x' * 300}"}]
    texts.write_text("\n".join(map(json.dumps, rows)))
    fasttag.tag_file(texts, page, text_column="text", id_column="id")
    probe.write_text(PROBE.format(page=html.escape(page.read_text("utf-8"))), "utf-8")
    flags = ["--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"]
    command = ["chromium", *flags, f"--user-data-dir={tmp_path}/profile", probe.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    seen = json.loads(html.unescape(re.search("<body>(.*)</body>", dom, re.S)[1]))

    assert set(seen["elements"]) == {"h2", "p", "span", "bdi", "small", "i"}
    words = [token.text for row in rows for token in fasttag.tag_text(row["text"]).tokens]
    assert seen["words"] == [word.replace("\x1b", "\ufffd") for word in words]
    assert seen["headings"] == ["<b>1</b>", "2"]
    assert seen["labels"][:5] == ["NP", "PER", "NP", "NP", "LOC"]
    assert seen["tagsAreBelow"] and seen["fits"]
