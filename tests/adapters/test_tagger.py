import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lucene_mles import Categorizer, Columns, Document, Rule
from lucene_mles.adapters.json_lines import tag_json_lines
from lucene_mles.adapters.lucene import CategorySearcher, TaggingIndexer, tag_index
from lucene_mles.adapters.tagger import LEAST_SCORE, STAMP, Tagger
from tests.adapters.lucene.indexes import build, ids_with

WORDS = "wheat harvest oil bank rates goal storm vaccine the said zzz".split()


@given(
    st.lists(st.lists(st.sampled_from(WORDS), max_size=8).map(" ".join), max_size=6),
    st.sampled_from(["blend", "nb", "knn"]),
    st.sampled_from([None, 1, 6]),
)
def test_tags_are_the_hits_that_have_any_evidence(news_model, texts, method, top):
    tagged = Tagger.of(news_model, method=method, top=top).tag(texts)
    for tags, hits in zip(
        tagged, news_model.classify_batch(texts, method=method, top=top), strict=True
    ):
        kept = [(hit.id, hit.score) for hit in hits if hit.assigned or hit.score >= LEAST_SCORE]
        assert list(zip(tags.categories, tags.scores, strict=True)) == kept


def test_the_best_guess_for_an_off_topic_text_is_no_tag(news_model, news):
    text = " ".join(f"zz{number}" for number in range(200)) + " said the market"
    assert 0 <= news_model.classify(text, top=1)[0].score < LEAST_SCORE
    assert Tagger.of(news_model, top=1).tag([text, news[0]])[0].categories == []


def test_the_stamp_names_the_commit_that_answers_and_the_options(editable):
    tagger, version = Tagger.of(editable), editable.version
    editable.rename_category("farming", "agriculture")
    (old,), (new,) = (each.tag(["wheat harvest"]) for each in (tagger, tagger.renewed(editable)))
    assert (old.categories, old.stamp[:16]) == (["farming"], version)
    assert (new.categories, new.stamp[:16]) == (["agriculture"], editable.version)
    choices = {}, {"top": 1}, {"method": "nb"}, {"ancestors": True}, {"columns": Columns("a")}
    stamps = {Tagger.of(editable, **each).stamp for each in choices}
    assert len(stamps) == len(choices)
    assert all(map(STAMP.fullmatch, stamps))


@pytest.fixture
def branded(news, tmp_path):
    """A model with a field, and a rule that only that field can satisfy."""
    examples = [Document(d.id, d.contents, d.labels, d.title, fields={"brand": "x"}) for d in news]
    with Categorizer.train(tmp_path / "branded", examples) as model:
        model.set_rule("football", Rule(include="brand:acme"))
        yield model


def test_a_models_fields_reach_it_whole_with_one_stamp_on_files_and_indexes(branded, tmp_path):
    records = [
        {"id": "in", "brand": "acme", "contents": "wheat harvest"},
        {"id": "out", "brand": "other", "contents": "acme wheat harvest"},
    ]
    (file := tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, records)))
    tag_json_lines(branded, file, file)
    first, second = map(json.loads, file.read_text().splitlines())
    assert "football" in set(first["category"]) - set(second["category"])
    tag_index(branded, build(tmp_path / "plain", records, "-storeRaw"), tmp_path / "copy")
    with TaggingIndexer(branded, tmp_path / "live") as indexer:
        indexer.add_batch_dict(records)
    for index in (tmp_path / "copy", tmp_path / "live"):
        assert ids_with(index, "football") == {"in"}
        assert ids_with(index, first["category_model"], "category_model") == {"in", "out"}
    with CategorySearcher(branded, tmp_path / "plain") as searcher:
        assert [hit.docid for hit in searcher.search("wheat", within="football")] == ["in"]


def test_tagging_again_reports_how_many_documents_changed(mles, editable, news, tmp_path):
    records = [{"id": each.id, "contents": each.text} for each in news]
    (file := tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, records)))
    plain = build(tmp_path / "0", records, "-storeRaw", segments=2)

    def tag(source, number):
        index = mles("tag", editable.path, "--index", source, "--output", tmp_path / number).err
        return index, mles("tag", editable.path, "--input", file, "--output", file).err

    assert not any("changed" in said for said in tag(plain, "1"))
    assert all("the tags of 0 changed" in said for said in tag(tmp_path / "1", "2"))
    editable.rename_category("farming", "agriculture")
    count = len(ids_with(tmp_path / "2", "farming"))
    assert count
    assert all(f"the tags of {count} changed" in said for said in tag(tmp_path / "2", "3"))
