"""Whether the three records of the training data in a commit agree."""

from array import array

import numpy as np

from lucene_mles.core import ragged
from lucene_mles.core.ragged import Rows
from lucene_mles.errors import ModelError
from lucene_mles.lucene.index.layout import damaged
from lucene_mles.lucene.index.reader import CommitReader
from lucene_mles.model.records import read_snapshot
from lucene_mles.model.snapshot import Snapshot
from lucene_mles.scoring.statistics import sum_examples


def check_commit(reader: CommitReader) -> int:
    """Verify checksums, and packed counts against examples and postings. Returns their number."""
    model = read_snapshot(reader)
    meta, members = model.statistics.meta_documents, model.examples.labels
    summed = sum_examples(
        model.examples.counts, members.transposed(meta.size), len(model.dictionary)
    )
    if sorted(reader.category_numbers().values()) != sorted(model.numbers.values()):
        raise _disagreement(reader, "its categories disagree with its meta-documents")
    for source, rows in (("examples", summed), ("postings", _postings(reader, model))):
        if len(differing := ragged.changed_rows(meta, rows)):
            first, others = model.categories[differing[0]], len(differing) - 1
            which = f'"{first}"' + f" and {others:,} more" * (others > 0)
            raise _disagreement(reader, f"the packed counts of {which} disagree with the {source}")
    for slot, id in enumerate(model.examples.ids):
        try:
            model.examples.text(slot)
        except ModelError as error:
            raise damaged(reader.path, f'the text of "{id}" cannot be unpacked') from error
    return len(meta.indices)


def _disagreement(reader: CommitReader, fault: str) -> ModelError:
    return ModelError(
        f"{reader.path} is damaged: {fault}. `refit()` rebuilds both from the examples."
    )


def _postings(reader: CommitReader, model: Snapshot) -> Rows:
    owners, terms, counts = array("i"), array("i"), array("i")
    for term, found in reader.postings():
        owners.extend(found)
        counts.extend(found.values())
        terms.extend([model.dictionary.numbers.get(term, -1)] * len(found))
    order = np.lexsort((terms, owners))
    indptr = ragged.offsets(np.bincount(np.array(owners), minlength=len(model.categories)))
    return Rows(indptr, np.array(terms)[order], np.array(counts)[order])
