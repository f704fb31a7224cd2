import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lucene_mles.errors import InputError
from lucene_mles.lucene.analysis.analyzer import analyzer_for
from lucene_mles.lucene.analysis.config import IndexConfig
from lucene_mles.lucene.analysis.terms import TermDictionary
from lucene_mles.rules.matcher import INCLUDE, PASS, VETO, Finding, Matcher, compile_rules
from lucene_mles.rules.reading import Cues
from lucene_mles.rules.rule_set import Rule, RuleSet

WORDS = st.sampled_from("wheat corn share shares oil price bank".split())
TERMS = st.lists(
    st.lists(WORDS, min_size=1, max_size=3).map(" ".join) | st.just("exact:IT"), max_size=3
).map(tuple)
# Each expression with its meaning, for a text's terms and the text itself.
EXPRESSIONS = {
    "": None,
    "wheat": lambda terms, text: "wheat" in terms,
    "NOT oil": lambda terms, text: "oil" not in terms,
    "bank AND NOT (corn OR oil)": lambda terms, text: terms & {"bank", "corn", "oil"} == {"bank"},
    '"oil price"': lambda terms, text: "oil price" in text,
    'corn AND NOT "oil price"': lambda terms, text: "corn" in terms and "oil price" not in text,
    "exact:IT AND bank": lambda terms, text: "IT" in text and "bank" in terms,
    "unk* OR NOT wheat": lambda terms, text: "unknown" in terms or "wheat" not in terms,
    "(oil corn bank)@2": lambda terms, text: len(terms & {"oil", "corn", "bank"}) >= 2,
}
EXPRESSION = st.just("") | st.sampled_from(list(EXPRESSIONS))
RULES = st.builds(
    Rule,
    positive=TERMS,
    negative=st.just(()) | TERMS,
    relevant=TERMS,
    irrelevant=TERMS,
    include=EXPRESSION,
    require=EXPRESSION,
    exclude=EXPRESSION,
    action=st.sampled_from(["accept"] * 5 + ["reject"]),
)
TEXTS = st.lists(WORDS | st.sampled_from(["IT", "it", "unknown", "oil price"]), max_size=7).map(
    " ".join
)


def reference(rule, text, analyzer):
    terms = set(analyzer.terms(text))

    def found(written):
        sets = {frozenset(analyzer.terms(term)) for term in written if term != "exact:IT"}
        return sum(each <= terms for each in sets) + ("exact:IT" in written and "IT" in text)

    def holds(expression):
        return expression and EXPRESSIONS[expression](terms, text)

    boost = round((1 + found(rule.positive + rule.relevant)) / (1 + found(rule.irrelevant)), 4)
    if rule.action == "reject" or found(rule.negative) or holds(rule.exclude):
        return VETO, 1.0
    if holds(rule.include):
        return INCLUDE, boost
    if (rule.positive and not found(rule.positive)) or (rule.require and not holds(rule.require)):
        return VETO, 1.0
    return PASS, boost


@settings(max_examples=150)
@given(rules=st.lists(RULES, max_size=4), texts=st.lists(TEXTS, max_size=8))
def test_firings_and_findings_agree_with_the_reference(bench, rules, texts):
    rules = {f"c{number}": rule for number, rule in enumerate(rules)}
    one = bench(rules, known=["other", "bank"])
    closed = [bool(r.positive or r.require or r.action == "reject") for r in rules.values()]
    assert one.matcher.needs_rule.tolist() == [False, *closed]
    for text, row in zip(texts, one.outcomes(texts), strict=True):
        for category, rule in rules.items():
            verdict, boost = reference(rule, text, one.analyzer)
            assert row[category] == (verdict, boost)
            effects = [finding.effect for finding in one.matcher.findings(text, category)]
            assert ("veto" in effects) == (verdict == VETO)
            assert ("include" in effects) == (verdict == INCLUDE)
            if verdict != VETO:
                assert (
                    round((1 + effects.count("boost")) / (1 + effects.count("lower")), 4) == boost
                )


def test_the_boost_counts_terms_that_are_distinct_after_analysis(bench):
    rule = Rule(
        positive=("share",),
        relevant=("shares", "money_market", "markets money", "bank"),
        irrelevant=("river",),
    )
    (row,) = bench({"c": rule}).outcomes(["Money: shares and more shares on the river market"])
    assert row["c"] == (PASS, (1 + 2) / (1 + 1))


