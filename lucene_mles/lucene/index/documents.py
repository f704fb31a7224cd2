"""Records and postings as Lucene documents."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from lucene_mles import jvm
from lucene_mles.jvm import JavaObject, java
from lucene_mles.lucene.index import layout
from lucene_mles.lucene.index.layout import lucene

WRITER = "org.apache.lucene.index.IndexWriter"

Names = tuple[str, ...]


class IndexedDocument(NamedTuple):
    """Replaces any of this key; without postings, deletes it. Each field's are `term<tab>count`
    lines. `stored` fields are not searched."""

    key: str
    id: str
    number: int
    postings: Mapping[str, str]
    stored: Mapping[str, str] = {}


class DocumentBuilder:
    """Reuses its Lucene documents, since each new Java object costs 20 microseconds."""

    @jvm.exclusive()
    def __init__(self) -> None:
        empty, store = lucene("util.BytesRef")(), lucene("document.Field$Store")
        self._key = lucene("document.StringField")(layout.KEY, "", store.NO)
        self._id = lucene("document.StringField")(layout.ID, "", store.YES)
        self._sort_id = lucene("document.BinaryDocValuesField")(layout.ID, empty)  # For Anserini.
        self._number = lucene("document.NumericDocValuesField")(layout.NUMBER, 0)
        self._records = {}
        for name in (layout.RECORD, layout.LOG):
            data = lucene("document.BinaryDocValuesField")(name, empty)
            self._records[name] = (document := lucene("document.Document")()), data
            for field in (self._key, self._id, self._sort_id, data):
                document.add(field)
        self._indexed: dict[tuple[Names, Names], tuple[JavaObject, list[JavaObject]]] = {}

    def put_record(
        self, writer: JavaObject, key: str, data: bytes, field: str = layout.RECORD
    ) -> None:
        document, value = self._records[field]
        data = len(data).to_bytes(layout.LENGTH_BYTES, "little") + data
        with jvm.exclusive():
            value.setBytesValue(data, pass_by_reference=False)
            term = self._name(key, " " + key)
        _update(writer, term, document)

    def put_indexed(self, writer: JavaObject, indexed: IndexedDocument) -> None:
        with jvm.exclusive():
            key = self._name(indexed.key, indexed.id)
            if not indexed.postings:
                query = lucene("search.TermQuery")(key)
                writer.deleteDocuments(query)
                return
            self._number.setLongValue(indexed.number)
            document, fields = self._with_fields(tuple(indexed.postings), tuple(indexed.stored))
            values = (
                *("\n" + lines for lines in indexed.postings.values()),
                *indexed.stored.values(),
            )
            for field, value in zip(fields, values, strict=True):
                field.setStringValue(value)
        _update(writer, key, document)

    def _with_fields(self, names: Names, stored: Names) -> tuple[JavaObject, list[JavaObject]]:
        if (names, stored) not in self._indexed:
            counted, document = lucene("document.FieldType")(), lucene("document.Document")()
            counted.setIndexOptions(lucene("index.IndexOptions").DOCS_AND_FREQS)
            kinds = dict.fromkeys(names, counted)
            kinds |= dict.fromkeys(stored, lucene("document.StoredField").TYPE)
            signature = (
                "(Ljava/lang/String;Ljava/lang/CharSequence;"
                "Lorg/apache/lucene/index/IndexableFieldType;)V"
            )
            fields = [
                lucene("document.Field")(name, "", kind, signature=signature)
                for name, kind in kinds.items()
            ]
            for field in (self._key, self._id, self._sort_id, self._number, *fields):
                document.add(field)
            self._indexed[names, stored] = document, fields
        return self._indexed[names, stored]

    def _name(self, key: str, id: str) -> JavaObject:
        self._key.setStringValue(key)
        self._id.setStringValue(id)
        self._sort_id.setBytesValue(id.encode(), pass_by_reference=False)
        return lucene("index.Term")(layout.KEY, key)


def _update(writer: JavaObject, key: JavaObject, document: JavaObject) -> None:
    signature = "(Lorg/apache/lucene/index/Term;Ljava/lang/Iterable;)J"
    jvm.call_unlocked(writer, WRITER, "updateDocument", signature, key, document)


@cache
def postings_analyzer() -> JavaObject:
    """Reads `term<tab>count` lines. The whitespace tokenizer would split long terms and pairs."""
    lines, counts = java("java.util.HashMap")(), java("java.util.HashMap")()
    lines.put("pattern", "\n")
    counts.put("delimiter", "\t")
    builder = lucene("analysis.custom.CustomAnalyzer").builder()
    builder.withTokenizer("simplePatternSplit", lines)
    builder.addTokenFilter("delimitedTermFrequency", counts)
    return builder.build()
