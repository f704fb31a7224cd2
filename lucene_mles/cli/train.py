"""`mles train` and `mles refit`."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from lucene_mles.cli import history
from lucene_mles.cli.parameters import (
    Config,
    FirstRules,
    LabelReading,
    Language,
    LinkDirection,
    LinkModelToFit,
    LinksFile,
    Model,
    Overwrite,
    Reading,
    Vocab,
    open_model,
    with_reading,
)
from lucene_mles.cli.policy import Precision, SingleLabel
from lucene_mles.cli.summary import summarise
from lucene_mles.cli.terminal import progress_shown
from lucene_mles.core.options import NO_LABEL_MEANINGS
from lucene_mles.errors import InputError


@with_reading
def train(
    reading: LabelReading,
    model: Model,
    corpora: Annotated[
        list[str] | None,
        Argument(metavar="[CORPUS]...", help="Files, folders, or - for standard input."),
    ] = None,
    index: Annotated[
        Path | None, Option(metavar="DIR", help="A Lucene index whose documents to train on.")
    ] = None,
    labels: Annotated[
        str | None, Option(metavar="FILE", help="Ids and labels, if the index stores no labels.")
    ] = None,
    language: Language = None,
    config: Config = "default",
    rules: FirstRules = None,
    vocab: Vocab = None,
    links_file: LinksFile = None,
    link_model: LinkModelToFit = None,
    link_direction: LinkDirection = "in",
    encoder: Annotated[
        str | None,
        Option(metavar="NAME|DIR", help="A sentence encoder, such as Xenova/all-MiniLM-L6-v2."),
    ] = None,
    unlabelled: Annotated[
        list[str] | None, Option(metavar="FILE", help="Documents to learn from without labels.")
    ] = None,
    no_label: Annotated[
        str,
        Option(metavar="|".join(NO_LABEL_MEANINGS), help="What a document without a label is."),
    ] = "auto",
    sources: Annotated[
        Path | None, Option(metavar="DIR", help="Build the model that `mles export` wrote there.")
    ] = None,
    single_label: SingleLabel = False,
    precision: Precision = None,
    overwrite: Overwrite = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show how the input is understood, and write nothing.")
    ] = False,
) -> None:
    """Train a model on labelled documents from files or an index, a vocabulary, or both."""
    from lucene_mles.core.vocabulary import Vocabulary
    from lucene_mles.lucene.analysis.config import load_config
    from lucene_mles.readers.categories import Categories
    from lucene_mles.readers.vocabularies import read_vocabulary

    if sources:
        others = corpora, index, language, config != "default", rules, vocab, links_file, link_model
        if any(others) or encoder or unlabelled or dry_run or single_label or precision:
            raise InputError("--sources holds the examples and all settings. Make changes there.")
        history.train_from_sources(model, sources, overwrite)
        return
    if not corpora and not index and not vocab:
        raise InputError("Give a corpus to train on, an --index, or a vocabulary with --vocab.")
    if labels and not index:
        raise InputError("--labels gives the labels of an index's documents: add --index.")
    if index and index.resolve() == model.resolve():
        raise InputError(f"{model}: the model needs a directory of its own, apart from the index.")
    settings, links = load_config(config, language), reading.links(links_file)
    vocabulary = (
        read_vocabulary(vocab, settings.language, reading.encoding) if vocab else Vocabulary()
    )
    corpus = reading.corpus(corpora or [], need_labels=True)
    documents: Iterable[Any] = corpus
    if index:
        from lucene_mles.adapters.lucene import read_index

        stored = read_index(
            index,
            labels=labels,
            columns=reading.columns,
            encoding=reading.encoding,
            config=settings,
        )
        documents = Categories(vocabulary).applied(chain(stored, corpus), columns=corpus.columns)
    if dry_run:
        from lucene_mles.cli.dry_run import show_corpus, show_vocabulary

        if vocab:
            show_vocabulary(str(vocab), vocabulary, settings.language)
        if corpora or index:
            show_corpus(corpus, documents, vocabulary, settings.language)
        return
    from lucene_mles.categorizer import Categorizer

    with progress_shown() as progress:
        trained = Categorizer.train(
            model,
            documents,
            config=settings,
            rules=rules,
            vocab=vocabulary,
            links=links,
            link_model=link_model,
            link_direction=link_direction,
            encoder=encoder,
            unlabelled=reading.corpus(unlabelled, need_labels=False) if unlabelled else (),
            no_label=no_label,
            single_label=single_label,
            precision=precision,
            overwrite=overwrite,
            progress=progress,
        )
    with trained:
        summarise(trained, links)
    history.say_dropped(trained)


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
        summarise(opened, links)
