import shutil

import pytest

from lucene_mles import Document, MlesError, Rule
from lucene_mles.adapters.lucene import CategorySearcher, tag_index
from lucene_mles.adapters.lucene.directories import leaves, opened, segment_reader
from lucene_mles.jvm import java_path
from lucene_mles.lucene.index.layout import lucene
from tests.adapters.lucene.indexes import (
    build,
    expected_tags,
    files_of,
    ids_with,
    indexed_tags,
    is_sound,
    ranking,
    records,
)


def test_the_copy_has_the_models_tags_as_postings(tagged, news_model, news):
    assert indexed_tags(tagged, news_model) == expected_tags(news_model, news)
    assert is_sound(tagged)


def test_stock_pyserini_finds_the_same_fields_vectors_and_positions(pyserini, plain, tagged, news):
    before, after = pyserini.reader(plain), pyserini.reader(tagged)
    for read in ("doc_raw", "doc_contents", "get_document_vector", "get_term_positions"):
        for document in news[::7]:
            assert getattr(after, read)(document.id) == getattr(before, read)(document.id) != None  # noqa: E711


def test_deletions_and_bm25_scores_survive_and_the_source_is_untouched(
    pyserini, news_model, news, tmp_path
):
    gone = ["1", "2", "30", "60"]
    source = build(tmp_path / "source", records(news), "-storeRaw", segments=2, deleted=gone)
    files = files_of(source)
    assert tag_index(news_model, source, tmp_path / "copy") == len(news) - len(gone)
    assert files_of(source) == files
    live = [each for each in news if each.id not in gone]
    assert indexed_tags(tmp_path / "copy", news_model) == expected_tags(news_model, live)
    before, after = pyserini.searcher(source), pyserini.searcher(tmp_path / "copy")
    assert after.doc("1") is None
    for query in ("wheat farmers", "oil prices rise", "storm"):
        assert ranking(after.search(query, 60)) == ranking(before.search(query, 60)) != []


def test_tagging_again_replaces_the_tags(pyserini, editable, tagged, news, tmp_path):
    editable.rename_category("farming", 'Agri: "culture" 🌾')
    tag_index(editable, tagged, tmp_path / "again")
    assert ids_with(tmp_path / "again", "farming") == set()
    assert indexed_tags(tmp_path / "again", editable) == expected_tags(editable, news)
    assert pyserini.searcher(tmp_path / "again").doc("3").contents() == news[2].text
    assert is_sound(tmp_path / "again")


def test_old_tags_go_even_if_nothing_is_assigned_now(editable, tagged, tmp_path):
    with editable.transaction():
        for category in editable.categories():
            editable.set_rule(category.id, Rule(action="reject"))
    tag_index(editable, tagged, tmp_path / "again")
    assert not any(indexed_tags(tmp_path / "again", editable).values())
    with CategorySearcher(editable, tmp_path / "again") as searcher:
        assert searcher.is_tagged
        assert searcher.facets("wheat") == {}


def test_term_vectors_give_the_tags_that_the_text_would(news_model, news, tmp_path):
    untitled = [Document(each.id, each.contents) for each in news]
    source = build(tmp_path / "source", records(untitled), "-storeDocvectors")
    tag_index(news_model, source, tmp_path / "copy")
    assert indexed_tags(tmp_path / "copy", news_model) == expected_tags(news_model, untitled)


def test_an_accented_term_of_a_stock_vector_meets_the_models_folded_one(editable, tmp_path):
    editable.set_rule("farming", Rule(include="cafe"))
    source = build(tmp_path / "source", [{"id": "1", "contents": "café"}], "-storeDocvectors")
    tag_index(editable, source, tmp_path / "copy")
    assert ids_with(tmp_path / "copy", "farming") == {"1"}


def test_a_phrase_rule_is_refused_on_term_vectors(editable, news, tmp_path):
    editable.set_rule("farming", Rule(include='"wheat harvest"'))
    source = build(tmp_path / "source", records(news), "-storeDocvectors")
    with pytest.raises(MlesError, match="needs its text"):
        tag_index(editable, source, tmp_path / "copy")


