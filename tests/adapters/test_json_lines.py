import gzip
import json

import pytest

from lucene_mles import Columns, MlesError, read_corpus
from lucene_mles.adapters.json_lines import tag_json_lines

WHEAT = "Farmers gathered the wheat harvest and grain"
LINE = json.dumps({"id": "1", "contents": WHEAT}) + "\n"


@pytest.fixture
def tag(news_model, tmp_path):
    def run(text, **choices):
        (tmp_path / "in").write_text(text, "utf-8")
        tag_json_lines(news_model, tmp_path / "in", tmp_path / "out", **choices)
        return (tmp_path / "out").read_text("utf-8")

    return run


def test_each_line_gets_its_ids_and_scores_in_order(tag, news_model, news):
    many = news * 40
    text = "".join(json.dumps({"title": d.title, "text": d.contents}) + "\n" for d in many)
    found = map(json.loads, tag(text, threads=2).splitlines())
    for record, hits in zip(found, news_model.classify_batch(many), strict=True):
        assert record["category"] == [hit.id for hit in hits]
        assert record["category_scores"] == pytest.approx([hit.score for hit in hits], abs=1e-4)


@pytest.mark.parametrize(
    "fields",
    ['"n":1.10,"big":123456789012345678901234567890,"e":"\\u00e9 🌾"', '"n": NaN, "s": "\\ud800"'],
)
def test_other_fields_keep_their_spelling_and_tagging_twice_changes_nothing(tag, fields):
    once = tag(f'\ufeff{{{fields}, "contents": "{WHEAT}"}}\r\n\r\n')
    assert once.startswith(f'{{{fields}, "contents": "{WHEAT}","category":["farming"')
    twice = tag(once)
    assert fields in twice
    assert twice.partition('"category"')[2] == once.partition('"category"')[2]


def test_an_array_becomes_lines_and_an_empty_file_stays_empty(tag):
    assert tag(f"[\n{LINE},{LINE}]") == tag(LINE * 2) != ""
    assert tag("") == ""


def test_a_nested_text_field_can_be_named(tag):
    found = tag(json.dumps({"story": {"body": WHEAT}}), columns=Columns("story.body"), top=2)
    assert json.loads(found)["category"][0] == "farming"


def test_a_documents_own_category_is_never_replaced(tag):
    line = json.dumps({"contents": WHEAT, "category": "mine"})
    with pytest.raises(MlesError, match=r"line 1.*field="):
        tag(line)
    record = json.loads(tag(line, field="predicted"))
    assert (record["category"], record["predicted"][0]) == ("mine", "farming")


def test_tags_never_become_training_labels(tag, tmp_path):
    tag(LINE)
    with pytest.raises(MlesError, match="holds predictions"):
        list(read_corpus(tmp_path / "out", need_labels=True))
    with pytest.raises(MlesError, match="Choose another name"):
        tag(LINE, field="labels")


def test_a_gzipped_file_can_be_tagged_onto_itself(news_model, tmp_path):
    file = tmp_path / "news.jsonl.gz"
    file.write_bytes(gzip.compress(LINE.encode() * 3000))
    file.chmod(0o600)
    assert tag_json_lines(news_model, file, file) == 3000
    assert gzip.decompress(file.read_bytes()).count(b'"category":["farming"') == 3000
    assert file.stat().st_mode & 0o777 == 0o600


def test_a_bad_line_leaves_the_output_as_it_was(news_model, tmp_path):
    file = tmp_path / "news.jsonl"
    file.write_text(LINE * 2000 + "{oops\n")
    for output in (file, tmp_path / "new.jsonl"):
        with pytest.raises(MlesError, match="line 2001"):
            tag_json_lines(news_model, file, output)
    assert file.read_text() == LINE * 2000 + "{oops\n"
    assert list(tmp_path.iterdir()) == [file]


def test_the_command_works_in_a_pipe(mles, news_model):
    ran = mles("tag", news_model.path, "--input", "-", stdin=LINE)
    assert json.loads(ran.out)["category"][0] == "farming"
    assert "Tagged 1 document." in ran.err
    assert "either" in mles("tag", news_model.path).err


def test_an_output_replaces_no_corpus_and_no_file_of_the_model(editable, tmp_path):
    (source := tmp_path / "in.jsonl").write_text(LINE)
    (corpus := tmp_path / "corpus.jsonl").write_text(LINE)
    (table := tmp_path / "corpus.tsv").write_text("text\tlabels\nwheat\tx\n")
    for output in (corpus, table, next(editable.path.glob("segments_*"))):
        before = output.read_bytes()
        with pytest.raises(MlesError, match="Choose another"):
            tag_json_lines(editable, source, output)
        assert output.read_bytes() == before
    for field in ("category", "other"):
        assert tag_json_lines(editable, source, tmp_path / "out.jsonl.gz", field=field) == 1
