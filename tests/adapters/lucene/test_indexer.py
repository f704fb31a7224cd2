import json

import pytest

from lucene_mles import Document, MlesError
from lucene_mles.adapters.lucene import TaggingIndexer, add_tags
from lucene_mles.jvm import java
from lucene_mles.lucene.index.layout import lucene
from tests.adapters.lucene.indexes import expected_tags, indexed_tags, is_sound, ranking, records


def test_every_way_of_adding_gives_anserinis_index_with_tags(
    pyserini, news_model, news, plain, tmp_path
):
    objects = records(news)
    raws = list(map(json.dumps, objects))
    nodes = [java("com.fasterxml.jackson.databind.ObjectMapper")().readTree(r) for r in raws[:3]]
    with TaggingIndexer(news_model, args=["-index", str(tmp_path), "-storeRaw"]) as indexer:
        indexer.add_doc_json(nodes[0])
        indexer.add_batch_json(nodes[1:])
        indexer.add_doc_raw(raws[3])
        indexer.add_batch_raw(raws[4:30])
        indexer.add_doc_dict(objects[30])
        indexer.add_batch_dict(objects[31:])
    assert indexed_tags(tmp_path, news_model) == expected_tags(news_model, news)
    ours, theirs = pyserini.searcher(tmp_path), pyserini.searcher(plain)
    assert ranking(ours.search("oil prices")) == ranking(theirs.search("oil prices")) != []
    assert json.loads(ours.doc("40").raw()) == objects[39]


def test_it_has_every_method_of_pyserinis_indexer(pyserini):
    assert {name for name in vars(pyserini.indexer) if name[0] != "_"} <= set(vars(TaggingIndexer))


def test_tags_stay_with_their_documents_across_batches_and_threads(news_model, news, tmp_path):
    many = [Document(f"{copy}-{each.id}", each.text) for copy in range(25) for each in news]
    with TaggingIndexer(news_model, tmp_path, threads=4) as indexer:
        indexer.add_batch_dict(records(many))
    assert indexed_tags(tmp_path, news_model) == expected_tags(news_model, many)
    assert is_sound(tmp_path)


def test_odd_characters_survive_and_empty_documents_are_skipped(pyserini, news_model, tmp_path):
    with TaggingIndexer(news_model, tmp_path, ["-storeContents"]) as indexer:
        indexer.add_doc_dict({"id": "🌾", "contents": "wheat 𠮷 \0 🌾"})
        indexer.add_doc_raw('{"id": 2, "contents": "wheat \\ud800"}')
        indexer.add_doc_dict({"id": "3", "contents": " \n"})
    searcher = pyserini.searcher(tmp_path)
    assert searcher.doc("🌾").contents() == "wheat 𠮷 \0 🌾"
    assert (searcher.num_docs, indexer.skipped) == (2, 1)


def test_an_index_is_extended_or_replaced_only_on_request(pyserini, news_model, tmp_path):
    def add(id, **choices):
        with TaggingIndexer(news_model, tmp_path, **choices) as indexer:
            indexer.add_doc_dict({"id": id, "contents": "wheat"})
        return pyserini.searcher(tmp_path).num_docs

    assert add("1") == 1
    with pytest.raises(MlesError, match="already holds an index"):
        add("2")
    assert add("2", append=True) == 2
    assert add("3", overwrite=True) == 1


@pytest.mark.parametrize("raw", ["{", "[]", '{"id": "1"}', '{"contents": "wheat"}'])
def test_a_bad_document_is_named_and_its_block_commits_nothing(news_model, tmp_path, raw):
    indexer = TaggingIndexer(news_model, tmp_path)
    with pytest.raises(MlesError, match="Document 2"), indexer:
        indexer.add_batch_raw(['{"id": "0", "contents": "wheat"}', raw])
    assert not list(tmp_path.glob("segments*"))


def test_a_document_that_lucene_rejects_fails_the_close(news_model, tmp_path):
    indexer = TaggingIndexer(news_model, tmp_path, ["-fields", "category"])
    indexer.add_doc_dict({"id": "1", "contents": "wheat harvest farmers grain", "category": "x"})
    with pytest.raises(MlesError, match="nothing was committed"):
        indexer.close()


def test_a_hosts_document_gets_the_new_tags_in_place_of_the_old(news_model):
    document = lucene("document.Document")()
    add_tags(document, news_model.classify("football match", top=3))
    add_tags(document, news_model.classify("wheat harvest", top=1))
    assert [each.utf8ToString() for each in document.getBinaryValues("category")] == ["farming"]
    assert len(document.getFields("category_scores")) == 1


def test_a_relative_path_follows_a_change_of_directory(news_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with TaggingIndexer(news_model, "index") as indexer:
        indexer.add_doc_dict({"id": "1", "contents": "wheat harvest"})
    assert list((tmp_path / "index").glob("segments_*"))
