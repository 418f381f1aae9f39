"""Print the scores of `fasttag evaluate` as tables."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from fasttag._cli.tables import print_table

_MOST_TAGS = 60
_ACCURACIES = ("accuracy", "unknown_accuracy", "sentence_accuracy")
_MATCHES = ("precision", "recall", "f1")


def print_report(report: Mapping[str, Any]) -> None:
    layers = report["layers"]
    rows = {**layers, "all layers": report} if len(layers) > 1 else layers
    print_table(
        f"Accuracy (%) on {report['sentences']:,} sentences, {report['tokens']:,} tokens, "
        f"{report['unknown_tokens']:,} of them unknown",
        ["Layer", "Tokens", "Unknown words", "Sentences"],
        ([name, *(_percent(scores[key]) for key in _ACCURACIES)] for name, scores in rows.items()),
    )
    for name, scores in layers.items():
        if spans := scores.get("spans"):
            _print_matches(f"{name}: spans", "Type", {"all types": spans, **spans["by_type"]})
        if n_tags := len(scores.get("by_tag", ())):
            part = f" (the commonest {_MOST_TAGS} of {n_tags})" if n_tags > _MOST_TAGS else ""
            by_tag = dict(list(scores["by_tag"].items())[:_MOST_TAGS])
            _print_matches(f"{name}: by tag{part}", "Tag", by_tag)
        if scores["confusions"]:
            print_table(
                f"{name}: the commonest confusions",
                ["Gold", "Predicted", "Count"],
                ([c["gold"], c["predicted"], f"{c['count']:,}"] for c in scores["confusions"]),
                n_names=2,
            )


def print_raw_report(report: Mapping[str, Any]) -> None:
    units = {unit: report[unit] for unit in ("tokens", "sentences", "words")}
    _print_matches("From raw text (%)", "Measure", {**units, **report["layers"]})


def _print_matches(title: str, heading: str, matches: Mapping[str, Any]) -> None:
    print_table(
        title,
        [heading, "Precision", "Recall", "F1", "Gold"],
        (
            [name, *(_percent(scores[key]) for key in _MATCHES), f"{scores['support']:,}"]
            for name, scores in matches.items()
        ),
    )


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.2f}"
