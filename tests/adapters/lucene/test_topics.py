import pytest

from lucene_mles.adapters.lucene.topics import read_topics
from lucene_mles.errors import InputError
from lucene_mles.readers.tables import write_table

TOPICS = {"1": "wheat, corn", "2": "oil"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "content",
    [
        "1\twheat, corn\n2\toil\n",
        'qid\tquery\n"1"\t"wheat, corn"\n"2"\t"oil"\n',
        "Topics of May\nQuery;Notes;Topic ID\nwheat, corn;;1\noil;x;2\n;;\n",
        '1,"wheat, corn"\n2,oil\n',
        "<top>\n<num> 1\n<title> wheat, corn\n<top>\n<num> 2\n<title> oil",
        "<topics><top><num>1</num><title>wheat, corn</title></top><top><num>2<title>oil</top>",
    ],
)
def test_topics_are_read_as_they_are_saved(tmp_path, content, encoding):
    (tmp_path / "a").write_text(content, encoding, newline="\r\n")
    assert read_topics(tmp_path / "a") == TOPICS


def test_topics_are_read_from_a_workbook(tmp_path):
    write_table(tmp_path / "a.xlsx", [["id", "query"], *TOPICS.items()])
    assert read_topics(tmp_path / "a.xlsx") == TOPICS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Nummer\tAnfrage\n1\ta\n2\tb", "line 1: .*looks like a header"),
        ("\n<top>\n<num> 1\n<title> a\n</top>\n<top>\n<num> 2", "line 6: this topic lacks"),
    ],
)
def test_topics_that_would_be_misread_are_refused(tmp_path, content, message):
    (tmp_path / "a").write_text(content)
    with pytest.raises(InputError, match=message):
        read_topics(tmp_path / "a")
