import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lucene_mles.errors import InputError
from lucene_mles.rules.matcher import VETO
from lucene_mles.rules.merging import united
from lucene_mles.rules.rule_set import Rule, RuleSet

WORDS = ["corn", "wheat", "beer", "oil"]
TEXTS = [" ".join(w for bit, w in enumerate(WORDS) if n >> bit & 1) for n in range(16)]
TERMS = st.just(()) | st.lists(st.sampled_from(WORDS), min_size=1, max_size=2).map(tuple)
EXPRESSIONS = st.sampled_from(["corn", "wheat OR oil", "oil AND NOT corn", "(beer) OR (corn)"])


@st.composite
def pairs(draw):
    """Mostly with the same kinds of veto, or nearly all would be refused."""
    kinds = {key: st.just("") | EXPRESSIONS for key in ("require", "exclude")} | {"negative": TERMS}
    if draw(st.integers(0, 3)):
        kinds = {key: draw(st.sampled_from([st.just(""), EXPRESSIONS])) for key in kinds}
        kinds["negative"] = st.just(draw(TERMS))
    rules = st.builds(
        Rule,
        positive=TERMS,
        relevant=TERMS,
        irrelevant=TERMS,
        include=st.just("") | EXPRESSIONS,
        action=st.sampled_from(["accept"] * 5 + ["reject"]),
        **kinds,
    )
    return {id: draw(rules) for id in ("corn", "grain") if draw(st.integers(0, 5))}


@settings(max_examples=300)
@given(rules=pairs())
def test_a_merged_category_covers_what_either_did_or_the_merge_is_refused(bench, rules):
    before = {id: rules.get(id, Rule()) for id in ("corn", "grain")}
    try:
        merged = united(RuleSet(rules), "corn", "grain").rules
    except InputError:
        assert any(rule.negative or rule.require or rule.exclude for rule in before.values())
        return
    assert "corn" not in merged
    for row in bench(before | {"merged": merged.get("grain", Rule())}).outcomes(TEXTS):
        assert row["merged"][0] >= max(row["corn"][0], row["grain"][0])
        if before["corn"].negative == before["grain"].negative == ("beer",):
            assert merged["grain"].negative == ("beer",)


def test_a_veto_that_both_have_is_kept(bench):
    rules = {"a": Rule(("corn",), exclude="beer"), "b": Rule(("wheat",), exclude="beer OR oil")}
    rows = bench(united(RuleSet(rules), "a", "b").rules).outcomes(["corn beer", "rye", "corn oil"])
    assert [row["b"][0] == VETO for row in rows] == [True, True, False]


def test_a_conflict_is_named():
    with pytest.raises(InputError, match=r'rule of "corn" has negative "beer".*"grain" takes'):
        united(RuleSet({"corn": Rule(negative=("beer",))}), "corn", "grain")


def test_a_merge_does_not_bind_the_target_to_the_sources_positive_terms(editable):
    text = "Wheat exports rose as farmers sold more of the harvest."
    target = editable.classify(text)[0].id
    editable.add_category("maize")
    editable.set_rule("maize", Rule(positive=("corn", "maize"), irrelevant=("wheat",)))
    editable.merge_categories("maize", target)
    assert editable.classify(text)[0].id == target
    rule = editable.commit.rules.rules[target]
    assert rule == Rule(relevant=("corn", "maize"), note="Irrelevant before the merge: wheat")
