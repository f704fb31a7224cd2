"""`mles train` and `mles refit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from lucene_mles.cli.parameters import (
    LinkDirection,
    LinkModelToFit,
    LinksFile,
    Model,
    Reading,
    open_model,
    with_reading,
)
from lucene_mles.cli.terminal import counted, progress_shown, say
from lucene_mles.errors import InputError

if TYPE_CHECKING:
    from lucene_mles.categorizer import Categorizer
    from lucene_mles.links.graph import Links


@with_reading
def train(
    reading: Reading,
    model: Model,
    corpora: Annotated[
        list[str] | None,
        Argument(metavar="[CORPUS]...", help="Files, folders, or - for standard input."),
    ] = None,
    language: Annotated[
        str | None, Option(metavar="CODE", help="Such as de or ja.  [default: en]")
    ] = None,
    config: Annotated[str, Option(metavar="NAME|FILE", help="An index configuration.")] = "default",
    rules: Annotated[str | None, Option(metavar="NAME|FILE", help="Rules to start with.")] = None,
    vocab: Annotated[Path | None, Option(metavar="FILE", help="SKOS, TSV or Annif's CSV.")] = None,
    links_file: LinksFile = None,
    link_model: LinkModelToFit = None,
    link_direction: LinkDirection = "in",
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace the model that is there.")
    ] = False,
) -> None:
    """Train a model on labelled documents, a vocabulary, or both."""
    from lucene_mles.analysis.config import load_config
    from lucene_mles.categorizer import Categorizer
    from lucene_mles.readers.vocabularies import read_vocabulary

    if not corpora and not vocab:
        raise InputError("Give a corpus to train on, or a vocabulary with --vocab.")
    settings, links = load_config(config, language), reading.links(links_file)
    with progress_shown() as progress:
        trained = Categorizer.train(
            model,
            reading.corpus(corpora or [], need_labels=True),
            config=settings,
            rules=rules,
            vocab=read_vocabulary(vocab, settings.language, reading.encoding) if vocab else None,
            links=links,
            link_model=link_model,
            link_direction=link_direction,
            overwrite=overwrite,
            progress=progress,
        )
    with trained:
        _summarise(trained, links)


@with_reading
def refit(
    reading: Reading,
    model: Model,
    links_file: LinksFile = None,
    link_model: LinkModelToFit = None,
    link_direction: LinkDirection = "in",
) -> None:
    """Train afresh on the model's own examples, rules and vocabulary."""
    links = reading.links(links_file)
    with open_model(model) as opened:
        with progress_shown() as progress:
            opened.refit(
                links=links, link_model=link_model, link_direction=link_direction, progress=progress
            )
        _summarise(opened, links)


def _summarise(model: "Categorizer", links: "Links | None") -> None:
    info = model.info()
    if links is not None:
        say(f"{links.origin}: {links.count(model.snapshot.examples.slots)}.")
    if gain := info.link_models.get("blend+neighbours"):
        figures = f"micro-F1 {gain.text_f1:.3f} without links, {gain.linked_f1:.3f} with"
        verdict = (
            "Links help"
            if gain.used
            else "Links show no sure gain, so blend will use the text alone"
        )
        say(f"{verdict} (cross-validated {figures}).")
    say(
        f"{model.path}: {counted(info.categories, 'category', 'categories')} "
        f"from {counted(info.examples, 'example')}."
    )
