"""`mles learn`, `mles unlearn`, `mles forget` and `mles vocab`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lucene_mles.cli.history import say_dropped, say_erased
from lucene_mles.cli.parameters import (
    Corpora,
    Encoding,
    LabelReading,
    Model,
    open_model,
    with_reading,
)
from lucene_mles.cli.summary import report_lesson
from lucene_mles.cli.terminal import counted, progress_shown, say
from lucene_mles.core.documents import clean_id

Ids = Annotated[list[str], Argument(metavar="ID...", help="The examples' ids.")]


@with_reading
def learn(
    reading: LabelReading,
    model: Model,
    corpora: Corpora,
    no_label: Annotated[
        str, Option(metavar="auto|nowhere", help="What a document without a label is.")
    ] = "auto",
) -> None:
    """Add labelled documents to a model; a known id is replaced."""
    with open_model(model) as opened, progress_shown() as progress:
        documents = reading.corpus(corpora, need_labels=True, fields=opened.fields)
        lesson = opened.learn(documents, no_label=no_label, progress=progress)
    report_lesson(lesson)


def unlearn(model: Model, ids: Ids) -> None:
    """Remove examples from a model, as an edit that can be rolled back."""
    with open_model(model) as opened:
        opened.unlearn(ids)
    say(f"Unlearned {counted(len(set(map(clean_id, ids))), 'example')}.")


def forget(model: Model, ids: Ids) -> None:
    """Erase examples from all of a model's files, with the versions that held them."""
    with open_model(model) as opened:
        erased = opened.forget(ids)
    say(f"Forgot {counted(len(set(map(clean_id, ids))), 'example')}.")
    say_erased(erased)


def vocab(
    model: Model,
    file: Annotated[Path, Argument(metavar="FILE", help="SKOS, a table, or paths.")],
    encoding: Encoding = "utf-8",
) -> None:
    """Load a vocabulary, or a new edition of it; the training is kept."""
    from lucene_mles.readers.vocabularies import read_vocabulary

    with open_model(model) as opened:
        vocabulary = read_vocabulary(file, opened.commit.config.language, encoding)
        opened.set_vocabulary(vocabulary)
        orphans = [each for each in opened.categories() if each.retired and each.examples]
    say(f"Loaded {counted(len(vocabulary.concepts), 'concept')}.")
    say_dropped(opened)
    for each in orphans:
        heirs = vocabulary.concepts[each.id].replaced_by if each.id in vocabulary.concepts else ()
        say(
            f"{each.id} is retired and no longer assigned. `mles category merge` can move its "
            f"{counted(each.examples, 'example')} to {' or '.join(heirs) or 'another category'}."
        )
