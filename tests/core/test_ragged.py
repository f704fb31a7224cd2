"""Each operation against the same on lists of lists."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lucene_mles.core import ragged
from lucene_mles.core.ragged import Rows

COLUMNS = 5
ROW = st.dictionaries(st.integers(0, COLUMNS - 1), st.integers(1, 2)).map(lambda d: [*d.items()])
TABLE = st.lists(ROW, max_size=8)
PLACES = st.sets(st.integers(0, 11)).map(sorted)


def _rows(table):
    pairs = [np.array(row, np.int32).reshape(-1, 2).T for row in table]
    return Rows.of(pairs, np.int32)


def _lists(rows):
    assert rows.indptr[-1] == len(rows.indices) == len(rows.values)
    return [list(zip(*rows.row(number), strict=True)) for number in range(rows.size)]


def _numbers(places, size):
    return np.array([place for place in places if place < size], np.int64)


@given(TABLE, st.lists(st.integers(0, 7)))
def test_take_gives_rows_in_the_order_asked(table, places):
    numbers = _numbers(places, len(table))
    assert _lists(ragged.take(_rows(table), numbers)) == [table[at] for at in numbers]


@given(TABLE, st.integers(0, 8))
def test_spans_stack_back_into_the_whole(table, cut):
    rows, cut = _rows(table), min(cut, len(table))
    parts = [ragged.span(rows, 0, cut), ragged.span(rows, cut, 99)]
    assert list(map(_lists, parts)) == [table[:cut], table[cut:]]
    assert _lists(ragged.stack(parts)) == table


@given(TABLE)
def test_keep_drops_entries_but_no_rows(table):
    rows = _rows(table)
    expected = [[entry for entry in row if entry[1] == 1] for row in table]
    assert _lists(ragged.keep(rows, rows.values == 1)) == expected


@given(TABLE, st.dictionaries(st.integers(0, 11), ROW))
def test_replace_rows_changes_and_adds_rows(table, new):
    numbers = _numbers(sorted(new), 12)
    replaced = ragged.replace_rows(_rows(table), numbers, _rows([new[at] for at in numbers]), 12)
    assert _lists(replaced) == [(dict(enumerate(table)) | new).get(at, []) for at in range(12)]


@given(st.lists(st.tuples(ROW, ROW, st.booleans()), max_size=8))
def test_changed_rows_are_those_that_differ(triples):
    old, new = [row for row, _, _ in triples], [a if same else b for a, b, same in triples]
    expected = [at for at in range(len(old)) if old[at] != new[at]]
    assert ragged.changed_rows(_rows(old), _rows(new)).tolist() == expected


@given(st.lists(st.tuples(ROW, ROW), max_size=8))
def test_look_up_finds_values_in_the_same_row(pairs):
    table, wanted = ([pair[side] for pair in pairs] for side in (0, 1))
    expected = [dict(held).get(index, 0) for held, row in pairs for index, _ in row]
    assert ragged.look_up(_rows(table), _rows(wanted)).tolist() == expected


@given(TABLE)
def test_transposing_swaps_rows_and_columns(table):
    expected = [
        [(at, dict(row)[column]) for at, row in enumerate(table) if column in dict(row)]
        for column in range(COLUMNS)
    ]
    assert _lists(_rows(table).transposed(COLUMNS)) == expected
