import pytest

from lucene_mles.errors import InputError
from lucene_mles.readers.links import read_links
from lucene_mles.readers.tables import write_table

LINKS = [("007", "http://x/1"), ("a, b", "007")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv.gz", '# From\tTo\n# "draft\n007\t<http://x/1>\n\na, b\t007\t0.5\n'),
        ("a.csv", '\ufeff007,http://x/1\r\n"a, b",007\r\n'),
        ("a.csv", "007;http://x/1\na, b;007\n"),
        ("a.csv", "Links\nweight;Target ID;Source ID\n1;http://x/1;007\n1; 007 ;a, b\n"),
    ],
)
def test_links_are_read_with_or_without_a_header(write, name, content):
    assert list(read_links(write(name, content))) == LINKS


def test_links_are_read_from_a_workbook(tmp_path):
    write_table(tmp_path / "a.xlsx", [["# comment"], *LINKS])
    assert list(read_links(tmp_path / "a.xlsx")) == LINKS


@pytest.mark.parametrize("line", ["c d", "c\t", "\td"])
def test_half_a_link_is_refused_at_its_line(write, line):
    with pytest.raises(InputError, match=r"a\.tsv, line 2: a link is a source id and a target"):
        list(read_links(write("a.tsv", f"a\tb\n{line}\n")))
