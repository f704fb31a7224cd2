"""Whether the three records of the training data in a commit agree."""

import numpy as np

from lucene_mles.core import ragged
from lucene_mles.errors import ModelError
from lucene_mles.evidence.statistics import sum_examples
from lucene_mles.lucene.index.layout import damaged
from lucene_mles.lucene.index.reader import CommitReader
from lucene_mles.model.postings import read_statistics
from lucene_mles.model.records import read_commit


def check_commit(reader: CommitReader) -> int:
    """Verify checksums, and packed counts against examples and postings. Returns their number."""
    model = read_commit(reader)
    packed, examples = model.statistics, model.examples
    numbers = reader.document_numbers()
    if sorted(numbers[numbers >= 0].tolist()) != sorted(model.numbers.values()):
        raise _disagreement(reader, "its categories disagree with its meta-documents")
    summed = sum_examples(
        examples.counts, examples.labels.transposed(packed.categories), packed.terms
    )
    indexed = read_statistics(reader, model)
    for source, rows in (("examples", summed), ("postings", indexed.meta_documents)):
        if len(differing := ragged.changed_rows(packed.meta_documents, rows)):
            first, others = model.categories[differing[0]], len(differing) - 1
            which = f'"{first}"' + f" and {others:,} more" * (others > 0)
            raise _disagreement(reader, f"the packed counts of {which} disagree with the {source}")
    for name in ("documents", "frequencies", "totals", "sizes"):
        if not np.array_equal(getattr(packed, name), getattr(indexed, name)):
            raise _disagreement(reader, "its tallies disagree with the examples")
    for slot, id in enumerate(examples.ids):
        try:
            examples.document(slot)
        except ModelError as error:
            raise damaged(reader.path, f'the text of "{id}" cannot be unpacked') from error
    return len(summed.indices)


def _disagreement(reader: CommitReader, fault: str) -> ModelError:
    return ModelError(
        f"{reader.path} is damaged: {fault}. `refit()` rebuilds both from the examples."
    )
