import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lucene_mles.core.documents import clean_id
from lucene_mles.errors import InputError
from lucene_mles.readers.labels import LabelCells, labels_of


def split(cell, separator=None):
    cells = LabelCells(separator, True, lambda label: False)
    return [label.strip() for label in cells.split(cell) if label]


@pytest.mark.parametrize(
    "cell",
    [
        "[money market, oil]",
        '["money market","oil"]',
        "['money market' 'oil']",
        "[u'money market', u'oil']",
        "('money market', 'oil')",
        "{'money market', 'oil'}",
        '{"money market",oil}',
        "ARRAY['money market','oil']",
        'c("money market", "oil")',
        "WrappedArray(money market, oil)",
        "frozenset({'money market', 'oil'})",
        "array(['money market', 'oil'], dtype=object)",
        "[np.str_('money market'), np.str_('oil')]",
        "{'money market': 1, 'corn': 0, 'oil': True}",
        '{"money market": 1.0, "corn": false, "oil": true}',
        '{"choices": ["money market", "oil"]}',
        "[{'id': 'money market', 'x': None}, {'name': 'oil'}]",
    ],
)
def test_a_list_is_read_however_it_is_printed(cell):
    assert split(cell) == ["money market", "oil"]
    assert [label.strip() for label in labels_of(cell)] == ["money market", "oil"]


@pytest.mark.parametrize(
    ("cell", "labels"),
    [
        ("[ 2 14]", ["2", "14"]),
        ("[007, 8]", ["007", "8"]),
        ("(2, 14)", ["2", "14"]),
        ("[004.5, 1.10]", ["004.5", "1.10"]),
        ("[0. 1. 1.]", ["1", "2"]),
        ("0,0,1", ["2"]),
        ("[False  True]", ["1"]),
        ("<python><c#>", ["python", "c#"]),
        ("['it''s']", ["it's"]),
        ('{"taxonomy": [["A", "B"], ["C"]]}', ["A > B", "C"]),
        *((empty, []) for empty in ("[]", "{}", "()", "set()", "character(0)")),
        *((name, [name]) for name in ("(none)", "Mercury (planet)", "[a] or [b]", "C#", "(1)")),
    ],
)
def test_numbers_marks_and_names_with_brackets_are_told_apart(cell, labels):
    assert split(cell) == labels


@pytest.mark.parametrize(
    ("cell", "separator", "labels"),
    [
        ("C##java#F#", "#", ["C#", "java", "F#"]),
        ("C+++java+C++", "+", ["C++", "java", "C++"]),
        ("http://x/a#1#http://x/a#2", "#", ["http://x/a#1", "http://x/a#2"]),
        ("[a b]", " ", ["a", "b"]),
        ('["a;b"]', ";", ["a;b"]),
    ],
)
def test_a_chosen_separator_leaves_the_signs_of_names(cell, separator, labels):
    assert split(cell, separator) == labels


def test_two_annotators_who_chose_1_are_not_marks_by_position():
    assert labels_of([["1"], "1"]) == ["1", "1"]
    assert labels_of([{"name": "x"}]) == ["x"]


@pytest.mark.parametrize("value", [{"a": 0.7, "b": 0.1}, [[0, 4, "ORG"]], {"a": {"b": 1}}])
def test_scores_and_spans_are_not_labels(value):
    with pytest.raises(InputError, match="not a list of labels"):
        labels_of(value)


@given(st.lists(st.text("ab'\",\\ é[]{}:", min_size=1), max_size=5))
def test_what_python_json_and_numpy_print_is_read_back(labels):
    for printed in (repr(labels), repr(tuple(labels)), json.dumps(labels), str(np.array(labels))):
        assert labels_of(printed) == labels


@given(st.text("a1'\",\\ []{}():c", max_size=12))
def test_any_cell_gives_strings_or_a_message(cell):
    try:
        labels = labels_of(cell)
    except InputError:
        labels = []
    assert all(isinstance(label, str) for label in labels)


def test_brackets_round_any_uri_are_dropped():
    ids = ["<urn:x:1>", "<gnd:1>", "<http://x/1>", "<b>", "<=50K"]
    assert list(map(clean_id, ids)) == ["urn:x:1", "gnd:1", "http://x/1", "<b>", "<=50K"]