def test_firings_have_the_promised_types(bench):
    one = bench({"c": Rule(relevant=("wheat",), include='"a1 b1"')})
    firings = one.matcher.match(one.count(["wheat a1 b1"]), ["wheat a1 b1"])
    assert [array.dtype for array in firings] == [np.int64, np.int32, np.float32, np.int8]


def test_findings_point_at_the_words_and_name_what_is_missing(bench):
    rule = Rule(positive=("rye", "oats"), negative=("Formula 1",), require='"oil prices"')
    matcher = bench({"c": rule, "gone": Rule(action="reject")}).matcher
    assert matcher.findings("😀 1 formulas", "c") == [
        Finding("negative", "Formula 1", "veto", [(2, 3), (4, 12)]),
        Finding("positive", "rye, oats", "veto"),
        Finding("require", '"oil prices"', "veto"),
    ]
    assert matcher.findings("Rye, oil price", "c") == [
        Finding("positive", "rye", "boost", [(0, 3)]),
        Finding("require", '"oil prices"', "pass", [(5, 14)]),
    ]
    assert matcher.findings("rye", "gone") == [Finding("action", "reject", "veto")]
    assert matcher.findings("rye", "without a rule") == []


@pytest.mark.parametrize(
    ("term", "yes", "no"),
    [
        ("exact:IT", ["IT", "(IT)", "the IT's", "IT-based", "“IT”", "IT业"], ["it", "ITS", "BIT"]),
        ("exact:US", ["US$5", "us and US."], ["us", "USA", "U.S.", "US\u0301"]),
        ("exact:C++", ["in C++, too"], ["in C, too", "in c++"]),
        ("exact:The Who", ["The\n Who"], ["the Who", "Who The"]),
        ("exact:Été", ["Été", "E\u0301te\u0301"], ["été"]),
        ("title:exact:WHO", ["WHO warns\nof flu"], ["Flu\nWHO warns", "WHO warns"]),
        ("title:oil price", ["Price of oil\nup"], ["Oil\nprice"]),
        ('"oil price"', ["oil prices"], ["price oil"]),
        ("“oil price”~1", ["oil spot price"], ["oil spot market price"]),
        ("vaccinat* rate", ["Vaccination rates"], ["vaccine rates", "vaccination"]),
        ("economy*", ["(Economy)"], ["economic"]),
        ("economi*", ["economy", "economist"], ["econometrics"]),
        ("th*", ["thin"], ["the", "moth"]),
        ("list:cereals", ["rye", "wheat"], ["durum"]),
        ("C*-algebra: a primer", ["primer on C algebras"], ["primer"]),
        ("cafe\u0301", ["café", "cafe\u0301", "cafe"], ["cave"]),
        ("C++", ["in C++17", "c++"], ["Vitamin C", "C#"]),
        ("exact:AT&T", ["AT&amp;T", "<b>AT&T</b>"], ["at&t"]),
        ("exact:Inflation", ["In\u00adﬂa-\ntion"], ["inflation", "<a href='Inflation'>x</a>"]),
        ("inflatio*", ["in\u00adﬂa-\ntionary", "&#105;nflation"], ["<style>inflation</style>"]),
        ("title:oil", ["<html>\n<h1>Oil</h1><p>up"], ["<h1>Up</h1><p>oil"]),
        ('"oil price"', ["<b>oil</b>&nbsp;<i>price</i>"], ["oil <IBM> price"]),
        ("a|b", ["a|b"], ["a"]),
        ("😀", ["so 😀"], ["so"]),
        ("x\0y \ud800𠮷", ["𠮷 x\0y\ud800"], ["x"]),
        pytest.param("w" * 10_000, ["w" * 10_000], ["w"], id="long"),
    ],
)
def test_a_term_matches_what_its_author_means(matching, term, yes, no):
    assert matching((term,), yes + no) == yes


@pytest.mark.parametrize(
    ("config", "query", "yes", "no"),
    [
        ({"language": "de"}, "haus*", ["Häuser", "Haustür"], ["Maus"]),
        ({"language": "fr"}, "économi*", ["l'économie"], ["écologie"]),
        ({"language": "zh"}, "世界卫生 AND exact:WHO", ["据WHO世界卫生组织"], ["WHO卫生世界"]),
        ({"language": "ja"}, '"東京都" OR 大*', ["東京都に住む", "大阪へ"], ["都と東京"]),
        ({"language": "pl"}, ("mam",), ["mamy", "mieć"], ["kot"]),
        ({"word_pairs": True}, '"oil price" AND rise', ["oil prices rise"], ["price oil rise"]),
    ],
)
def test_rules_follow_the_models_analyser(matching, config, query, yes, no):
    assert matching(query, yes + no, **config) == yes


