"""Draw the README's chart from the last results of `accuracy` and `speed`.

python -m benchmarks.chart
"""

import json
from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.harness import RESULTS

OURS, PEER = "#0f766e", "#a8b0b3"
PEERS = "fastText", "scikit-learn", "napkinXC", "Annif"


def draw(file: Path) -> None:
    accuracy, speed = (
        json.loads((RESULTS / f"{part}.json").read_text()) for part in ("accuracy", "speed")
    )
    panels = {
        "Reuters, break-even point": (accuracy, "reuters, {}: pooled BEP", "blend", "{:.3f}"),
        "Wikispeedia, break-even point": (
            accuracy,
            "wikispeedia, {}: pooled BEP",
            "blend",
            "{:.3f}",
        ),
        "Debtags, break-even point": (accuracy, "debtags, {}: pooled BEP", "blend", "{:.3f}"),
        "Reuters, documents/s": (
            speed,
            "reuters batch, {}: documents/s",
            "one thread",
            "{:,.0f}",
        ),
    }
    figure = Figure(figsize=(11, 2.3), layout="constrained")
    names = ["lucene-mles", *PEERS]
    for axes, (title, (results, key, ours, form)) in zip(
        figure.subplots(1, 4, sharey=True), panels.items(), strict=True
    ):
        values = [
            results.get(key.format(name)) or results.get(key.format(f"tuned {name}"), 0)
            for name in (ours, *PEERS)
        ]
        bars = axes.barh(names, values, color=[OURS, *[PEER] * len(PEERS)])
        axes.bar_label(
            bars, [form.format(value) if value else "not timed" for value in values], padding=3
        )
        axes.set(xlim=(0, 1.3 * max(values)), xticks=[])
        axes.set_title(title, loc="left", fontsize=11)
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
    axes.invert_yaxis()
    figure.savefig(file, dpi=110)


if __name__ == "__main__":
    draw(Path(__file__).parents[1] / "docs" / "benchmarks.png")
