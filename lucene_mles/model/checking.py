"""Whether the three records of the training data in a commit agree."""

import numpy as np

from lucene_mles import ragged
from lucene_mles.errors import ModelError
from lucene_mles.index.reader import CommitReader
from lucene_mles.model.records import snapshot_of
from lucene_mles.ragged import Rows
from lucene_mles.scoring.statistics import sum_examples


def check_commit(reader: CommitReader) -> int:
    """Verify checksums, and packed counts against examples and postings. Returns their number."""
    model = snapshot_of(reader.records())
    meta, size = model.statistics.meta_documents, len(model.categories)
    summed = sum_examples(
        model.examples.counts, model.examples.labels.transposed(size), len(model.dictionary)
    )
    for source, rows in (
        ("examples", summed),
        ("postings", _postings(reader, model.dictionary.numbers, size)),
    ):
        if len(differing := ragged.changed_rows(meta, rows)):
            raise ModelError(
                f"{reader.path} is damaged: the packed counts of {len(differing)} categories,  "
                f'first "{model.categories[differing[0]]}", disagree with the {source}. '
                "`mles refit` rebuilds both from the examples."
            )
    return len(meta.indices)


def _postings(reader: CommitReader, numbers: dict[str, int], categories: int) -> Rows:
    found = reader.postings()
    owners = np.array([category for _, counts in found for category in counts], np.int64)
    terms = np.repeat(
        [numbers.get(term, -1) for term, _ in found], [len(counts) for _, counts in found]
    )
    values = np.array([count for _, counts in found for count in counts.values()], np.int32)
    order = np.lexsort((terms, owners))
    return Rows(
        ragged.offsets(np.bincount(owners, minlength=categories)), terms[order], values[order]
    )
