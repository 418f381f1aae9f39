"""Fine-tune a transformer on a treebank, and have it label text for a linear model to learn from.

python recipes/teacher.py train TRAIN.conllu --dev DEV.conllu -o teacher
python recipes/teacher.py label teacher TEXT... -o labelled
python recipes/teacher.py evaluate teacher TEST.conllu
"""

from __future__ import annotations

import argparse
import json
import random
import subprocess
import sys
import time
from itertools import chain, islice
from pathlib import Path
from typing import Any

import torch
from torch.ao.quantization import per_channel_dynamic_qconfig, quantize_dynamic
from transformers import AutoModelForTokenClassification, AutoTokenizer
from transformers import get_linear_schedule_with_warmup as linear_schedule

import fasttag

COLUMNS = {"upos": 3, "xpos": 4, "feats": 5}
# Longer sentences are cut into runs of this many words, so that they fit the model's 512 pieces.
MAX_WORDS = 100
MAX_WORD_LENGTH = 30
TRAINING_PIECES = 768
BASE, DEPTH, N_EPOCHS = "FacebookAI/roberta-base", 8, 3
# Where the processor has 16-bit products, they are several times as fast. Elsewhere, slower.
HAS_BFLOAT16 = torch.cpu.get_capabilities().get("avx512_bf16", False)

Sentences = list[list[str]]
Labels = list[list[list[str]]]
"""For each word of each sentence, the labels that count as right."""
Rows = list[list[str]]
"""The columns of each line of a CoNLL-U sentence."""


class Teacher:
    """A token classifier over joint labels, read at each word's last piece."""

    def __init__(self, source: str, **config: object) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(source, add_prefix_space=True)
        self.model = AutoModelForTokenClassification.from_pretrained(source, **config)

    @classmethod
    def load(cls, folder: Path | str) -> Teacher:
        """A trained teacher, in 16 bits where they are fast, or else in 8, which err more."""
        teacher = cls(str(folder))
        if HAS_BFLOAT16:
            teacher.model = teacher.model.eval().to(torch.bfloat16)
            return teacher
        modules = teacher.model.base_model.named_modules(prefix=teacher.model.base_model_prefix)
        linear = [name for name, module in modules if isinstance(module, torch.nn.Linear)]
        layers = dict.fromkeys(linear, per_channel_dynamic_qconfig)
        teacher.model = quantize_dynamic(teacher.model.eval(), layers)
        return teacher

    @property
    def layers(self) -> tuple[str, ...]:
        return tuple(self.model.config.tag_layers)

    def batches(self, runs: Sentences, n_pieces: int) -> list[list[int]]:
        """Group runs of like length, to spend little on padding."""
        lengths = [len(pieces) for pieces in self._encode(runs)["input_ids"]]
        batches: list[list[int]] = [[]]
        for index in sorted(range(len(runs)), key=lambda i: (lengths[i], random.random())):
            if batches[-1] and (len(batches[-1]) + 1) * lengths[index] > n_pieces:
                batches.append([])
            batches[-1].append(index)
        return batches

    def word_logits(self, runs: Sentences) -> torch.Tensor:
        """One row for each word of the runs, in order."""
        encoded = self._encode(runs, padding=True, return_tensors="pt")
        rows, columns = [], []
        for row, run in enumerate(runs):
            last_piece = {word: piece for piece, word in enumerate(encoded.word_ids(row))}
            rows += [row] * len(run)
            columns += [last_piece.get(word, 0) for word in range(len(run))]
        return self.model(**encoded).logits[rows, columns]

    def label(self, sentences: Sentences) -> list[list[str]]:
        """The tags of each word of the sentences, in order."""
        runs = cut(sentences)
        best: list[list[int]] = [[] for _ in runs]
        with torch.inference_mode():
            for batch in self.batches(runs, 2048):
                labels = iter(self.word_logits([runs[i] for i in batch]).argmax(-1).tolist())
                for i in batch:
                    best[i] = list(islice(labels, len(runs[i])))
        return [self.model.config.id2label[label].split() for label in chain(*best)]

    def _encode(self, runs: Sentences, **options: object):
        words = [[word[:MAX_WORD_LENGTH] for word in run] for run in runs]
        return self.tokenizer(words, is_split_into_words=True, truncation=True, **options)


def cut(sentences: list[list]) -> list[list]:
    return [s[i : i + MAX_WORDS] for s in sentences for i in range(0, len(s), MAX_WORDS)]


def read_labels(treebank: Path, layers: tuple[str, ...]) -> tuple[Sentences, Labels]:
    corpus = fasttag.read_corpus(treebank, layers=layers)
    return corpus.tokens, [[[" ".join(tags)] for tags in labels] for labels in corpus.labels]


