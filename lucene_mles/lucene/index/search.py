"""kNN as a real Lucene query on the meta-documents."""

from collections.abc import Callable, Mapping
from functools import cache

import numpy as np

from lucene_mles import jvm
from lucene_mles.jvm import JavaObject, java
from lucene_mles.lucene import handles
from lucene_mles.lucene.handles import argument, call, constant, in_order, repeat, routine
from lucene_mles.lucene.index import layout
from lucene_mles.lucene.index.layout import lucene
from lucene_mles.lucene.index.reader import CommitReader

_QUERY, _VALUES = "lucene.search.Query", "lucene.search.DoubleValuesSource"
_BUILDER, _TEXT = "lucene.search.BooleanQuery$Builder", "java.lang.StringBuilder"


class MetaDocumentSearcher:
    """Scores the sum of boost x term count, over the meta-document's length.

    `lucene` is an `IndexSearcher` with the similarity that this needs. Every edit changes idf and
    so every length; as doc values they would all need rewriting, so a table holds them by number.
    """

    @jvm.exclusive()
    def __init__(self, reader: CommitReader, lengths: np.ndarray) -> None:
        signature = "(Lorg/apache/lucene/index/IndexReader;)V"
        self.lucene = lucene("search.IndexSearcher")(reader.lucene, signature=signature)
        similarity = java("io.anserini.search.similarity.ImpactSimilarity")()
        self.lucene.setSimilarity(similarity)
        self._numbers = reader.document_numbers()
        inverses = (1 / np.maximum(lengths, 1e-9)).astype(">f8").tobytes()
        table = constant(java("java.nio.ByteBuffer").wrap(inverses).asDoubleBuffer())
        number = call("int java.lang.Number.intValue()", argument(0))
        look_up = routine(call("double java.nio.DoubleBuffer.get(int)", table, number), 1)
        decoder = "java.util.function.LongToDoubleFunction"
        self._inverse_lengths = handles.evaluate(
            call(
                f"{_VALUES} {_VALUES}.fromField(java.lang.String, {decoder})",
                constant(layout.NUMBER),
                handles.as_interface(decoder, look_up),
                static=True,
            )
        )

    def query(self, boosts: Mapping[str, float]) -> JavaObject:
        jvm.attach()
        lines = "".join(f"\n{term}\n{boost:.9g}" for term, boost in boosts.items())
        return _query_function()(lines, self._inverse_lengths)

    def search(self, query: JavaObject, depth: int) -> tuple[np.ndarray, np.ndarray]:
        """The best categories' numbers, and their scores."""
        with jvm.exclusive():
            top = self.lucene.search(query, max(depth, 1))
        hits = np.array(_hits_function()(top, None).split(), float).reshape(-1, 2)
        return self._numbers[hits[:, 0].astype(int)], hits[:, 1]


@cache
@jvm.exclusive()
def _query_function() -> Callable[[str, JavaObject], JavaObject]:
    """From terms and boosts, a line each, and a source of factors."""
    lines, factors, builder = map(argument, range(3))
    line = call("java.lang.String java.util.StringTokenizer.nextToken()", lines)
    field = constant(layout.CONTENTS)
    term = call("void lucene.index.Term.new(java.lang.String, java.lang.String)", field, line)
    clause = call(
        f"void lucene.search.BoostQuery.new({_QUERY}, float)",
        call("void lucene.search.TermQuery.new(lucene.index.Term)", term),
        call("float java.lang.Float.parseFloat(java.lang.String)", line, static=True),
    )
    add = f"{_BUILDER} {_BUILDER}.add({_QUERY}, lucene.search.BooleanClause$Occur)"
    scaled = "lucene.queries.function.FunctionScoreQuery"
    body = in_order(
        repeat(
            call("boolean java.util.StringTokenizer.hasMoreTokens()", lines),
            call(add, builder, clause, constant(lucene("search.BooleanClause$Occur").SHOULD)),
        ),
        call(
            f"{scaled} {scaled}.boostByValue({_QUERY}, {_VALUES})",
            call(f"lucene.search.BooleanQuery {_BUILDER}.build()", builder),
            factors,
            static=True,
        ),
    )
    split = "void java.util.StringTokenizer.new(java.lang.String, java.lang.String)"
    arguments = (
        call(split, argument(0), constant("\n")),
        argument(1),
        call(f"void {_BUILDER}.new()"),
    )
    return handles.function(call(routine(body, 3), *arguments))


@cache
@jvm.exclusive()
def _hits_function() -> Callable[[JavaObject, None], str]:
    """From `TopDocs`, each document and its score, with spaces between."""
    item, out = argument(0), argument(1)
    steps = []
    for kind, field in (("int", "doc"), ("float", "score")):
        value = call(f"{kind} lucene.search.ScoreDoc.{field}", item)
        steps += [
            call(f"{_TEXT} {_TEXT}.append({kind})", out, value),
            call(f"{_TEXT} {_TEXT}.append(java.lang.String)", out, constant(" ")),
        ]
    hit = call("java.lang.Object java.util.Iterator.next()", item)
    body = in_order(
        repeat(
            call("boolean java.util.Iterator.hasNext()", item),
            call(routine(in_order(*steps), 2), hit, out),
        ),
        call("java.lang.String java.lang.Object.toString()", out),
    )
    array = call("lucene.search.ScoreDoc[] lucene.search.TopDocs.scoreDocs", item)
    hits = call("java.util.List java.util.Arrays.asList(java.lang.Object[])", array, static=True)
    each = call("java.util.Iterator java.lang.Iterable.iterator()", hits)
    return handles.function(call(routine(body, 2), each, call(f"void {_TEXT}.new()")))
