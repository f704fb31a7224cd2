"""The documents of an index that two models tag differently."""

from dataclasses import replace
from pathlib import Path

from lucene_mles.adapters.json_lines import USUAL_COLUMNS
from lucene_mles.adapters.lucene.directories import opened
from lucene_mles.adapters.lucene.stored import StoredDocuments, uniform_batches
from lucene_mles.adapters.lucene.term_vectors import classify_entries
from lucene_mles.categorizer import Categorizer
from lucene_mles.core.options import checked_options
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
    options = checked_options(method)
    columns = replace(columns, fields=columns.fields or (*dict.fromkeys(new.fields + old.fields),))
    with opened(Path(index)) as reader:
        return Comparison(
            (entry.document, [hit.id for hit in before], [hit.id for hit in after])
            for batch in uniform_batches(StoredDocuments(reader, str(index), columns).live())
            for entry, before, after in zip(
                batch,
                *(classify_entries(model, batch, options) for model in (old, new)),
                strict=True,
            )
        )