def fine_tune(
    sentences: Sentences,
    labels: Labels,
    output: Path,
    layers: tuple[str, ...],
    base: str = BASE,
    depth: int = DEPTH,
    n_epochs: int = N_EPOCHS,
) -> None:
    """Train a teacher into the folder `output`. Run again, it goes on from its last epoch."""
    torch.manual_seed(0)
    runs, gold = cut(sentences), cut(labels)
    ids = {name: i for i, name in enumerate(sorted({*chain(*chain(*gold))}))}
    teacher = Teacher(base, num_hidden_layers=depth, label2id=ids, id2label=dict(enumerate(ids)))
    teacher.model.config.tag_layers = layers
    teacher.model.base_model.embeddings.requires_grad_(False)
    trained = [p for p in teacher.model.parameters() if p.requires_grad]
    optimizer = torch.optim.AdamW(trained, lr=7e-5, fused=True)
    n_steps = n_epochs * len(teacher.batches(runs, TRAINING_PIECES))
    schedule = linear_schedule(optimizer, n_steps // 20, n_steps)

    checkpoint = Checkpoint(output / "checkpoint.pt", teacher.model, optimizer, schedule)
    teacher.model.train()
    for epoch in range(checkpoint.restore(), n_epochs):
        random.seed(epoch)
        batches = teacher.batches(runs, TRAINING_PIECES)
        random.shuffle(batches)
        for step, batch in enumerate(batches):
            with torch.autocast("cpu", torch.bfloat16, enabled=HAS_BFLOAT16):
                logits = teacher.word_logits([runs[i] for i in batch]).float()
            is_wrong = torch.tensor([[x not in y for x in ids] for i in batch for y in gold[i]])
            loss = -logits.log_softmax(-1).masked_fill(is_wrong, -torch.inf).logsumexp(-1).mean()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(trained, 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
            if step % 50 == 0:
                progress = f"epoch {epoch + 1}, batch {step} of {len(batches)}"
                print(f"{progress}: loss {loss.item():.3f}", file=sys.stderr)
        checkpoint.save(epoch + 1)
    teacher.model.save_pretrained(output)
    teacher.tokenizer.save_pretrained(output)
    checkpoint.path.unlink()


class Checkpoint:
    """The state of training after its last whole epoch."""

    def __init__(self, path: Path, *parts: Any) -> None:
        self.path, self.parts = path, parts

    def save(self, n_epochs: int) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = self.path.with_suffix(".part")
        torch.save([n_epochs, *(part.state_dict() for part in self.parts)], unfinished)
        unfinished.replace(self.path)

    def restore(self) -> int:
        """Load the state, if there is one, and return how many epochs it has had."""
        if not self.path.exists():
            return 0
        n_epochs, *states = torch.load(self.path)
        for part, state in zip(self.parts, states, strict=True):
            part.load_state_dict(state)
        return n_epochs


def train(args: argparse.Namespace) -> None:
    layers = tuple(args.layers.split(","))
    options = args.base, args.depth, args.epochs
    fine_tune(*read_labels(args.treebank, layers), args.output, layers, *options)
    if args.dev:
        report(Teacher.load(args.output), args.dev)


def label(args: argparse.Namespace) -> None:
    teacher = Teacher.load(args.teacher)
    args.output.mkdir(parents=True, exist_ok=True)
    for path in args.texts:
        sentences = segmented(path, args.raw) if args.raw else tokenised(path)
        word_rows = [[row for row in rows if row[0].isdigit()] for rows in sentences]
        labels = teacher.label([[row[1] for row in rows] for rows in word_rows])
        for row, tags in zip(chain(*word_rows), labels, strict=True):
            for layer, tag in zip(teacher.layers, tags, strict=True):
                row[COLUMNS[layer]] = tag
        lines = ("\t".join(row) + "\n" for rows in sentences for row in [*rows, []])
        (args.output / f"{path.name}.conllu").write_text("".join(lines), encoding="utf-8")


def tokenised(path: Path) -> list[Rows]:
    sentences = filter(None, map(str.split, path.read_text(encoding="utf-8-sig").split("\n")))
    return [[[str(i), word, *"_" * 8] for i, word in enumerate(s, 1)] for s in sentences]


def segmented(path: Path, model: str) -> list[Rows]:
    """Through the command, whose rows keep the spacing and fused forms for a segmenter to learn."""
    command = [sys.executable, "-m", "fasttag", "tag", "-m", model, "--to", "conllu", str(path)]
    blocks = filter(None, subprocess.check_output(command, encoding="utf-8").split("\n\n"))
    return [[line.split("\t") for line in block.split("\n")] for block in blocks]


def report(teacher: Teacher, path: Path) -> None:
    corpus = fasttag.read_corpus(path, layers=teacher.layers)
    start = time.perf_counter()
    predicted = teacher.label(corpus.tokens)
    figures = {"tokens_per_second": len(predicted) / (time.perf_counter() - start)}
    gold = [label for sentence in corpus.labels for label in sentence]
    for i, layer in enumerate(teacher.layers):
        n_right = sum(p[i] == g[i] for p, g in zip(predicted, gold, strict=True))
        figures[layer] = n_right / len(gold)
    print(json.dumps(figures))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    commands = parser.add_subparsers(required=True)

    command = commands.add_parser("train", help="fine-tune on a CoNLL-U file")
    command.add_argument("treebank", type=Path)
    command.add_argument("--dev", type=Path)
    command.add_argument("--layers", default="upos,xpos", help="any of upos, xpos and feats")
    command.add_argument("--base", default=BASE)
    command.add_argument("--depth", type=int, default=DEPTH, help="encoder layers to keep")
    command.add_argument("--epochs", type=int, default=N_EPOCHS)
    command.add_argument("-o", "--output", type=Path, required=True)
    command.set_defaults(run=train)

    command = commands.add_parser("label", help="label text files into CoNLL-U")
    command.add_argument("teacher")
    command.add_argument("texts", type=Path, nargs="+", help="tokens, one sentence a line")
    command.add_argument("--raw", metavar="MODEL", help="cut raw text with this model, or en")
    command.add_argument("-o", "--output", type=Path, required=True, help="a folder")
    command.set_defaults(run=label)

    command = commands.add_parser("evaluate", help="print accuracy and speed on a CoNLL-U file")
    command.add_argument("teacher")
    command.add_argument("gold", type=Path)
    command.set_defaults(run=lambda args: report(Teacher.load(args.teacher), args.gold))

    args = parser.parse_args()
    args.run(args)


if __name__ == "__main__":
    main()
