"""`mles learn`, `mles forget` and `mles vocab`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from lucene_mles.cli.parameters import (
    Corpora,
    Encoding,
    LabelReading,
    Model,
    open_model,
    with_reading,
)
from lucene_mles.cli.terminal import counted, say
from lucene_mles.core.documents import clean_id


@with_reading
def learn(reading: LabelReading, model: Model, corpora: Corpora) -> None:
    """Add labelled documents to a model; a known id is replaced."""
    with open_model(model) as opened:
        with opened.transaction():  # No other writer comes between `before` and the edit.
            before = opened.commit
            opened.learn(reading.corpus(corpora, need_labels=True, fields=opened.fields))
        after = opened.commit
    learned = after.changes.learned - before.changes.learned
    replaced = learned - (len(after.examples.slots) - len(before.examples.slots))
    say(
        f"Learned {counted(learned, 'document')}"
        + f", {replaced:,} in place of older ones" * (replaced > 0)
        + "."
    )
    if new := after.categories[len(before.categories) :]:
        say(
            f"{counted(len(new), 'new category', 'new categories')}: {', '.join(new[:10])}"
            + ", ..." * (len(new) > 10)
        )


def forget(
    model: Model, ids: Annotated[list[str], Argument(metavar="ID...", help="The examples' ids.")]
) -> None:
    """Remove examples from a model."""
    with open_model(model) as opened:
        opened.forget(ids)
    say(f"Forgot {counted(len(set(map(clean_id, ids))), 'example')}.")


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
    for each in orphans:
        heirs = vocabulary.concepts[each.id].replaced_by if each.id in vocabulary.concepts else ()
        say(
            f"{each.id} is retired and no longer assigned. `mles category merge` can move its "
            f"{counted(each.examples, 'example')} to {' or '.join(heirs) or 'another category'}."
        )
