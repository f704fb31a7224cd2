import json

import pytest

from lucene_mles.core.vocabulary import Concept, Vocabulary
from lucene_mles.errors import InputError


def examples(*labels):
    return "\n".join(json.dumps({"text": f"t{n}", "labels": own}) for n, own in enumerate(labels))


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["oil", "['gas'"], "2: .*half a pair of brackets"),
        (["oil", '"gas"'], "2: .*brackets or quotes round it"),
        (["oil", ["[gas]"]], "2: .*brackets or quotes round it"),
        (["oil", "oil#gas"], "2: .*label_separator='#'"),
        (["oil#tea", "oil#gas"], "1: .*label_separator='#'"),
        (["oil", "gas", "oil, gas"], "3: .*label_separator=','"),
        (["oil", "gas", "oil gas"], "3: .*label_separator=' '"),
        (["oil", "gas", "oil/gas"], "3: .*label_separator='/'"),
        ([["oil", "tea"], "gas", "oil|gas"], r"3: .*label_separator='\|'"),
        (["math.CO cs.CG", "hep-ph"], "1: .*label_separator=' '"),
        (["a", "a b", "a c", "a b c", "b c"], "2: .*label_separator=' '"),
        (["1", "2", "2.0"], "3: .*merge_labels"),
        (["http://x/1 http://x/2"], "1: .*label_separator=' '"),
        (["A > B", "A > B#A > C"], "2: .*label_separator='#'"),
        (["Oil", "oil"], '2: .*"oil" and "Oil" differ.*merge_labels'),
        (["oil", "oil."], "2: .*trailing stop"),
        ([[1, 0], [0, 1], [1, 1], [0, 0]], "1: every example has both"),
        ([0.25, 1, 0.5], "1: the labels are scores"),
    ],
)
def test_labels_that_look_misread_are_refused_unless_accepted(labels_in, labels, message):
    with pytest.raises(InputError, match=f"a.jsonl, line {message}.*accept_labels=True"):
        labels_in("a.jsonl", examples(*labels))
    assert labels_in("a.jsonl", examples(*labels), accept_labels=True)


@pytest.mark.parametrize(
    "labels",
    [
        ["C", "C#", "C++", "R", "D", "R&D", "TCP", "IP", "TCP/IP", "F#", ".NET", "Node.js"],
        ["http://x/a#b", "http://x/a", "http://x/A", "http://x/a#c"],
        ["devel::lang:c", "devel::lang:c++", "use::TODO", "money-fx", "money", "fx"],
        ["Mercury (planet)", "Snacks [salty]", "Men's", "'90s", '5" disks', '7"', ":)", "<=50K"],
        ["crime", "crime, law and justice", "arts, culture", "Sport", "Sport/Golf", "Sport/Polo"],
        ["card", "payment", "card payment", "lost card", "top up"],
        [0, 1, 1],
        [[0], [1], [0, 1]],
        ["a|b", "004.5", "0.5"],
    ],
)
def test_legitimate_ids_pass(labels_in, labels):
    assert len(labels_in("a.jsonl", examples(*labels))) == len(labels)


def test_new_labels_are_compared_with_a_models_and_its_own_are_beyond_doubt(labels_in):
    ids = ["Oil", "oil.", "gas", "gas#Oil"]
    assert labels_in("a.jsonl", examples("Oil", "oil.", "gas#Oil"), ids=ids)
    with pytest.raises(InputError, match='"Gas" and "gas" differ'):
        labels_in("a.jsonl", examples("Gas"), ids=ids)
    merged = labels_in("a.jsonl", examples("Gas", ["Tea", "TEA."]), ids=ids, merge_labels=True)
    assert merged == [["gas"], ["Tea"]]


CONCEPTS = [
    Concept("1", {"en": "Food, Drink", "de": "Essen"}),
    Concept("2", {"en": "Other"}, broader=("1",)),
    Concept("3", {"en": "Garden"}, {"en": ("Yard", "Essen")}),
    Concept("4", {"en": "Other"}, broader=("3",)),
    Concept("5", {"en": "Garden"}, retired=True),
    Concept("6", {"en": "3"}),
]
VOCABULARY = Vocabulary({concept.id: concept for concept in CONCEPTS})


def test_a_name_or_a_path_means_its_concept(labels_in):
    cells = ["garden", "Yard", "Essen", "Food, Drink", "Food, Drink > Other", "3;Garden", "new"]
    table = "text\tlabel\n" + "".join(f"t\t{cell}\n" for cell in cells)
    expected = [["3"], ["3"], ["1"], ["1"], ["2"], ["3"], ["new"]]
    assert labels_in("a.tsv", table, VOCABULARY) == expected


def test_a_category_that_the_model_has_keeps_its_id(labels_in):
    assert labels_in("a.jsonl", examples("Garden"), VOCABULARY, ["Garden"]) == [["Garden"]]


def test_a_name_of_several_concepts_is_refused(labels_in):
    with pytest.raises(InputError, match='line 1: "Other" is a name of the concepts "2", "4"'):
        labels_in("a.jsonl", examples("Other"), VOCABULARY)
