"""Small files in the layouts that tools export, read with the options that the manual shows."""

import bz2
import json
import lzma
import sys

import pytest

from lucene_mles.errors import InputError
from lucene_mles.readers.corpus import Columns, read_corpus

EXPECTED = [["billing"], ["billing", "delivery"], []]


def lines(*records):
    return "\n".join(map(json.dumps, records))


def task(text, *choices, cancelled=False):
    result = [{"type": "choices", "value": {"choices": choices}}] * bool(choices)
    return {"data": {"text": text}, "annotations": [{"result": result, "was_cancelled": cancelled}]}


TASKS = json.dumps(
    [task("a", "billing"), task("b", "billing", "delivery"), task("x", cancelled=True), task("c")]
)


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("marks.csv", "id,text,billing,delivery\n1,a,1,0\n2,b,1,1\n3,c,0,0", {}),
        ("pandas.csv", ",TITLE,ABSTRACT,billing,delivery\n0,t,a,1.0,\n1,t,b,1,1\n2,t,c,,", {}),
        ("ticks.csv", "Text;billing;delivery;notes\na;x;;\nb;TRUE;yes;\nc;;;", {}),
        (
            "range.csv",
            "text,by,billing,delivery\na,A,1,0\nb,B,1,1\nc,C,0,0",
            {"labels": "billing..delivery"},
        ),
        (
            "list.csv",
            "text,billing,seen,delivery\na,1,1,0\nb,1,1,1\nc,0,1,0",
            {"labels": "billing,delivery"},
        ),
        (
            "two.csv",
            "text,main,second\na,billing,\nb,billing,delivery\nc,,",
            {"labels": "main,second"},
        ),
        ("twice.csv", "text,label,label\na,billing,\nb,billing,delivery\nc,,", {}),
        ("bare.csv", 'billing,"a; b"\n"billing,delivery",b\n,c', {"text": "2", "labels": "1"}),
        (
            "quoted.csv",
            '"billing","a; b"\n"billing|delivery","b; c"\n"","c; d"',
            {"text": "2", "labels": "1"},
        ),
        ("numbered.csv", "0,1\na,billing\nb,billing|delivery\nc,", {"text": "0", "labels": "1"}),
        (
            "doccano.csv",
            "id,text,label\n1,a,billing\n2,b,billing#delivery\n3,c,",
            {"label_separator": "#"},
        ),
        (
            "fast.txt",
            "__label__billing a\n__label__billing#delivery b\nc",
            {"label_separator": "#"},
        ),
        (
            "marks.jsonl",
            lines(
                *(
                    {"text": "a", "billing": b, "delivery": d}
                    for b, d in ((1, 0), (True, 1), (0, 0))
                )
            ),
            {},
        ),
        (
            "spacy.jsonl",
            lines(
                *(
                    {"text": "a", "cats": {"billing": b, "delivery": d}}
                    for b, d in ((1.0, 0), (1, 1), (0, 0))
                )
            ),
            {},
        ),
        ("studio.json", TASKS, {"text": "data.text", "labels": "annotations.result.value.choices"}),
        ("studio.json", TASKS, {"text": "data.text", "labels": "annotations[].result[].value"}),
        (
            "studio.json",
            TASKS,
            {"text": "data.text", "labels": "annotations[].result[].value.choices"},
        ),
        (
            "studio.json",
            TASKS,
            {"text": "data.text", "labels": "annotations[].result[] | [?type=='choices'].value"},
        ),
        (
            "studio.json",
            TASKS,
            {
                "text": "data.text",
                "labels": "annotations[0].result[?type=='choices'].value.choices",
            },
        ),
        (
            "prodigy.jsonl",
            lines(
                {"text": "a", "accept": ["billing"], "answer": "accept"},
                {"text": "b", "accept": ["billing", "delivery"], "answer": "accept"},
                {"text": "x", "accept": ["billing"], "answer": "reject"},
                {"text": "y", "accept": [], "answer": "ignore"},
                {"text": "c", "accept": [], "answer": "accept"},
            ),
            {},
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 15 else "",
)
def test_every_layout_gives_the_same_labels(labels_in, name, content, options):
    assert labels_in(name, content, **options) == EXPECTED


