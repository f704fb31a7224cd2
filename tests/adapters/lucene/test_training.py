import json

import pytest

from lucene_mles import Categorizer, Columns, Document, IndexConfig, MlesError
from lucene_mles.adapters.lucene import read_index
from tests.adapters.lucene.indexes import build, records


def labels_in(documents):
    return {each.id: list(each.labels) for each in documents}


def test_text_and_labels_come_from_the_raw_json_of_live_documents(news, tmp_path):
    index = build(tmp_path / "index", records(news), "-storeRaw", segments=2, deleted=["1"])
    assert list(read_index(index)) == [Document(d.id, d.text, d.labels) for d in news[1:]]


def test_labels_come_from_a_stored_field(news, tmp_path):
    objects = [each | {"desk": ";".join(each["labels"])} for each in records(news)]
    index = build(tmp_path / "index", objects, "-storeContents", "-fields", "desk")
    found = read_index(index, columns=Columns(labels="desk", label_separator=";"))
    assert labels_in(found) == labels_in(news)


def test_a_document_without_a_label_field_is_no_example(tmp_path):
    objects = [{"id": "1", "labels": ["a"]}, {"id": "2", "labels": []}, {"id": "3"}]
    index = build(tmp_path / "index", [each | {"contents": "x"} for each in objects], "-storeRaw")
    assert labels_in(read_index(index)) == {"1": ["a"], "2": []}


@pytest.mark.parametrize(
    "content",
    [
        "1\tx;y\n2\tz\n",
        "1\tx\ty\n2\tz\t\n",
        "id,label\n1,x\n2,z\n1,y\n",
        '{"id": 1, "labels": ["x", "y"]}\n{"id": "2", "labels": ["z"]}\n',
    ],
)
def test_a_side_file_chooses_and_labels_the_documents(plain, tmp_path, content):
    (tmp_path / "labels").write_text(content)
    assert labels_in(read_index(plain, labels=tmp_path / "labels")) == {"1": ["x", "y"], "2": ["z"]}


def test_ids_that_the_index_lacks_are_reported(plain, tmp_path, caplog):
    (tmp_path / "some.tsv").write_text("1\tx\nnone\ty\n")
    assert len(list(read_index(plain, labels=tmp_path / "some.tsv"))) == 1
    assert "lacks 1 of its ids" in caplog.text
    (tmp_path / "none.tsv").write_text("none\ty\n")
    with pytest.raises(MlesError, match="none of its ids"):
        list(read_index(plain, labels=tmp_path / "none.tsv"))


def test_tags_become_labels_only_when_they_are_named(tagged, news, tmp_path):
    assert labels_in(read_index(tagged)) == labels_in(news)
    predicted = [{"id": "1", "contents": "wheat", "category": ["x"], "category_scores": [0.9]}]
    index = build(tmp_path / "index", predicted, "-storeRaw")
    with pytest.raises(MlesError, match="own tags do not count"):
        list(read_index(index))
    assert labels_in(read_index(index, columns=Columns(labels="category"))) == {"1": ["x"]}


def test_term_vectors_train_the_model_that_the_text_would(mles, news, tmp_path):
    untitled = [Document(each.id, each.contents, each.labels) for each in news]
    index = build(tmp_path / "index", records(untitled), "-storeDocvectors")
    (tmp_path / "labels.jsonl").write_text("\n".join(map(json.dumps, records(news))))
    ran = mles("train", tmp_path / "a", "--index", index, "--labels", tmp_path / "labels.jsonl")
    assert "6 categories from 60 examples" in ran.err
    assert "another analyser" not in ran.err
    b = Categorizer.train(tmp_path / "b", untitled, config=IndexConfig(keep_negations=False))
    with Categorizer.open(tmp_path / "a") as a, b:  # The index has lost its "no" and "not".
        text = "Storms delay the wheat harvest"
        assert a.raw_scores(text, method="knn") == pytest.approx(b.raw_scores(text, method="knn"))
        assert a.classify(text, top=1)[0].id in ("farming", "weather")


def test_term_vectors_of_another_analyser_bring_a_warning(news, tmp_path, caplog):
    index = build(tmp_path / "index", records(news), "-storeDocvectors", "-stemmer", "none")
    (tmp_path / "labels.jsonl").write_text("\n".join(map(json.dumps, records(news))))
    list(read_index(index, labels=tmp_path / "labels.jsonl", config=IndexConfig()))
    assert "another analyser" in caplog.text


def test_an_index_with_neither_text_nor_vectors_says_so(mles, news, tmp_path):
    ran = mles("train", tmp_path / "model", "--index", build(tmp_path / "index", records(news)))
    assert ran.code == 1
    assert "neither stored text nor term vectors" in ran.err
    assert not (tmp_path / "model").exists()


def test_an_index_is_a_pool_for_the_queue(mles, editable, plain, news):
    editable.unlearn(unknown := [each.id for each in news[:3]])
    lines = mles("queue", editable.path, plain, "--json").out.splitlines()
    assert sorted(json.loads(line)["id"] for line in lines) == unknown
