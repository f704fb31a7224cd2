import zipfile

import openpyxl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from lucene_mles.errors import InputError, LimitError
from lucene_mles.readers.sources import open_source
from lucene_mles.readers.tables import open_table, write_table

HEADER = ["id", "text"]
TRICKY = ["=", "'", '"', "\t", "\r", "\n", ",", ";", " ", "-", "\0", "_x000D_", "é", "a", "𠮷"]
CELLS = st.lists(st.sampled_from(TRICKY), max_size=6).map("".join) | st.text(max_size=5)


def rows_of(path):
    with open_source(path, "utf-8") as source:
        header, rows = open_table(source, lambda cells: "text" in cells)
        return [header, *rows]


def cells_of(path):
    return [row.cells for row in rows_of(path)]


def workbook(path, *sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


@pytest.mark.parametrize(
    "content",
    [
        'id,text\n1,"a, b"\n',
        '\ufeff\r\nid,text\r\n\r\n1,"a, b"\r\n,\r\n',
        'id,text\r1,"a, b"',
        "id;text\n1;a, b\n",
        "sep=;\nid;text\n1;a, b\n",
        "id\ttext\n1\ta, b\t\t\n",
        'id, text\n1, "a, b"\n',
        'Export of 3 May, "draft\ntext\n;\n"id";"text"\n"1";"a, b"\n',
        'id,text\n1,"a, b"\n\ufeffid,text\n',
    ],
)
def test_every_way_to_save_a_table_gives_the_same_cells(write, content):
    assert cells_of(write("a.csv", content)) == [HEADER, ["1", "a, b"]]


def test_a_row_has_the_number_of_its_first_line_and_the_width_of_the_header(write):
    path = write("a.csv", 'Title\nid,text,"my\nnotes"\n1,"a\nb"\n\n2,c,d\n')
    assert rows_of(path)[1:] == [(4, ["1", "a\nb", ""]), (7, ["2", "c", "d"])]


def test_a_single_column_keeps_its_commas(write):
    assert cells_of(write("a.csv", 'text\na, b\n"c; d"\n')) == [["text"], ["a, b"], ["c; d"]]


def test_quotes_in_an_unquoted_tsv_are_text(write):
    path = write("a.tsv", 'id\ttext\n1\t"No," she said\n2\ta 5" disk\n')
    assert cells_of(path)[1:] == [["1", '"No," she said'], ["2", 'a 5" disk']]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('id,text\n1,"open\n2,b\n', "line 2: a quote"),
        ('id,text\n1,"open\n2,"b"\n', "line 2: a quote"),
        ("id,text\n1,a, b\n", "line 2: 3 cells, but the header has 2"),
        ("id\ttext\n1\ta\n2 b\n", "line 3: no tab"),
    ],
)
def test_a_broken_table_is_refused_at_its_line(write, content, message):
    with pytest.raises(InputError, match=rf"a\.csv, {message}"):
        rows_of(write("a.csv", content))


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.xlsx", "a.csv.gz"])
@given(texts=st.lists(st.tuples(CELLS, CELLS), max_size=6))
@example(texts=[('a\t"b" c', "'=1")])
def test_what_is_written_is_read_back_exactly(tmp_path, name, texts):
    rows = [["text", "id", "more"], *([a, "1", b] for a, b in texts)]
    write_table(tmp_path / name, rows)
    assert cells_of(tmp_path / name) == rows


def test_no_written_string_is_a_formula(tmp_path):
    rows = [["=1+1", "+a", "-b", "@c", "\t=d", -2]]
    write_table(tmp_path / "a.csv", rows)
    write_table(tmp_path / "a.xlsx", rows)
    assert (tmp_path / "a.csv").read_bytes() == "\ufeff'=1+1,'+a,'-b,'@c,'\t=d,-2\r\n".encode()
    cells = openpyxl.load_workbook(tmp_path / "a.xlsx").active[1]
    assert [cell.data_type for cell in cells] == list("sssssn")


def test_what_cannot_be_written_is_explained(tmp_path):
    with pytest.raises(InputError, match="cannot be written"):
        write_table(tmp_path / "gone" / "a.csv", [HEADER])
    with pytest.raises(InputError, match="line 2: an xlsx cell holds at most"):
        write_table(tmp_path / "a.xlsx", [HEADER, ["1", "a" * 40_000]])


def test_a_workbook_is_read_as_it_is_shown(tmp_path):
    path = tmp_path / "a.xlsx"
    book = workbook(path, [["Notes"]], [["Title"], [], HEADER, [1000000, "a"], [2.0], [1.5, True]])
    book.worksheets[-1]["A4"].number_format = "00000000"
    book.worksheets[-1].merge_cells("B4:B5")
    book.save(path)
    assert rows_of(path)[1:] == [(4, ["01000000", "a"]), (5, ["2", "a"]), (6, ["1.5", "TRUE"])]


@pytest.mark.parametrize(
    ("sheets", "message"),
    [
        ([[HEADER, ["1", "a"]], [HEADER, ["2", "b"]]], 'any of the sheets "Sheet1", "Sheet2"'),
        ([[HEADER, ["1", "=A2"]]], "cell B2: this formula has never been calculated"),
    ],
)
def test_a_workbook_that_would_lose_data_is_refused(tmp_path, sheets, message):
    workbook(tmp_path / "a.xlsx", *sheets)
    with pytest.raises(InputError, match=message):
        rows_of(tmp_path / "a.xlsx")


def test_a_workbook_is_measured_before_it_is_unpacked(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", "a" * 2_000_000)
    monkeypatch.setenv("MLES_MAX_LINE", "1000000")
    with pytest.raises(LimitError, match="unpacked: over the limit"):
        rows_of(tmp_path / "a.xlsx")
