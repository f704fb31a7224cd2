import re

import pytest

from lucene_mles.core.packing import pack, unpack
from lucene_mles.errors import InputError, LimitError
from lucene_mles.rules.rule_set import Rule, RuleSet, rule_from_mapping

RULES = RuleSet(
    {"a": Rule(positive=("list:x",), strength=0.0), "b": Rule(include="oil AND list:y@2")},
    {"x": ("wheat",), "y": ("gas", "coal")},
)


def test_a_rule_set_survives_packing():
    assert unpack(pack(RULES), RuleSet) == RULES


def test_edits_return_a_new_set_and_keep_the_lists():
    edited = RULES.with_rule("<http://x/1> ", Rule()).with_rule("a", None).renamed("b", "c")
    assert edited == RuleSet({"http://x/1": Rule(), "c": RULES.rules["b"]}, RULES.lists)
    assert RULES.only(["b", "z"]) == RuleSet({"b": RULES.rules["b"]}, RULES.lists)
    assert list(RULES.rules) == ["a", "b"]


def test_renaming_onto_a_category_merges_the_rules():
    assert RULES.renamed("a", "b").rules == {"b": RULES.rules["b"].merged(RULES.rules["a"])}


def test_a_category_changes_with_its_rule_or_with_a_list_that_it_uses():
    assert RULES.changed(RULES) == set()
    assert RULES.changed(RULES.renamed("a", "c")) == {"a", "c"}
    assert RULES.changed(RuleSet(RULES.rules, RULES.lists | {"y": ("gas",), "z": ()})) == {"b"}


def test_merged_rules_take_both_sets_of_terms_and_drop_vetoes_against_each_other():
    racing = Rule(positive=("circuit",), negative=("nascar", "truck"), include="f1", note="Cars")
    nascar = Rule(positive=("nascar", "circuit"), include="daytona", require="race", strength=2)
    assert racing.merged(nascar) == Rule(
        positive=("circuit", "nascar"),
        negative=("truck",),
        include="(f1) OR (daytona)",
        require="race",
        strength=2,
        note="Cars",
    )


def test_merging_many_rules_does_not_nest_their_expressions():
    rule = Rule(include='(a) AND ")"')
    for word in ("b", "(c d)"):
        rule = rule.merged(Rule(include=word))
    assert rule.include == '((a) AND ")") OR (b) OR (c d)'


def test_a_mapping_is_brought_to_one_spelling():
    mapping = {"positive": " cafe\u0301  noir", "relevant": [747, ""], "action": "Reject"}
    assert rule_from_mapping(mapping | {"strength": None}, "") == Rule(
        positive=("café noir",), relevant=("747",), action="reject"
    )


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        ({"postive": []}, 'Did you mean "positive"?'),
        ({"positive": "wheat, corn"}, "here positive: write several terms as a list"),
        ({"positive": [["wheat"]]}, "a term is text"),
        ({"positive": [True]}, "a term is text"),
        ({"include": ["a", "b"]}, "Join alternatives with OR"),
        ({"action": "drop"}, "neither"),
        *(({"strength": value}, "from 0 to") for value in (-1, float("nan"), 1e9, "1", True)),
        (["wheat"], "a table of keys"),
    ],
)
def test_a_wrong_mapping_is_explained(mapping, message):
    with pytest.raises(InputError, match=re.escape(message)):
        rule_from_mapping(mapping, "here")


def test_too_many_terms_are_refused(monkeypatch):
    monkeypatch.setenv("MLES_MAX_RULE_TERMS", "2")
    with pytest.raises(LimitError):
        rule_from_mapping({"positive": ["a", "b"], "negative": ["c"]}, "here")