def test_an_index_without_text_is_refused_and_leaves_nothing(news_model, news, tmp_path):
    source = build(tmp_path / "source", records(news))
    with pytest.raises(MlesError, match="neither stored text nor term vectors"):
        tag_index(news_model, source, tmp_path / "copy")
    assert list(tmp_path.iterdir()) == [source]


def test_an_interrupted_run_keeps_the_index_that_it_was_to_replace(news_model, plain, tmp_path):
    def interrupt(stage, done, total):
        if done > 30:
            raise KeyboardInterrupt

    output = shutil.copytree(plain, tmp_path / "output")
    with pytest.raises(KeyboardInterrupt):
        tag_index(news_model, plain, output, overwrite=True, progress=interrupt)
    assert files_of(output) == files_of(plain)
    assert list(tmp_path.iterdir()) == [output]


def test_only_an_index_is_replaced_and_only_on_request(mles, editable, plain, tmp_path):
    def tag(output, *more):
        return mles("tag", editable.path, "--index", plain, "--output", output, *more)

    assert tag(tmp_path / "out").code == 0
    assert "--overwrite" in tag(tmp_path / "out").err
    assert "Tagged 60 documents" in tag(tmp_path / "out", "--overwrite").err
    assert "other than an index" in tag(tmp_path, "--overwrite").err
    assert "is a model" in tag(editable.path, "--overwrite").err
    assert "outside the source" in tag(plain, "--overwrite").err


def test_a_missing_index_is_reported_and_not_created(news_model, tmp_path):
    with pytest.raises(MlesError, match="does not exist"):
        tag_index(news_model, tmp_path / "missing", tmp_path / "copy")
    assert list(tmp_path.iterdir()) == []


def test_the_hosts_own_category_field_is_never_replaced(news_model, news, tmp_path):
    own = [each | {"category": "desk"} for each in records(news)]
    source = build(tmp_path / "source", own, "-storeContents", "-fields", "category")
    with pytest.raises(MlesError, match="field="):
        tag_index(news_model, source, tmp_path / "copy")
    tag_index(news_model, source, tmp_path / "copy", field="predicted")
    assert len(ids_with(tmp_path / "copy", "desk")) == len(news)
    found = indexed_tags(tmp_path / "copy", news_model, "predicted")
    assert found == expected_tags(news_model, news)


def test_a_sorted_index_of_an_older_lucene_keeps_its_sort(news_model, news, tmp_path):
    config = lucene("index.IndexWriterConfig")()
    config.setIndexCreatedVersionMajor(lucene("util.Version").LATEST.major - 1)
    by_rank = lucene("search.SortField")("rank", lucene("search.SortField$Type").LONG)
    config.setIndexSort(lucene("search.Sort")(by_rank))
    directory = lucene("store.FSDirectory").open(java_path(tmp_path / "source"))
    writer, yes = lucene("index.IndexWriter")(directory, config), lucene("document.Field$Store").YES
    for rank, each in enumerate(news):
        document = lucene("document.Document")()
        document.add(lucene("document.NumericDocValuesField")("rank", -rank))
        document.add(lucene("document.TextField")("body", each.text, yes))
        document.add(lucene("document.StringField")("id", each.id, yes))
        writer.addDocument(document)
    writer.close()
    tag_index(news_model, tmp_path / "source", tmp_path / "copy")
    assert indexed_tags(tmp_path / "copy", news_model) == expected_tags(news_model, news)
    with opened(tmp_path / "copy") as reader:
        assert (
            "rank"
            in segment_reader(leaves(reader)[0]).getSegmentInfo().info.getIndexSort().toString()
        )
    assert is_sound(tmp_path / "copy")


def test_documents_for_review_can_be_found_until_the_policy_goes(editable, plain, tmp_path, news):
    editable.unlearn([each.id for each in news[::2]])
    editable.set_policy(precision=0.99)
    guesses = zip(news, editable.classify_batch(news).reviews(), strict=True)
    expected = {each.id for each, guess in guesses if guess and guess.id == "farming"}
    tag_index(editable, plain, tmp_path / "strict")
    assert ids_with(tmp_path / "strict", "farming", "category_review") == expected != set()
    editable.set_policy()
    tag_index(editable, tmp_path / "strict", tmp_path / "again")
    assert ids_with(tmp_path / "again", "farming", "category_review") == set()
    assert is_sound(tmp_path / "again")
