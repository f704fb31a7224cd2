"""The documents of an index that two models tag differently."""

from dataclasses import replace
from pathlib import Path

from lucene_mles.adapters.lucene.directories import opened
from lucene_mles.adapters.lucene.stored import StoredDocuments, uniform_batches
from lucene_mles.adapters.lucene.term_vectors import tag_entries
from lucene_mles.adapters.tagger import USUAL_COLUMNS, Tagger
from lucene_mles.categorizer import Categorizer
from lucene_mles.evaluation.comparison import Comparison
from lucene_mles.readers.fields import Columns
from lucene_mles.readers.sources import Location


def compare_on_index(
    old: Categorizer,
    new: Categorizer,
    index: Location,
    *,
    method: str | None = None,
    columns: Columns = USUAL_COLUMNS,
) -> Comparison:
    """Labels come from a stored field or the raw JSON; a model's own tags do not count."""
    taggers = [Tagger.of(model, method=method, columns=columns) for model in (old, new)]
    columns = replace(columns, fields=columns.fields or (*dict.fromkeys(new.fields + old.fields),))
    with opened(Path(index)) as reader:
        return Comparison(
            (entry.document, before.categories, after.categories)
            for batch in uniform_batches(StoredDocuments(reader, str(index), columns).live())
            for entry, before, after in zip(
                batch, *(tag_entries(tagger, batch) for tagger in taggers), strict=True
            )
        )
