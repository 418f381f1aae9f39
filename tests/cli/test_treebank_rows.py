"""The compiled reader of CoNLL-U, against the careful one."""

import io
import random

import numpy as np

from fasttag._cli.treebank_rows import plain_rows
from fasttag._formats.conllu import blocks_of
from fasttag._text.batch import TokenBatch

EDITS = ["", "\t", "\n", "\r", "\r\n", " ", "#", "0", "2", "-", ".", "é", "\ufeff", "\n\n"]


def test_what_it_takes_it_reads_and_retags_alike(data):
    clean = (
        "\n\n".join((data / "dev.conllu").read_text(encoding="utf-8").split("\n\n")[:3]) + "\n\n"
    )
    assert plain_rows(clean.replace("\n", "\r\n"))
    rng, n_taken = random.Random(0), 0
    for _ in range(3000):
        place = rng.randrange(len(clean))
        text = clean[:place] + rng.choice(EDITS) + clean[place + rng.randrange(3) :]
        if (rows := plain_rows(text)) is None:
            continue
        n_taken += 1
        blocks = list(blocks_of("f", enumerate(io.StringIO(text, newline="")), None))
        assert rows.words.to_lists() == [b.sentence.words for b in blocks if b.word_lines]
        assert rows.n_lines == sum(len(block.lines) for block in blocks)
        ids = np.zeros(rows.words.n_tokens, np.int32)
        changed = rows.retagged([(2, ids, TokenBatch([["é"]])), (5, ids, TokenBatch([["A=b"]]))])
        tags = {"lemma": ["é"] * 20, "feats": ["A=b"] * 20}
        assert changed.decode() == "".join(block.retagged(tags) for block in blocks)
    assert 500 < n_taken < 2500


def test_a_fault_far_into_a_file_has_its_line(fail, data, tmp_path):
    text = (data / "train.conllu").read_text(encoding="utf-8") * 30
    (tmp_path / "a.conllu").write_text(text + "1\tshort\n", encoding="utf-8")
    assert f"line {text.count(chr(10)) + 1}:" in fail("tag", tmp_path / "a.conllu")
