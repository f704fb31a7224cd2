import gzip
import subprocess
import sys
import tracemalloc

import pytest

from lucene_mles.core import limits
from lucene_mles.errors import InputError, LimitError
from lucene_mles.readers.corpus import read_corpus
from lucene_mles.readers.sources import read_text


def test_text_comes_without_compression_mark_or_carriage_returns(write):
    path = write("règles à moi.toml.gz", "\ufeff\r\né\r\nb")
    assert read_text(path, limits.RULES_FILE) == "\né\nb"


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le"])
def test_another_encoding_is_refused_until_it_is_named(write, encoding):
    path = write("a.txt", "wheat\nÉconomie\n".encode(encoding))
    with pytest.raises(InputError, match=r"a\.txt, line \d: .* not UTF-8 .* `encoding="):
        list(read_corpus(path))
    assert [d.contents for d in read_corpus(path, encoding=encoding)] == ["wheat", "Économie"]


@pytest.mark.parametrize("read", [read_corpus, lambda path: read_text(path, limits.LINE)])
@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"fine\n" * 5000 + b"caf\xe9\n", "line 5001: these bytes are not UTF-8"),
        (b"%PDF-1.7\n", "line 1: this file is a PDF"),
        (b"PK\x03\x04rest", "line 1: .*ZIP"),
        (b"{\\rtf1 a}", "line 1: .*RTF"),
        (b"a".ljust(257, b"\0") + b"ustar\0", "line 1: .*TAR"),
        (gzip.compress(b"text\n" * 9000)[:-20], "file is truncated"),
        (gzip.compress(gzip.compress(b"text")), "is a GZ"),
    ],
    ids=["latin-1", "pdf", "zip", "rtf", "tar", "truncated", "twice"],
)
def test_bytes_that_are_not_text_are_named_for_what_they_are(write, read, content, message):
    with pytest.raises(InputError, match=rf"a\.txt.*{message}"):
        list(read(write("a.txt", content)))


def test_a_nul_is_text_and_a_caller_without_the_option_is_not_told_of_it(write):
    assert read_text(write("a.txt", "a\0bc"), limits.LINE) == "a\0bc"
    with pytest.raises(InputError, match=r"Save the file as UTF-8\.$"):
        read_text(write("a.toml", b"caf\xe9"), limits.LINE)


def test_a_missing_file_a_folder_and_an_unknown_encoding_are_explained(write, tmp_path):
    with pytest.raises(InputError, match=r"gone\.txt: no such file"):
        read_text(tmp_path / "gone.txt", limits.LINE)
    with pytest.raises(InputError, match="is a folder"):
        read_text(tmp_path, limits.LINE)
    with pytest.raises(InputError, match='"ansi9" is unknown'):
        read_text(write("a.txt", "a"), limits.LINE, "ansi9")


@pytest.mark.parametrize(
    ("name", "start", "filler"),
    [
        ("a.txt.gz", "", "a"),
        ("a.jsonl.gz", '{"text": "', "a"),
        ("a.json.gz", '[{"text": "', "a"),
        ("a.csv.gz", 'id,text\n1,"', "a" * 99 + "\n"),
    ],
)
def test_an_endless_line_is_refused_without_being_held(write, monkeypatch, name, start, filler):
    path = write(name, start + filler * (20_000_000 // len(filler)))
    monkeypatch.setenv("MLES_MAX_LINE", "100000")
    tracemalloc.start()
    try:
        with pytest.raises(LimitError, match=r"line \d.*MLES_MAX_LINE"):
            list(read_corpus(path))
        assert tracemalloc.get_traced_memory()[1] < 4_000_000
    finally:
        tracemalloc.stop()


def test_limits_count_unpacked_bytes(write, monkeypatch):
    monkeypatch.setenv("MLES_MAX_LINE", "1000")
    path = write("a.txt.gz", "é" * 600)
    with pytest.raises(LimitError):
        read_text(path, limits.LINE)
    with pytest.raises(LimitError):
        list(read_corpus(path))


def test_piped_lines_are_answered_as_they_arrive_with_no_heavy_import():
    script = """if True:
        import sys
        from lucene_mles.readers import corpus
        from lucene_mles.readers import links
        from lucene_mles.readers import vocabularies
        for document in corpus.read_corpus("-"):
            print(document.contents, flush=True)
        print(sorted({"numpy", "openpyxl", "pyoxigraph", "pyarrow", "jnius"} & set(sys.modules)))
    """
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        for text in ("wheat\n", "corn\n"):
            print(text, end="", file=process.stdin, flush=True)
            assert process.stdout.readline() == text
        assert process.communicate()[0] == "[]\n"
