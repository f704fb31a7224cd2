"""`mles demo`."""

import os
import shutil
import tempfile
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lucene_mles.cli.classify import show_answer, show_explanation
from lucene_mles.cli.terminal import say, show
from lucene_mles.errors import InputError

SAMPLE = Path(__file__).parents[1] / "demo"
TEXTS = (
    "Dry weather has cut the wheat harvest, and farmers expect higher grain prices.",
    "A tanker carrying crude oil ran aground outside the port.",
    "central bank raises rates",
    "A gentle introduction to knitting socks.",
)
MISLEADING = "Olive oil prices climbed as producers reported lower output."


def demo(
    model: Annotated[
        Path | None, Argument(metavar="[MODEL]", help="Keep the model in this directory.")
    ] = None,
    files: Annotated[
        Path | None, Option(metavar="DIR", help="Only copy the sample corpus and rules there.")
    ] = None,
) -> None:
    """Train on a small sample corpus, and show categories and a rule at work."""
    if files:
        _copy_samples(files)
        return
    from lucene_mles.categorizer import Categorizer

    say("Training. The first run also compiles the kernels, which can take a minute.")
    with (
        tempfile.TemporaryDirectory() as scratch,
        Categorizer.train(model or Path(scratch) / "demo", SAMPLE / "news.tsv") as trained,
    ):
        about = trained.info()
        show(f"Trained {about.categories} categories on {about.examples} short news items.")
        for text in TEXTS:
            show(f"\n> {text}")
            show_answer(None, trained.classify(text), [])
        show(f"\nThis one is misleading, and the model can say why:\n\n> {MISLEADING}")
        show_explanation(trained.explain(MISLEADING, "energy")[0])
        rules = SAMPLE / "rules.toml"
        show("\nThese rules take effect at once, with no retraining:\n")
        show(f"{rules.read_text('utf-8')}\n> {MISLEADING}")
        trained.set_rules(rules)
        for category in trained.rules.rules:
            show_explanation(trained.explain(MISLEADING, category)[0])
    show("\nNext: `mles train MODEL CORPUS` on your own documents.")


def _copy_samples(folder: Path) -> None:
    samples = sorted(SAMPLE.iterdir())
    for file in samples:
        if os.path.lexists(folder / file.name):
            raise InputError(f"{folder / file.name} exists already. Choose another directory.")
    folder.mkdir(parents=True, exist_ok=True)
    for file in samples:
        shutil.copyfile(file, folder / file.name)
    say(f"Wrote {', '.join(file.name for file in samples)} to {folder}.")
