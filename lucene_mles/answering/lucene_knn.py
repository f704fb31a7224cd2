"""The `lucene` engine: the same kNN query, run by Lucene on the meta-documents' postings."""

import numpy as np

from lucene_mles.core.ragged import Rows
from lucene_mles.jvm import JavaObject
from lucene_mles.lucene.analysis.terms import TermCounts
from lucene_mles.lucene.index.reader import CommitReader
from lucene_mles.lucene.index.search import MetaDocumentSearcher
from lucene_mles.model.snapshot import Snapshot
from lucene_mles.scoring.knn import Knn
from lucene_mles.scoring.shortlist import Shortlist


class LuceneKnn(Knn):
    """`reader` must be on the commit that `model` came from."""

    def __init__(self, model: Snapshot, reader: CommitReader) -> None:
        super().__init__(model.statistics)
        self._terms = model.dictionary.terms
        self.searcher = MetaDocumentSearcher(reader, self.lengths)

    def lucene_queries(self, counts: TermCounts) -> list[JavaObject]:
        """A term's boost is its weight in the text times the meta-documents' idf for it."""
        queries = self.query(counts)
        return [
            self.searcher.query(
                zip(
                    [self._terms[term] for term in terms],
                    (weights * self.statistics.idf[terms]).tolist(),
                    strict=True,
                )
            )
            for terms, weights in map(queries.row, range(queries.size))
        ]

    def sums(self, counts: TermCounts, depth: int | None = None) -> np.ndarray:
        sums = np.zeros((counts.size, self.statistics.categories), np.float32)
        for row, query in zip(sums, self.lucene_queries(counts), strict=True):
            scores = self.searcher.search(query, depth or len(row))
            row[list(scores)] = list(scores.values())
        return sums

    def _block(self, counts: TermCounts, shortlist: Shortlist) -> Rows:
        """Rules can reach any depth of the ranking; without them the shortlist is enough."""
        is_ruled = shortlist.closed.any() or len(shortlist.exceptions.categories)
        return self._gathered(
            self.sums(counts, None if is_ruled else shortlist.size), counts, shortlist
        )
