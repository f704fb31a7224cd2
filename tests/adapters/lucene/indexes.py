"""Making indexes with Anserini alone, and looking into them with Lucene alone."""

import json

from lucene_mles.adapters.lucene.directories import opened
from lucene_mles.jvm import java, java_path
from lucene_mles.lucene.index.layout import lucene


def records(documents):
    return [{"id": each.id, "contents": each.text, "labels": each.labels} for each in documents]


def build(path, objects, *options, segments=1, deleted=()):
    arguments = ["-index", str(path), "-input", "", "-collection", "JsonCollection", *options]
    indexer = java("io.anserini.index.SimpleIndexer")(arguments)
    indexer.writer.getConfig().setMergePolicy(lucene("index.NoMergePolicy").INSTANCE)
    for number, each in enumerate(objects, 1):
        assert indexer.addRawDocument(json.dumps(each))
        if number % (len(objects) // segments) == 0:
            indexer.writer.commit()
    for id in deleted:
        indexer.writer.deleteDocuments(lucene("search.TermQuery")(lucene("index.Term")("id", id)))
    indexer.close()
    return path


def ids_with(path, category, field="category"):
    with opened(path) as reader:
        signature = "(Lorg/apache/lucene/index/IndexReader;)V"
        searcher = lucene("search.IndexSearcher")(reader, signature=signature)
        query = lucene("search.TermQuery")(lucene("index.Term")(field, category))
        hits = searcher.search(query, 10_000).scoreDocs
        return {reader.storedFields().document(hit.doc).get("id") for hit in hits}


def indexed_tags(path, model, field="category"):
    return {each.id: ids_with(path, each.id, field) for each in model.categories()}


def expected_tags(model, documents, **choices):
    tags = {each.id: set() for each in model.categories()}
    for document, hits in zip(documents, model.classify_batch(documents, **choices), strict=True):
        for hit in hits:
            tags[hit.id].add(document.id)
    assert any(tags.values())
    return tags


def is_sound(path):
    checker = lucene("index.CheckIndex")(lucene("store.FSDirectory").open(java_path(path)))
    try:
        return checker.checkIndex().clean
    finally:
        checker.close()


def files_of(path):
    return {file.name: file.read_bytes() for file in path.iterdir()}


def ranking(hits):
    return [(hit.docid, hit.score) for hit in hits]
