"""Tags as Lucene fields.

The ids are a `KeywordField`: postings to filter by, and sorted-set doc values to count. The scores
are a `FeatureField` with a feature per id, which queries can rank by. Neither is stored, since a
stored field could not be replaced when an index is tagged again.
"""

from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

from lucene_mles import jvm
from lucene_mles.adapters.json_lines import FIELD, checked_field, scores_field
from lucene_mles.adapters.lucene.handles import java_list
from lucene_mles.jvm import JavaObject
from lucene_mles.lucene.index.layout import lucene
from lucene_mles.model.results import Hit, Results

# Scores are kept in hundredths, so that documents can share their Java objects, which cost more
# to make than a document does to categorise. A feature holds only nine bits in any case.
STEPS = 100
CACHED = 20_000
Tag = tuple[str, int]


@jvm.exclusive()
def add_tags(document: JavaObject, hits: Iterable[Hit], *, field: str = FIELD) -> JavaObject:
    """Give a Lucene `Document` the tags for these hits in place of any it has, and return it.

    Documents share the new `Field` objects, so do not change their values.
    """
    document.removeFields(checked_field(field))
    document.removeFields(scores_field(field))
    for hit in hits:
        for each in _fields(field, (hit.id, max(round(hit.score * STEPS), 1))):
            document.add(each)
    return document


def fields_of_each(results: Results, field: str) -> list[JavaObject]:
    """For each text, a Java list of its fields. They are shared, and must not be changed."""
    rows, ids = results.rows, results.ids
    steps = (rows.scores * STEPS).round().clip(1).astype(int).tolist()
    tags = tuple(zip([ids[number] for number in rows.categories.tolist()], steps, strict=True))
    return [field_list(field, tags[start:stop]) for start, stop in pairwise(rows.indptr.tolist())]


@lru_cache(CACHED)
def field_list(field: str, tags: tuple[Tag, ...]) -> JavaObject:
    return java_list([each for tag in tags for each in _fields(field, tag)])


def is_tagged(infos: dict[str, JavaObject], field: str) -> bool:
    """By an index's `field_infos`."""
    with jvm.exclusive():
        has_both = field in infos and scores_field(field) in infos
        return has_both and infos[field].getDocValuesType().name() == "SORTED_SET"


@jvm.exclusive()
def read_tags(context: JavaObject, documents: list[int], field: str) -> list[dict[str, float]]:
    """Scores by id, best first, for ascending document numbers within one segment."""
    values = lucene("index.DocValues").getSortedSet(context.reader(), field)
    features: dict[int, tuple[str, JavaObject]] = {}
    found = []
    for document in documents:
        tags = {}
        for _ in range(values.docValueCount() if values.advanceExact(document) else 0):
            if (ordinal := values.nextOrd()) not in features:
                id = values.lookupOrd(ordinal).utf8ToString()
                features[ordinal] = id, _score_source(field, id).getValues(context, None)
            id, scores = features[ordinal]
            tags[id] = round(scores.doubleValue(), 2) if scores.advanceExact(document) else 1.0
        found.append(dict(sorted(tags.items(), key=lambda tag: -tag[1])))
    return found


def _fields(field: str, tag: Tag) -> tuple[JavaObject, JavaObject]:
    return _id_field(field, tag[0]), _score_field(field, *tag)


@lru_cache(CACHED)
@jvm.exclusive()
def _id_field(field: str, id: str) -> JavaObject:
    term = lucene("util.BytesRef")(id.encode())
    return lucene("document.KeywordField")(field, term, lucene("document.Field$Store").NO)


@lru_cache(CACHED)
@jvm.exclusive()
def _score_field(field: str, id: str, steps: int) -> JavaObject:
    return lucene("document.FeatureField")(scores_field(field), id, steps / STEPS)


@lru_cache(CACHED)
def _score_source(field: str, id: str) -> JavaObject:
    return lucene("document.FeatureField").newDoubleValues(scores_field(field), id)
