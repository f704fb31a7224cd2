"""Indexes as OpenSearch and Elasticsearch write them."""

import pytest

from lucene_mles import Document
from lucene_mles.adapters.lucene import CategorySearcher, read_index, tag_index
from lucene_mles.jvm import cast, java, java_path
from lucene_mles.lucene import handles
from lucene_mles.lucene.index.layout import lucene
from tests.adapters.lucene.indexes import expected_tags, indexed_tags, is_sound

FIELD = "__soft_deletes"


@pytest.fixture(scope="module")
def live(news):
    """Of the first segment nothing is left; "11" is deleted, "12" updated, and "13" erased."""
    return [*news[13:], Document("12", "Oil prices rise as the pipeline closes", ["energy"])]


@pytest.fixture(scope="module")
def index(tmp_path_factory, news, live):
    path, yes = tmp_path_factory.mktemp("soft") / "index", lucene("document.Field$Store").YES
    analyzer = java("io.anserini.analysis.DefaultEnglishAnalyzer").newDefaultInstance()

    def stored(each):
        document = lucene("document.Document")()
        document.add(lucene("document.StringField")("id", each.id, yes))
        document.add(lucene("document.TextField")("contents", each.text, yes))
        for label in each.labels:
            document.add(lucene("document.StringField")("labels", label, yes))
        return document

    config = lucene("index.IndexWriterConfig")(analyzer)
    config.setSoftDeletesField(FIELD)
    config.setMergePolicy(keeping_everything())
    writer = lucene("index.IndexWriter")(lucene("store.FSDirectory").open(java_path(path)), config)
    for number, each in enumerate(news, 1):
        writer.addDocument(stored(each))
        if number == 10:
            writer.commit()
    mark = cast(
        "org.apache.lucene.document.Field", lucene("document.NumericDocValuesField")(FIELD, 1)
    )
    for each in news[:11]:
        writer.updateDocValues(lucene("index.Term")("id", each.id), mark)
    writer.softUpdateDocument(lucene("index.Term")("id", "12"), stored(live[-1]), mark)
    writer.deleteDocuments(lucene("search.TermQuery")(lucene("index.Term")("id", "13")))
    writer.close()
    return path


def keeping_everything():
    everything = handles.routine(handles.constant(lucene("search.MatchAllDocsQuery")()), 0)
    policy = handles.call(
        "void lucene.index.SoftDeletesRetentionMergePolicy.new("
        "java.lang.String, java.util.function.Supplier, lucene.index.MergePolicy)",
        handles.constant(FIELD),
        handles.as_interface("java.util.function.Supplier", everything),
        handles.constant(lucene("index.NoMergePolicy").INSTANCE),
    )
    return handles.evaluate(policy)


def test_only_live_documents_are_read(index, live):
    labelled = [(each.id, each.text) for each in live if each.labels]
    assert [(each.id, each.text) for each in read_index(index)] == labelled


def test_the_copy_has_only_live_documents_even_for_a_plain_reader(
    pyserini, index, live, news_model, tmp_path
):
    assert tag_index(news_model, index, tmp_path / "copy") == len(live)
    assert tag_index(news_model, tmp_path / "copy", tmp_path / "again").changed == 0
    assert indexed_tags(tmp_path / "again", news_model) == expected_tags(news_model, live)
    assert pyserini.reader(tmp_path / "copy").reader.numDocs() == len(live)
    assert is_sound(tmp_path / "copy")


@pytest.mark.parametrize("is_hosts", [False, True])
def test_deleted_documents_are_not_found(pyserini, index, live, news, news_model, is_hosts):
    query = " ".join(each.text for each in news)
    with CategorySearcher(news_model, pyserini.searcher(index) if is_hosts else index) as searcher:
        found = searcher.search(query, 100)
    assert sorted(hit.docid for hit in found) == sorted(each.id for each in live)
