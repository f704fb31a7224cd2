"""Tags as Lucene fields: writing, reading and counting them.

The ids, the stamp and any guess for review are `KeywordField`s: postings to filter by, and doc
values to count. The scores are a `FeatureField` with a feature per id, which queries can rank by.
None is stored, since a stored field could not be replaced when an index is tagged again.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from typing import Any

from lucene_mles import jvm
from lucene_mles.adapters.lucene import loops
from lucene_mles.adapters.lucene.directories import NO_MORE_DOCUMENTS
from lucene_mles.adapters.lucene.loops import ITERABLE, OBJECT, STRING, given, item, mapped, times
from lucene_mles.adapters.tagger import FIELD, LEAST_SCORE, TagFields, Tags, with_evidence
from lucene_mles.jvm import JavaObject
from lucene_mles.lucene.handles import Expression, argument, call, constant, in_order, repeat
from lucene_mles.lucene.index.layout import lucene
from lucene_mles.model.results import Hit, Hits

_VALUES = "lucene.index.SortedSetDocValues"
_MATCHES = "lucene.search.DocIdSetIterator"
_COUNTS = "java.util.concurrent.atomic.AtomicIntegerArray"


def described(tags: Tags, fields: TagFields) -> tuple[list[Any], list[Any]]:
    """A document's keywords and features, which `fields_from` makes into Lucene's."""
    keywords = [(fields.categories, id) for id in tags.categories]
    if tags.stamp:
        keywords.append((fields.stamp, tags.stamp))
    if tags.review:
        keywords.append((fields.review, tags.review))
    scored = zip(tags.categories, tags.scores, strict=True)  # A feature must be above 0.
    return keywords, [(fields.scores, id, max(score, LEAST_SCORE)) for id, score in scored]


def fields_from(description: Expression) -> Expression:
    name, term, store = item(argument(0), 0), item(argument(0), 1), "document.Field$Store"
    keyword = f"void lucene.document.KeywordField.new({STRING}, {STRING}, lucene.{store})"
    feature = f"void lucene.document.FeatureField.new({STRING}, {STRING}, float)"
    return loops.joined(
        mapped(item(description, 0), call(keyword, name, term, constant(lucene(store).NO))),
        mapped(item(description, 1), call(feature, name, term, item(argument(0), 2))),
    )


def add_tags(document: JavaObject, hits: Iterable[Hit], *, field: str = FIELD) -> JavaObject:
    """Give a Lucene `Document` the tags for these hits in place of any it has, and return it."""
    guess = hits.review if isinstance(hits, Hits) else None
    fields, hits = TagFields.checked(field), with_evidence(hits)
    with jvm.exclusive():
        for name in fields:
            document.removeFields(name)
    tags = Tags(
        [hit.id for hit in hits], [hit.score for hit in hits], "", guess.id if guess else None
    )
    _add_fields()(document, [described(tags, fields)])
    return document


def write_tags(writer: JavaObject, tags: Sequence[Tags], fields: TagFields) -> None:
    """Add a document that holds nothing else for each of the tags."""
    _add_documents()(writer, [described(each, fields) for each in tags])


def is_tagged(infos: dict[str, JavaObject], field: str) -> bool:
    """By an index's `field_infos`."""
    return has_keywords(infos, field) and TagFields.named(field).scores in infos


@jvm.exclusive()
def has_keywords(infos: dict[str, JavaObject], field: str) -> bool:
    return field in infos and infos[field].getDocValuesType().name() == "SORTED_SET"


@jvm.exclusive()
def keywords(leaf: JavaObject, field: str) -> JavaObject:
    """A segment's `SortedSetDocValues`, to be read once, in the order of its documents."""
    return lucene("index.DocValues").getSortedSet(leaf, field)


def read_ids(values: JavaObject, documents: list[int]) -> list[list[str]]:
    """The `keywords` of ascending document numbers within one segment."""
    return _read_ids()(values, documents)


def all_ids(leaf: JavaObject, field: str) -> list[str]:
    """A segment's distinct `keywords`, in Lucene's order."""
    values = keywords(leaf, field)
    with jvm.exclusive():
        ordinals = list(range(values.getValueCount()))
    return _look_up()(values, ordinals)


@jvm.exclusive()
def read_tags(context: JavaObject, documents: list[int], field: str) -> list[dict[str, float]]:
    """Scores by id, best first, for ascending document numbers within one segment."""
    features: dict[str, JavaObject] = {}
    found, each_ids = [], read_ids(keywords(context.reader(), field), documents)
    for document, ids in zip(documents, each_ids, strict=True):
        tags = {}
        for id in ids:
            if id not in features:
                features[id] = _score_source(field, id).getValues(context, None)
            scores = features[id]  # A feature holds nine bits.
            tags[id] = round(scores.doubleValue(), 2) if scores.advanceExact(document) else 1.0
        found.append(dict(sorted(tags.items(), key=lambda tag: -tag[1])))
    return found


