import gzip
import json
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lucene_mles.core.documents import Document
from lucene_mles.errors import InputError, LimitError
from lucene_mles.readers.corpus import Columns, document_from_record, read_corpus, read_json_records
from lucene_mles.readers.tables import write_table

A, B = "http://x/1", "http://x/2"
RECORDS = [
    {"id": "1", "contents": "Wheat, up", "labels": [A, B]},
    {"id": "2", "contents": "Économie", "labels": []},
]
SAME_CORPUS = {
    "a.jsonl": "\ufeff" + "\r\n\r\n".join(map(json.dumps, RECORDS)),
    "array.json": json.dumps(RECORDS),
    "indented.json": json.dumps(RECORDS, indent=2),
    "objects.json": "".join(json.dumps(record, indent=2) for record in RECORDS),
    "annif.jsonl": json.dumps({"text": "Wheat, up", "subjects": [{"uri": A}, {"uri": B}]})
    + '\n{"text": "Économie", "subjects": []}',
    "a.csv": f'ID,Text,Labels\n1,"Wheat, up",{A}; {B}\n2,Économie,\n',
    "series.csv": f"text;Label 1;Label 2\nWheat, up;{A};{B}\nÉconomie;;\n",
    "category.tsv": f"text\tcategory\nWheat, up\t{A}|{B}\nÉconomie\t\n",
    "annif.csv": f'document_id,text,subject_uris\n1,"Wheat, up",<{A}> <{B}>\n2,Économie,\n',
    "annif.tsv": f"Wheat, up\t<{A}> {B}\nÉconomie\t\n",
    "fasttext.txt": f"__label__{A} Wheat, up __label__{B}\nÉconomie\n",
}


def labelled(*sources, **options):
    return list(read_corpus(*sources, need_labels=True, **options))


def summary(documents):
    return [(document.contents, document.labels) for document in documents]


@pytest.mark.parametrize("name", SAME_CORPUS)
def test_every_format_is_recognised_in_a_file_gzipped_or_piped(write, pipe, name):
    content = SAME_CORPUS[name]
    pipe(gzip.compress(content.encode()))
    for source in (write(name, content), write(f"{name}.gz", content), "-"):
        assert summary(labelled(source)) == [("Wheat, up", [A, B]), ("Économie", [])]


def test_a_workbook_is_a_corpus(tmp_path):
    write_table(tmp_path / "a.xlsx", [["id", "title", "text", "labels"], [7, "T", "a", "x\ny"]])
    assert labelled(tmp_path / "a.xlsx") == [Document("7", "a", ["x", "y"], "T")]


def test_plain_lines_are_numbered_across_files_and_know_their_origin(write):
    first, second = write("a.txt", 'wheat, "up\n\n[sic]\tcorn\n'), write("b.txt", "oil")
    assert [(d.id, d.contents, d.origin) for d in read_corpus(first, second)] == [
        ("1", 'wheat, "up', f"{first}, line 1"),
        ("2", "[sic]\tcorn", f"{first}, line 3"),
        ("3", "oil", f"{second}, line 1"),
    ]


def test_examples_without_ids_get_stable_ones_that_keep_files_apart(write):
    first, second = write("a.txt", "__label__x a\n__label__y a"), write("b.txt", "__label__x b")
    ids = [document.id for document in labelled(first) + labelled(second)]
    assert len(set(ids)) == 3
    assert [document.id for document in labelled(first, second)] == ids


def test_a_named_format_overrides_the_guess(write):
    path = write("a.csv", '{"a"\twheat <corn>\n')
    assert summary(labelled(path, format="annif-tsv")) == [('{"a"', ["wheat", "corn"])]
    assert summary(read_corpus(path, format="text")) == [('{"a"\twheat <corn>', [])]
    with pytest.raises(InputError, match='Did you mean "fasttext"'):
        labelled(path, format="fastext")


def test_annif_titles_may_open_a_quote_and_never_close_it(write):
    path = write("a.tsv", f'"Open\t<{A}>\nA 5"\t<{B}>\n"Two\nlines"\t<{A}>\n')
    assert summary(labelled(path)) == [('"Open', [A]), ('A 5"', [B]), ("Two\nlines", [A])]


def test_an_annif_title_is_not_taken_for_a_header(write):
    path = write("a.tsv", f"Wheat\t<{A}>\nContent\t<{B}>\n")
    assert summary(labelled(path)) == [("Wheat", [A]), ("Content", [B])]


def test_ids_and_labels_keep_their_spelling(write):
    decomposed = unicodedata.normalize("NFD", "É")
    path = write("a.csv", f"id,text,labels\n01000000,a,NA;null;1;Wheat ;Wheat;É;{decomposed}\n")
    assert labelled(path) == [Document("01000000", "a", ["NA", "null", "1", "Wheat", "É"])]


