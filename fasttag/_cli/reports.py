"""Print the scores of `fasttag evaluate` as tables."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from fasttag._cli.tables import print_table

_MOST_TAGS = 60
_ACCURACIES = ("accuracy", "unknown_accuracy", "sentence_accuracy")
_MATCHES = ("precision", "recall", "f1")


def print_report(report: Mapping[str, Any]) -> None:
    if "suspects" in report:
        _print_mistakes("The gold tags that are most surely contradicted", report["suspects"])
    elif "comparison" in report:
        _print_comparison(report)
    elif "systems" in report:
        for own in report["systems"]:
            _print_raw_scores(own)
    elif "words" in report:
        _print_raw_scores(report)
    elif "errors" in report:
        _print_mistakes(f"Errors, with {_percent(report['accuracy'])}% right", report["errors"])
    else:
        _print_scores(report)


def _print_comparison(report: Mapping[str, Any]) -> None:
    print_table(
        "Scores (%), with the difference's 95% interval by the paired bootstrap",
        [
            "Layer",
            "Measure",
            *(own["name"] for own in report["systems"]),
            "Difference",
            "From",
            "To",
        ],
        (
            [
                name,
                own["measure"],
                *map(_percent, [*own["scores"], own["difference"], *own["interval"]]),
            ]
            for name, own in report["comparison"].items()
        ),
        n_names=2,
    )
    for own in report["systems"]:
        if "errors" in own:
            _print_mistakes(f"Errors of {own['name']}", own["errors"])


def _print_mistakes(title: str, mistakes: Sequence[Mapping[str, Any]]) -> None:
    is_rated = any(own["confidence"] is not None for own in mistakes)
    print_table(
        title,
        ["Sentence", "Layer", "Gold", "Predicted", *(["Sure"] if is_rated else []), "Context"],
        (
            [
                str(own["sentence"] + 1),
                *(own[key] for key in ("layer", "gold", "predicted")),
                *([_percent(own["confidence"])] if is_rated else []),
                f"{own['before']} [{own['word']}] {own['after']}".strip(),
            ]
            for own in mistakes
        ),
        n_names=6,
    )


def _print_scores(report: Mapping[str, Any]) -> None:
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
        if features := scores.get("by_feature"):
            _print_matches(f"{name}: by feature", "Feature", features, ("accuracy", *_MATCHES))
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


def _print_raw_scores(report: Mapping[str, Any]) -> None:
    units = {unit: report[unit] for unit in ("tokens", "sentences", "words")}
    title = f"{report['name']}, from raw text (%)" if "name" in report else "From raw text (%)"
    _print_matches(title, "Measure", {**units, **report["layers"]})


def _print_matches(
    title: str, heading: str, matches: Mapping[str, Any], keys: Sequence[str] = _MATCHES
) -> None:
    print_table(
        title,
        [heading, *map(str.capitalize, keys), "Gold"],
        (
            [name, *(_percent(scores[key]) for key in keys), f"{scores['support']:,}"]
            for name, scores in matches.items()
        ),
    )


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.2f}"
