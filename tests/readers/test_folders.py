import pytest

from lucene_mles.core.documents import Document
from lucene_mles.errors import InputError
from lucene_mles.readers.corpus import read_corpus


@pytest.fixture
def read(write, tmp_path):
    def read(files, need_labels=True):
        for name, content in files.items():
            write(name, content)
        return list(read_corpus(tmp_path, need_labels=need_labels))

    return read


def test_folders_name_categories_and_copies_are_one_document(read):
    files = {"grain/1.txt": "a\r\n", "wheat/1.txt": "a", "Économie/1.txt": "b", "x/y/2.gz": "c"}
    litter = {"README.md": "about", "grain/.DS_Store": b"\xff", "__MACOSX/1.txt": b"\xff"}
    assert read(files | litter) == [
        Document("grain/1.txt", "a", ["grain", "wheat"]),
        Document("Économie/1.txt", "b", ["Économie"]),
        Document("x/y/2.gz", "c", ["x/y"]),
    ]


def test_annif_subject_files_label_the_text_of_the_same_name(read):
    first = {"a.1.txt": "a", "a.1.tsv": "<http://x/1>\tWheat\n\n", "a.1.key": "ignored"}
    assert read(first | {"b.txt": "b", "b.key": "money market\n"}) == [
        Document("a.1", "a", ["http://x/1"]),
        Document("b", "b", ["money market"]),
    ]


def test_an_anserini_folder_is_read_file_by_file(read):
    files = {"b/docs.json": '[{"id": "y", "contents": "b"}]', "a.jsonl.gz": '{"contents": "a"}'}
    assert read(files, need_labels=False) == [Document("1", "a"), Document("y", "b")]


def test_a_link_back_to_the_folder_is_not_followed_for_ever(read, tmp_path):
    (tmp_path / "loop").symlink_to(tmp_path)
    assert read({"a.txt": "a"}, need_labels=False) == [Document("a.txt", "a")]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "holds no files"),
        ({"a.txt": "a"}, "no labels"),
        ({"a.txt": "a", "a.key": "x", "b.txt": "b"}, r"b\.txt: no b\.tsv or \.key"),
        ({"x/a.txt": "a", "b.jsonl": "{}"}, r"b\.jsonl holds many documents and a\.txt"),
        ({"x/a.pdf": "%PDF-1.4"}, r"a\.pdf, line 1: this file is a PDF"),
    ],
)
def test_an_unclear_folder_is_refused(read, files, message):
    with pytest.raises(InputError, match=message):
        read(files)
