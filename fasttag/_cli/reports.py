"""Print the scores of `fasttag evaluate` as tables."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from fasttag._cli.tables import print_table

_MAX_TAGS = 60
_ACCURACIES = ("accuracy", "unknown_accuracy", "sentence_accuracy")
_MATCHES = ("precision", "recall", "f1")


def print_report(report: Mapping[str, Any]) -> None:
    if "suspects" in report:
        _print_mistakes("The gold tags that are most surely contradicted", report["suspects"])
    elif "comparison" in report:
        _print_comparison(report)
    elif "systems" in report:
        for system in report["systems"]:
            _print_raw_scores(system)
    elif "words" in report:
        _print_raw_scores(report)
    elif "errors" in report:
        _print_mistakes(f"Errors, with {_percent(report['accuracy'])}% right", report["errors"])
    else:
        _print_scores(report)


def _print_comparison(report: Mapping[str, Any]) -> None:
    rows = []
    for layer, result in report["comparison"].items():
        shares = [*result["scores"], result["difference"], *result["interval"]]
        rows.append([layer, result["measure"], *map(_percent, shares)])
    title = "Scores (%), with the difference's 95% interval by the paired bootstrap"
    names = [system["name"] for system in report["systems"]]
    print_table(title, ["Layer", "Measure", *names, "Difference", "From", "To"], rows, n_names=2)
    for system in report["systems"]:
        if "errors" in system:
            _print_mistakes(f"Errors of {system['name']}", system["errors"])


def _print_mistakes(title: str, mistakes: Sequence[Mapping[str, Any]]) -> None:
    has_confidences = any(mistake["confidence"] is not None for mistake in mistakes)
    rows = []
    for mistake in mistakes:
        cells = [mistake[key] for key in ("layer", "gold", "predicted")]
        if has_confidences:
            cells.append(_percent(mistake["confidence"]))
        context = "{before} [{word}] {after}".format_map(mistake).strip()
        rows.append([str(mistake["sentence"] + 1), *cells, context])
    headings = ["Sentence", "Layer", "Gold", "Predicted", *(["Sure"] if has_confidences else [])]
    print_table(title, [*headings, "Context"], rows, n_names=6)


def _print_scores(report: Mapping[str, Any]) -> None:
    layers = report["layers"]
    shown = {**layers, "all layers": report} if len(layers) > 1 else layers
    print_table(
        f"Accuracy (%) on {report['sentences']:,} sentences, {report['tokens']:,} tokens, "
        f"{report['unknown_tokens']:,} of them unknown",
        ["Layer", "Tokens", "Unknown words", "Sentences"],
        ([name, *(_percent(scores[key]) for key in _ACCURACIES)] for name, scores in shown.items()),
    )
    for name, scores in layers.items():
        if spans := scores.get("spans"):
            _print_matches(f"{name}: spans", "Type", {"all types": spans, **spans["by_type"]})
        if features := scores.get("by_feature"):
            _print_matches(f"{name}: by feature", "Feature", features, ("accuracy", *_MATCHES))
        if n_tags := len(scores.get("by_tag", ())):
            part = f" (the commonest {_MAX_TAGS} of {n_tags})" if n_tags > _MAX_TAGS else ""
            by_tag = dict(list(scores["by_tag"].items())[:_MAX_TAGS])
            _print_matches(f"{name}: by tag{part}", "Tag", by_tag)
        if scores["confusions"]:
            rows = [[c["gold"], c["predicted"], f"{c['count']:,}"] for c in scores["confusions"]]
            title = f"{name}: the commonest confusions"
            print_table(title, ["Gold", "Predicted", "Count"], rows, n_names=2)


def _print_raw_scores(report: Mapping[str, Any]) -> None:
    units = {unit: report[unit] for unit in ("tokens", "sentences", "words")}
    title = f"{report['name']}, from raw text (%)" if "name" in report else "From raw text (%)"
    _print_matches(title, "Measure", {**units, **report["layers"]})


def _print_matches(
    title: str, heading: str, matches: Mapping[str, Any], keys: Sequence[str] = _MATCHES
) -> None:
    rows = (
        [name, *(_percent(scores[key]) for key in keys), f"{scores['support']:,}"]
        for name, scores in matches.items()
    )
    print_table(title, [heading, *map(str.capitalize, keys), "Gold"], rows)


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.2f}"
