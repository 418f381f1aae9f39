"""Extract informal web text for the teacher to label, from the review corpora in NLTK's data.

    python -m training.reviews NLTK_DATA/corpora -o reviews.txt

Bing Liu and colleagues collected them, and publish them under CC BY 4.0.
"""

from __future__ import annotations

import argparse
import html
import re
from collections.abc import Iterator
from pathlib import Path

# The corpora come with and without spaces around punctuation; the treebank splits as this does.
TOKEN = re.compile(
    r"\w+(?=n't\b)|n't\b|'(?:s|m|d|re|ve|ll)\b|\d[\d.,:]*\d\w*|\w+|[.!?]+|-+|\S", re.I
)


def review_sentences(corpora: Path) -> Iterator[str]:
    for path in sorted(corpora.glob("product_reviews_?/*.txt")):
        yield from (line.partition("##")[2] for line in _lines(path))
    for line in _lines(corpora / "comparative_sentences" / "labeledSentences.txt"):
        if not re.match(r"\s*(</?cs-|\*|\d_)", line):  # markup
            yield line


def _lines(path: Path) -> list[str]:
    return [] if path.stem.lower() == "readme" else path.read_text("latin-1").splitlines()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    args = parser.parse_args()
    lines = (" ".join(TOKEN.findall(html.unescape(s))) for s in review_sentences(args.corpora))
    distinct = dict.fromkeys(line for line in lines if line and line.isascii())
    args.output.write_text("\n".join(distinct) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