@pytest.mark.parametrize(
    ("cell", "separator", "labels"),
    [
        ("wheat, corn", None, ["wheat", "corn"]),
        ("money market,corn", None, ["money market", "corn"]),
        ("money market", None, ["money market"]),
        ("crime, law and justice; sport", None, ["crime, law and justice", "sport"]),
        ("['a, b', \"c's\"]", None, ["a, b", "c's"]),
        ("['a' 'b']", None, ["a", "b"]),
        ("[]", None, []),
        ("[misc]", None, ["misc"]),
        (f"{A},{B}", None, [A, B]),
        (f"{A},_Texas", None, [f"{A},_Texas"]),
        ("a|b", ";", ["a|b"]),
        ("a b", " ", ["a", "b"]),
    ],
)
def test_a_cell_may_hold_several_labels(tmp_path, cell, separator, labels):
    write_table(tmp_path / "a.csv", [["text", "labels"], ["a", cell]])
    [document] = labelled(tmp_path / "a.csv", columns=Columns(label_separator=separator))
    assert document.labels == labels


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", 'text,labels\na,"crime, law and justice"', "line 2: .*label_separator="),
        ("a.csv", "text,labels\na,x;y\nb,x|y", "line 3: .*label_separator="),
        ("a.csv", "text,topic,tags\na,b,c", 'line 1: any of "topic", "tags".*labels='),
        ("a.csv", "text,thema\na,b", 'line 1: .*"thema".*labels='),
        ("a.jsonl", '{"text": "a", "thema": "b"}', '"thema".*labels='),
        ("a.jsonl", '{"text": "a", "category": ["b"], "category_scores": [1]}', "predictions"),
        ("a.csv", "text,tags\na,{'x': 0.5}", "line 2: .*not a list of labels"),
        ("a.txt", "just text", "no line has a label"),
    ],
)
def test_unclear_labels_stop_training_but_not_classifying(write, name, content, message):
    path = write(name, content)
    with pytest.raises(InputError, match=message):
        labelled(path)
    assert list(read_corpus(path))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "title,story,labels\na,b,c", '1: .*"story".*text='),
        ("a.csv", "text,text\na,b", "1: .*have one name"),
        ("a.tsv", "17\twhat is wheat", "1: .*text=.*format="),
        ("a.tsv", f"a\t<{A}>\nb\tc\t<{B}>", "2: more cells than a text and its labels"),
        ("a.tsv", f"story\tthema\na\t<{A}>", '1: "thema" is not a list of URIs'),
        ("a.jsonl", '{"text": "a"}\n{"text": "b', "2: not valid JSON: Unterminated"),
        ("a.jsonl", '{"text": "a"}\n["b"]', "2: a document is a JSON object"),
        ("a.jsonl", '{"text": "a"}\n{"txt": "b"}', '2: .*"txt".*text='),
        ("a.jsonl", '{"text": {"en": "a"}}', '1: "text" must be text'),
        ("a.jsonl", '{"text": "a", "labels": [[0, 1, "b"]]}', "1: .*not a list of labels"),
        ("a.jsonl", '{"text": "a", "id": "' + "b" * 3000 + '"}', "1: .*over 2,000 characters"),
        ("a.jsonl", '{"text": ' + "[" * 100_000, "1: the JSON is nested too deeply"),
        ("a.json", "[" * 100_000, "1: the JSON is nested too deeply"),
        ("a.json", '[\n{"text": "a"},\n{"text":\nb}]', "4: not valid JSON"),
        ("a.json", '[\n{"text": "a"}', '2: not valid JSON: expecting "," or "]"'),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_corpus_is_refused_with_file_line_and_cause(write, name, content, message):
    with pytest.raises(InputError, match=f"{name}, line {message}"):
        list(read_corpus(write(name, content)))


def test_options_name_unusual_columns_and_nested_fields(write):
    columns = Columns(text="doc.story", labels="Thema", id="nr", title="kopf", label_separator="/")
    table = write("a.csv", "Title,Export\nnr,kopf,doc.story,thema\n1,T,a,x/y\n")
    lines = write("a.jsonl", '{"nr": 1, "kopf": "T", "doc": {"story": "a"}, "thema": "x/y"}')
    assert labelled(table, lines, columns=columns) == [Document("1", "a", ["x", "y"], "T")] * 2
    with pytest.raises(InputError, match='Did you mean "thema"'):
        labelled(table, columns=Columns(text="doc.story", labels="theme"))


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        ({"text": None, "labels": None, "id": None}, Document("9", "")),
        ({"id": 0, "text": ["a", "b"], "labels": [1, 2.0]}, Document("0", "a\nb", ["1", "2"])),
        ({"text": "a", "label": "a|b"}, Document("9", "a", ["a|b"])),
        ({"text": "a", "category": ["b"]}, Document("9", "a", ["b"])),
        ({"title": "T", "category": ["b"], "category_scores": {}}, Document("9", "", [], "T")),
        ({"text": "a", "categories": [{"id": "b", "assigned": True}]}, Document("9", "a")),
    ],
)
def test_a_record_becomes_a_document_without_predictions(record, expected):
    assert document_from_record(record, Columns(), "here", "9") == expected


