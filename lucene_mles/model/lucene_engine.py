"""The `lucene` engine: the papers' methods on the index's postings, not on their packed copy."""

from dataclasses import replace

import numpy as np

from lucene_mles.core.ragged import Rows
from lucene_mles.evidence.knn import Knn
from lucene_mles.evidence.method import Calibration
from lucene_mles.evidence.naive_bayes import NaiveBayes
from lucene_mles.evidence.or_gate import OrGate
from lucene_mles.evidence.shortlist import Shortlist
from lucene_mles.evidence.source import Batch
from lucene_mles.evidence.statistics import Statistics
from lucene_mles.jvm import JavaObject
from lucene_mles.lucene.analysis.terms import TermCounts
from lucene_mles.lucene.index.reader import CommitReader
from lucene_mles.lucene.index.search import MetaDocumentSearcher
from lucene_mles.model.postings import read_statistics
from lucene_mles.model.predictor import Predictor


def on_lucene(compiled: Predictor, reader: CommitReader) -> Predictor:
    """For the same commit, which `reader` must be on. It is good while that is open."""
    commit = compiled.commit
    statistics = read_statistics(reader, commit)
    sources = LuceneKnn(statistics, reader), NaiveBayes(statistics), OrGate(statistics)
    commit = replace(
        commit,
        examples=replace(commit.examples, dictionary=statistics.dictionary),
        statistics=statistics,
        sources={source.name: source for source in sources},
    )
    return Predictor(commit, compiled.version)


class LuceneKnn(Knn):
    """Lucene runs the query."""

    def __init__(self, statistics: Statistics, reader: CommitReader) -> None:
        super().__init__(statistics)
        self.searcher = MetaDocumentSearcher(reader, self.lengths)

    def lucene_queries(self, counts: TermCounts) -> list[JavaObject]:
        """A term's boost is its weight in the text times the meta-documents' idf for it."""
        queries, statistics = self.query(counts), self.statistics
        return [
            self.searcher.query(statistics.by_term(terms, weights * statistics.idf[terms]))
            for terms, weights in map(queries.row, range(queries.size))
        ]

    def raw_scores(self, batch: Batch, calibration: Calibration) -> np.ndarray:
        return self._searched(batch.counts, self.statistics.categories)

    def _candidates(self, batch: Batch, shortlist: Shortlist) -> Rows:
        """Rules can reach any depth of the ranking; without them the shortlist is enough."""
        is_ruled = shortlist.needs_rule.any() or len(shortlist.exceptions.categories)
        depth = self.statistics.categories if is_ruled else shortlist.size
        return self._shortlisted(self._searched(batch.counts, depth), batch.counts, shortlist)

    def _searched(self, counts: TermCounts, depth: int) -> np.ndarray:
        cosines = np.zeros((counts.size, self.statistics.categories), np.float32)
        for row, query in zip(cosines, self.lucene_queries(counts), strict=True):
            categories, scores = self.searcher.search(query, depth)
            row[categories] = scores
        return cosines