@cache
@jvm.exclusive()
def counter(field: str) -> Callable[[JavaObject, JavaObject], list[str]]:
    """(searcher, query) -> for each segment, a JSON array that counts `all_ids` in the matches.

    Anserini's jar has no facet module.
    """
    matches, live, values, counts = map(argument, range(4))
    document = call(f"int {_MATCHES}.docID()", matches)
    advanced = call(f"int {_MATCHES}.nextDoc()", matches)
    count = call(f"int {_COUNTS}.incrementAndGet(int)", counts, _next_ordinal(values))
    walk = repeat(
        call(
            "int java.lang.Integer.compare(int, int)",
            advanced,
            constant(NO_MORE_DOCUMENTS),
            static=True,
        ),
        times(
            call("boolean lucene.util.Bits.get(int)", live, document),
            _for_values_of(document, values, count),
        ),
    )

    scorer, leaf = argument(0), argument(1)
    size = call("int lucene.index.IndexReader.maxDoc()", leaf)
    live = call(
        f"{OBJECT} java.util.Objects.requireNonNullElse({OBJECT}, {OBJECT})",
        call("lucene.util.Bits lucene.index.LeafReader.getLiveDocs()", leaf),
        call("void lucene.util.Bits$MatchAllBits.new(int)", size),
        static=True,
    )
    matches = call(f"{_MATCHES} lucene.search.Scorer.iterator()", scorer)
    counted = in_order(
        times(loops.exists(scorer), given(walk, matches, live, values, counts)),
        call(f"{STRING} {OBJECT}.toString()", counts),
    )
    zeros = call(f"void {_COUNTS}.new(int)", call(f"long {_VALUES}.getValueCount()", values))

    context, weight, kind = argument(0), argument(1), "lucene.index.LeafReaderContext"
    leaf = call(f"lucene.index.LeafReader {kind}.reader()", context)
    open_values = (
        f"{_VALUES} lucene.index.DocValues.getSortedSet(lucene.index.LeafReader, {STRING})"
    )
    segment = given(
        given(counted, *map(argument, range(3)), zeros),
        call(f"lucene.search.Scorer lucene.search.Weight.scorer({kind})", weight, context),
        leaf,
        call(open_values, leaf, constant(field), static=True),
    )

    searcher, query, owner = argument(0), "lucene.search.Query", "lucene.search.IndexSearcher"
    weight = call(
        f"lucene.search.Weight {owner}.createWeight({query}, lucene.search.ScoreMode, float)",
        searcher,
        call(f"{query} {owner}.rewrite({query})", searcher, argument(1)),
        constant(lucene("search.ScoreMode").COMPLETE_NO_SCORES),
        constant(1),
    )
    contexts = call(f"java.util.List {owner}.getLeafContexts()", searcher)
    return loops.answering(mapped(contexts, segment, weight))


def _for_values_of(document: Expression, values: Expression, step: Expression) -> Expression:
    has_any = call(f"boolean {_VALUES}.advanceExact(int)", values, document)
    return times(has_any, times(call(f"int {_VALUES}.docValueCount()", values), step))


def _next_ordinal(values: Expression) -> Expression:
    return call(f"long {_VALUES}.nextOrd()", values)


def _id(values: Expression, ordinal: Expression) -> Expression:
    return loops.as_text(call(f"lucene.util.BytesRef {_VALUES}.lookupOrd(long)", values, ordinal))


@cache
@jvm.exclusive()
def _look_up() -> Callable[..., list[Any]]:
    return loops.for_each(_id(argument(1), argument(0)))


@cache
@jvm.exclusive()
def _read_ids() -> Callable[..., list[Any]]:
    document, values, out = map(argument, range(3))
    read = _for_values_of(document, values, loops.appended(out, _id(values, _next_ordinal(values))))
    return loops.for_each(given(in_order(read, out), document, values, loops.new_list()))


@cache
@jvm.exclusive()
def _add_fields() -> Callable[..., list[Any]]:
    add = "void lucene.document.Document.add(lucene.index.IndexableField)"
    each = call(add, argument(1), argument(0))
    return loops.for_each(mapped(fields_from(argument(0)), each, argument(1)))


@cache
@jvm.exclusive()
def _add_documents() -> Callable[..., list[Any]]:
    add = f"long lucene.index.IndexWriter.addDocument({ITERABLE})"
    return loops.for_each(call(add, argument(1), fields_from(argument(0))))


@lru_cache(20_000)
def _score_source(field: str, id: str) -> JavaObject:
    return lucene("document.FeatureField").newDoubleValues(TagFields.named(field).scores, id)