def test_records_come_with_all_their_fields(write):
    path = write("a.jsonl", '{"text": "a\\ud800", "labels": NaN, "more": {"b": [1]}}')
    [(record, document)] = read_json_records(path)
    assert (list(record), record["more"]) == (["text", "labels", "more"], {"b": [1]})
    assert document == Document("1", "a\ud800")


@pytest.mark.parametrize(("name", "content"), [("a.txt", "abcd"), ("a.csv", "title,text\nab,cd")])
def test_a_document_over_the_limit_is_refused(write, monkeypatch, name, content):
    monkeypatch.setenv("MLES_MAX_DOCUMENT", "3")
    with pytest.raises(LimitError, match=r"line \d: .*MLES_MAX_DOCUMENT"):
        list(read_corpus(write(name, content)))


@given(st.lists(st.text(), max_size=8), st.integers(3, 40), st.sampled_from([None, 1]))
def test_an_array_is_read_alike_wherever_its_pieces_end(write, monkeypatch, texts, size, indent):
    monkeypatch.setattr("lucene_mles.readers.sources._PIECE", size)
    records = [{"text": text, "more": [-1.5e-9, False, None]} for text in texts]
    path = write("a.json", json.dumps(records, indent=indent))
    assert [record for record, _ in read_json_records(path)] == records


@given(st.sampled_from(sorted(SAME_CORPUS)), st.data())
def test_a_damaged_corpus_gives_documents_or_a_message_with_its_name(write, name, data):
    content = SAME_CORPUS[name].encode()
    cut = data.draw(st.integers(0, len(content)))
    noise = data.draw(st.binary(max_size=3) | st.sampled_from([b'"', b"\t", b"\r", b"[", b"\0"]))
    path = write(name, content[:cut] + noise + content[cut + data.draw(st.integers(0, 9)) :])
    try:
        places = [document.origin for document in labelled(path)]
    except InputError as error:
        places = [str(error)]
    assert all(place.startswith(str(path)) for place in places)


def test_several_text_columns_become_fields_in_the_given_order(write):
    table = write("a.csv", "id,Description,Title,Brand,contents\n1,d,t,b,c\n")
    [document] = read_corpus(table, columns=Columns(["brand", "title", "description", "contents"]))
    assert (document.title, document.contents, document.text) == ("t", "c", "t\nb\nd\nc")
    assert list(document.fields.items()) == [("brand", "b"), ("description", "d")]
    assert list(read_corpus(table, columns=Columns(["brand"]))) == [Document("1", "b", [], "t")]


def test_a_record_may_lack_a_text_column_but_a_whole_file_may_not(write):
    path = write("a.jsonl", '{"brand": "b"}\n{"about": {"it": "a"}}')
    found = read_corpus(path, columns=Columns(["brand", "about.it"]))
    assert [document.fields for document in found] == [{"brand": "b"}, {"about.it": "a"}]
    for file in (
        write("b.jsonl", '{"brand": "b", "name": "n"}'),
        write("a.csv", "brand,name\nb,n"),
    ):
        with pytest.raises(InputError, match=r'"nme" among .*Did you mean "name"'):
            list(read_corpus(file, columns=Columns(["brand", "nme"])))


def test_the_fields_of_a_model_are_read_once_where_a_record_has_them(write):
    columns = Columns(fields=("brand", "description"))
    path = write("a.jsonl", '{"Brand": "b", "text": "t"}\n{"description": "d"}\n{"text": "t"}')
    assert [(d.fields, d.contents) for d in read_corpus(path, columns=columns)] == [
        ({"brand": "b"}, "t"),
        ({"description": "d"}, ""),
        ({}, "t"),
    ]
    [row] = read_corpus(write("a.csv", "sku,brand\n1,b\n"), columns=columns)
    assert row.fields == {"brand": "b"}
    assert Columns(["a", "b"], title="t", fields=["b", "c"]).text_names == ("t", "a", "b", "c")


def test_a_blank_title_is_known_to_be_none(write):
    path = write("a.jsonl", '{"text": "a", "title": null}\n{"text": "a"}')
    assert [document.title for document in read_corpus(path)] == ["", None]
