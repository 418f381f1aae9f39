"""Accuracy against speed, from the results of the suite `taggers`."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

OURS, PEERS = "#0b62c4", "#666666"
# These have a close neighbour, whose name would collide with theirs.
LEFT_OF_POINT = {"CRFsuite L-BFGS", "fasttag log-linear"}


def draw(result: dict[str, Any], path: Path) -> None:
    figure = Figure(figsize=(7.5, 4.2), dpi=130, layout="constrained")
    axes = figure.subplots()
    for name, accuracy, _, rate, *_ in result["tables"][0]["rows"]:
        if accuracy is None:
            continue
        colour = OURS if name.startswith("fasttag") else PEERS
        offset, side = (-8, "right") if name in LEFT_OF_POINT else (8, "left")
        axes.scatter(rate, accuracy, s=55, color=colour, zorder=3)
        place = {"xytext": (offset, 0), "textcoords": "offset points", "ha": side, "va": "center"}
        axes.annotate(name, (rate, accuracy), color=colour, **place)
    axes.set(
        title="English part-of-speech tagging, on one thread",
        xlabel="Tokens a second (log scale)",
        ylabel="UPOS accuracy on EWT test, %",
        xscale="log",
    )
    axes.margins(x=0.3, y=0.12)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    figure.savefig(path)
