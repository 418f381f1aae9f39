"""Fine-tune a transformer on a treebank, and have it label text for a linear model to learn from.

python training/teacher.py train TRAIN.conllu --dev DEV.conllu -o teacher
python training/teacher.py label teacher TEXT... -o labelled
python training/teacher.py evaluate teacher TEST.conllu
"""

from __future__ import annotations

import argparse
import json
import random
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import torch
from transformers import AutoModelForTokenClassification, AutoTokenizer
from transformers import get_linear_schedule_with_warmup as linear_schedule

import fasttag

LAYERS = ("upos", "xpos")
# Longer sentences are cut into runs of this many words, so that they fit the model's 512 pieces.
MAX_WORDS = 100
MAX_WORD_LENGTH = 30

Sentences = list[list[str]]


class Teacher:
    """A token classifier over joint labels, read at each word's last piece."""

    def __init__(self, source: str, **config: object) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(source, add_prefix_space=True)
        self.model = AutoModelForTokenClassification.from_pretrained(source, **config)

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
        return self.model(**encoded).logits[rows, columns].float()

    def label(self, sentences: Sentences) -> Iterator[list[tuple[list[str], float]]]:
        """For each sentence, each word's tags and their probability."""
        self.model.eval().to(torch.bfloat16)
        runs = cut(sentences)
        results: list[list[tuple[list[str], float]]] = [[] for _ in runs]
        with torch.inference_mode():
            for batch in self.batches(runs, 2048):
                best = self.word_logits([runs[i] for i in batch]).softmax(-1).max(-1)
                words = zip(best.indices.tolist(), best.values.tolist(), strict=True)
                for i in batch:
                    for _, (label, probability) in zip(runs[i], words, strict=False):
                        results[i].append((self.model.config.id2label[label].split(), probability))
        flat = (word for run in results for word in run)
        for sentence in sentences:
            yield [next(flat) for _ in sentence]

    def _encode(self, runs: Sentences, **options: object):
        words = [[word[:MAX_WORD_LENGTH] for word in run] for run in runs]
        return self.tokenizer(words, is_split_into_words=True, truncation=True, **options)


def cut(sentences: list[list]) -> list[list]:
    return [s[i : i + MAX_WORDS] for s in sentences for i in range(0, len(s), MAX_WORDS)]


def train(args: argparse.Namespace) -> None:
    random.seed(0)
    torch.manual_seed(0)
    corpus = fasttag.read_corpus(args.treebank, layers=LAYERS)
    runs = cut(corpus.tokens)
    gold = [[" ".join(label) for label in run] for run in cut(corpus.labels)]
    ids = {name: i for i, name in enumerate(sorted({name for run in gold for name in run}))}
    teacher = Teacher(
        args.base,
        num_hidden_layers=args.depth,
        label2id=ids,
        id2label=dict(enumerate(ids)),
    )
    teacher.model.base_model.embeddings.requires_grad_(False)
    trained = [p for p in teacher.model.parameters() if p.requires_grad]
    optimizer = torch.optim.AdamW(trained, lr=7e-5, fused=True)
    n_steps = args.epochs * len(teacher.batches(runs, 768))
    schedule = linear_schedule(optimizer, n_steps // 20, n_steps)
    teacher.model.train()
    for epoch in range(args.epochs):
        batches = teacher.batches(runs, 768)
        random.shuffle(batches)
        for step, batch in enumerate(batches):
            with torch.autocast("cpu", torch.bfloat16):
                logits = teacher.word_logits([runs[i] for i in batch])
            target = torch.tensor([ids[name] for i in batch for name in gold[i]])
            loss = torch.nn.functional.cross_entropy(logits, target)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(trained, 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
            if step % 50 == 0:
                progress = f"epoch {epoch + 1}, batch {step} of {len(batches)}"
                print(f"{progress}: loss {loss.item():.3f}", file=sys.stderr)
    teacher.model.save_pretrained(args.output)
    teacher.tokenizer.save_pretrained(args.output)
    if args.dev:
        report(teacher, args.dev)


def label(args: argparse.Namespace) -> None:
    teacher = Teacher(args.teacher)
    args.output.mkdir(parents=True, exist_ok=True)
    for path in args.texts:
        text = path.read_text(encoding="utf-8-sig")
        if args.raw:
            sentences = [[token.text for token in s] for s in fasttag.tag_text(text)]
        else:
            sentences = [line.split() for line in text.split("\n") if line.strip()]
        with open(args.output / f"{path.name}.conllu", "w", encoding="utf-8") as output:
            for words, labels in zip(sentences, teacher.label(sentences), strict=True):
                for i, (word, ((upos, xpos), p)) in enumerate(zip(words, labels, strict=True), 1):
                    row = (i, word, "_", upos, xpos, *"____", f"Confidence={p:.2f}")
                    print(*row, sep="\t", file=output)
                print(file=output)


def report(teacher: Teacher, path: Path) -> None:
    corpus = fasttag.read_corpus(path, layers=LAYERS)
    start = time.perf_counter()
    predicted = [tags for sentence in teacher.label(corpus.tokens) for tags, _ in sentence]
    figures = {"tokens_per_second": len(predicted) / (time.perf_counter() - start)}
    gold = [label for sentence in corpus.labels for label in sentence]
    for i, layer in enumerate(LAYERS):
        n_right = sum(p[i] == g[i] for p, g in zip(predicted, gold, strict=True))
        figures[layer] = n_right / len(gold)
    print(json.dumps(figures))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    commands = parser.add_subparsers(required=True)

    command = commands.add_parser("train", help="fine-tune on a CoNLL-U file")
    command.add_argument("treebank", type=Path)
    command.add_argument("--dev", type=Path)
    command.add_argument("--base", default="FacebookAI/roberta-base")
    command.add_argument("--depth", type=int, default=8, help="encoder layers to keep")
    command.add_argument("--epochs", type=int, default=3)
    command.add_argument("-o", "--output", type=Path, required=True)
    command.set_defaults(run=train)

    command = commands.add_parser("label", help="label text files into CoNLL-U")
    command.add_argument("teacher")
    command.add_argument("texts", type=Path, nargs="+", help="tokens, one sentence a line")
    command.add_argument("--raw", action="store_true", help="the files are raw English text")
    command.add_argument("-o", "--output", type=Path, required=True, help="a folder")
    command.set_defaults(run=label)

    command = commands.add_parser("evaluate", help="print accuracy and speed on a CoNLL-U file")
    command.add_argument("teacher")
    command.add_argument("gold", type=Path)
    command.set_defaults(run=lambda args: report(Teacher(args.teacher), args.gold))

    args = parser.parse_args()
    args.run(args)


if __name__ == "__main__":
    main()
