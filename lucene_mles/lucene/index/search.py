"""kNN as a real Lucene query on the meta-documents."""

from collections.abc import Iterable

import numpy as np

from lucene_mles import jvm
from lucene_mles.jvm import JavaObject, java
from lucene_mles.lucene.index import layout
from lucene_mles.lucene.index.layout import lucene
from lucene_mles.lucene.index.reader import CommitReader


class MetaDocumentSearcher:
    """Scores the sum of boost x term count, over the meta-document's length.

    `lucene` is an `IndexSearcher` with the similarity that this needs.
    """

    @jvm.exclusive()
    def __init__(self, reader: CommitReader, lengths: np.ndarray) -> None:
        signature = "(Lorg/apache/lucene/index/IndexReader;)V"
        self.lucene = lucene("search.IndexSearcher")(reader.lucene, signature=signature)
        similarity = java("io.anserini.search.similarity.ImpactSimilarity")()
        self.lucene.setSimilarity(similarity)
        self._numbers = reader.category_numbers()
        self._table = _lookup_function((1 / np.maximum(lengths, 1e-9)).tolist())
        self._inverse_lengths = lucene("search.DoubleValuesSource").fromField(
            layout.NUMBER, self._table
        )

    @jvm.exclusive()
    def query(self, boosts: Iterable[tuple[str, float]]) -> JavaObject:
        builder = lucene("search.BooleanQuery$Builder")()
        should = lucene("search.BooleanClause$Occur").SHOULD
        for term, boost in boosts:
            clause = lucene("search.TermQuery")(lucene("index.Term")(layout.CONTENTS, term))
            clause = lucene("search.BoostQuery")(clause, boost)
            builder.add(clause, should)
        scaled = lucene("queries.function.FunctionScoreQuery")
        return scaled.boostByValue(builder.build(), self._inverse_lengths)

    @jvm.exclusive()
    def search(self, query: JavaObject, depth: int) -> dict[int, float]:
        """Scores by category number."""
        hits = self.lucene.search(query, max(depth, 1)).scoreDocs
        return {self._numbers[hit.doc]: hit.score for hit in hits}


def _lookup_function(table: list[float]) -> JavaObject:
    """A Java `LongToDoubleFunction`, which works as long as Python holds on to it.

    Every edit changes idf and so every length; as doc values they would all need rewriting.
    """
    from jnius import PythonJavaClass, java_method

    class Lookup(PythonJavaClass):
        __javainterfaces__ = ("java/util/function/LongToDoubleFunction",)

        @java_method("(J)D", name="applyAsDouble")
        def look_up(self, number: int) -> float:
            return table[number]

    return Lookup()