def test_a_text_is_read_only_when_counts_leave_a_question_open(bench):
    class Watched(list):
        def __getitem__(self, row):
            read.append(row)
            return super().__getitem__(row)

    rules = {
        "a": Rule(positive=("oil",), require="title:oil OR NOT (corn AND bank)"),
        "b": Rule(include='"super bowl" OR (exact:AS AND bank)', negative=("exact:Who",)),
    }
    read, texts = [], ["oil corn", "bowl super", "super AS", "bank", "who"]
    bench(rules).outcomes(texts, Watched(texts))
    assert read == [1, 3, 4]


def test_without_the_text_phrases_and_prefixes_go_by_counts_and_exact_terms_fail(bench):
    expressions = ['"super bowl"', "sup*", "exact:bowl", '"super cup"', "title:sup*"]
    one = bench({text: Rule(include=text) for text in expressions})
    (row,) = one.outcomes(["bowl super"], [""])
    assert [text for text in expressions if row[text][0] == INCLUDE] == expressions[:2]


def test_many_prefixes_match_as_few_do(matching):
    prefixes = [f"{a}{b}{c}x*" for a in "bcdfghj" for b in "aeiou" for c in "klmnprs"]
    assert len(prefixes) > Cues.FEW
    texts = ["Bakxy", "so (jusx)", "a quay", "bak", "abakx"]
    assert matching((*prefixes, "q*"), texts) == texts[:3]


def test_a_rule_may_have_thousands_of_terms(bench):
    words = [f"w{number}" for number in range(2000)]
    rule = Rule(relevant=tuple(words), include=" AND ".join(words))
    assert bench({"c": rule}).outcomes([" ".join(words)])[0]["c"] == (INCLUDE, pytest.approx(2001))


def test_the_limit_on_terms_counts_the_members_of_named_lists(bench, monkeypatch):
    monkeypatch.setenv("MLES_MAX_RULE_TERMS", "3")
    rules, lists = {"c": Rule(relevant=("l1",), include="list:x")}, {"x": ("l2", "l3", "l4")}
    with pytest.raises(InputError, match=re.escape("[c] include") + ".*MLES_MAX_RULE_TERMS"):
        bench(rules, lists)
    monkeypatch.setenv("MLES_MAX_RULE_TERMS", "4")
    assert bench(rules, lists).outcomes(["l4"])[0]["c"] == (INCLUDE, 1)


def test_an_edit_analyses_only_the_rules_that_it_touches(monkeypatch):
    analyzer, asked = analyzer_for(IndexConfig()), []
    rules = {"a": Rule(positive=("kept",)), "b": Rule(positive=("list:x",))}
    compile_rules(RuleSet(rules, {"x": ("old",)}), analyzer)
    analyse = analyzer.terms_of_each
    monkeypatch.setattr(analyzer, "terms_of_each", lambda ts: asked.extend(ts) or analyse(ts))
    assert compile_rules(RuleSet(rules, {"x": ("newer",)}), analyzer).terms == ["kept", "newer"]
    assert asked == ["newer"]


def test_rules_for_categories_that_the_model_lacks_are_left_out():
    compiled = compile_rules(RuleSet({"gone": Rule(action="reject")}), analyzer_for(IndexConfig()))
    assert Matcher(compiled, TermDictionary(), {"a": 0}, 1).needs_rule.tolist() == [False]


def test_threads_share_a_matcher(bench):
    one = bench(
        {f"c{n}": Rule(positive=(f"w{n} w{n + 1}",), exclude=f"w{n + 3}") for n in range(50)}
    )
    batches = [[f"w{n} w{n + 1} w{(n * k) % 50}" for n in range(50)] * 4 for k in range(12)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(one.outcomes, batches)) == list(map(one.outcomes, batches))


def test_libraries_are_imported_only_when_needed():
    script = """
import sys
from lucene_mles.rules.files import read_rules
rules = read_rules("reuters-table3")
assert not {"numba", "lark", "tomlkit"} & set(sys.modules)
from lucene_mles.lucene.analysis.analyzer import IndexConfig
from lucene_mles.lucene.analysis.analyzer import analyzer_for
from lucene_mles.rules.checking import check_rules
import lucene_mles.rules.matcher
assert check_rules(rules, analyzer_for(IndexConfig()), rules.rules, "") == []
assert "lark" not in sys.modules
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