def test_a_rejected_label_is_not_learned(labels_in, caplog):
    answers = ("accept", "reject", "ignore")
    content = lines(*({"text": answer, "label": "A", "answer": answer} for answer in answers))
    assert labels_in("a.jsonl", content) == [["A"], []]
    assert "Rejected" in caplog.text
    assert labels_in("a.jsonl", content, labels="answer") == [[answer] for answer in answers]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "text,thema,new,paid\na,oil,1,0", r"2: .*unlike \"thema\".*labels='new\.\.paid'"),
        ("a.csv", "text,a,b,c\nt,1,0,0\nt,0,1,1\nt,#N/A,0,0", "4: \"a\" holds '#N/A'"),
        ("a.csv", "text,a,b\nt,1,0\nt,-1,-1", "3: \"a\" holds '-1'"),
        ("a.csv", "text,a,b\n" + "t,1,0\n" * 1100 + "t,2,0", "1102: \"a\" holds '2'"),
        (
            "a.jsonl",
            lines({"text": "a", "labels": []}, {"text": "b", "lables": []}),
            '2: .*"lables"',
        ),
        ("a.json", TASKS, '1: .*"data.text", "annotations.result.type"'),
    ],
    ids=lambda value: value[:20],
)
def test_records_that_would_be_misread_are_refused(labels_in, name, content, message):
    with pytest.raises(InputError, match=f"{name}, line {message}"):
        labels_in(name, content)


def test_missing_labels_are_reported_with_the_fields_of_all_records(labels_in):
    with pytest.raises(InputError, match='"text", "intents"'):
        labels_in("a.jsonl", lines({"text": "a", "intents": ["x"]}, {"text": "b"}))
    with pytest.raises(InputError, match=r'no column or field "annotations\[\]\.nope"'):
        labels_in("a.json", TASKS, text="data.text", labels="annotations[].nope")


def test_an_unknown_field_in_place_of_the_labels_is_named(labels_in, caplog):
    assert labels_in("a.jsonl", lines({"text": "a", "labels": "x"}, {"text": "b", "thema": "y"}))
    assert 'line 2: this record has no labels, but a field "thema"' in caplog.text


def test_annif_lines_without_a_tab_are_skipped_and_counted(labels_in, caplog):
    assert labels_in("a.tsv", "x, y; z\na\t<urn:x:1>\nb\nc\t\n") == [["urn:x:1"], []]
    assert "line 1: no tab. Skipped 2 lines" in caplog.text


def test_a_column_that_looks_like_a_path_is_still_a_column(labels_in):
    content = "Text (EN),Topic [main\na,x"
    assert labels_in("a.csv", content, text="text (en)", labels="Topic [main") == [["x"]]


@pytest.mark.parametrize(("suffix", "packer"), [(".bz2", bz2), (".xz", lzma), ("", lzma)])
def test_any_compression_is_unpacked(labels_in, suffix, packer):
    assert labels_in(f"a.csv{suffix}", packer.compress(b"text,label\na,x")) == [["x"]]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig"])
def test_unicode_text_from_windows_needs_no_option(labels_in, encoding):
    assert labels_in("a.txt", "text\tlabel\r\na\tÉté\r\n".encode(encoding)) == [["Été"]]


def test_parquet_is_read_with_the_class_names_of_hugging_face(tmp_path, pipe):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    classes = {"names": ["billing", "delivery"], "_type": "ClassLabel"}
    features = {"labels": {"feature": classes, "_type": "Sequence"}, "main": classes}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    content = {"text": list("abc"), "labels": [[0], [0, 1], []], "main": [0, 1, -1]}
    parquet.write_table(arrow.table(content, metadata=metadata), path := tmp_path / "a.parquet")
    pipe(path.read_bytes())
    for source in (path, tmp_path, "-"):
        assert [each.labels for each in read_corpus(source, need_labels=True)] == EXPECTED
    documents = read_corpus(path, columns=Columns(labels="main"))
    assert [each.labels for each in documents] == [["billing"], ["delivery"], []]
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(InputError, match=r"a\.parquet: not a valid Parquet file"):
        list(read_corpus(path))


def test_parquet_without_its_extra_names_it(write, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(InputError, match=r"lucene-mles\[parquet\]"):
        list(read_corpus(write("a.parquet", b"PAR1")))
