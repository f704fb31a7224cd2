import pytest

from lucene_mles.lucene.analysis.analyzer import analyzer_for
from lucene_mles.lucene.analysis.config import IndexConfig
from lucene_mles.rules.checking import check_rules
from lucene_mles.rules.files import parse_rules

NAMES = {"wheat": "Wheat", "01000": "Arts and culture", "http://x/c_12": "Fisheries"}


def problems(text, language="en"):
    analyzer = analyzer_for(IndexConfig(language=language))
    return check_rules(parse_rules(text, ""), analyzer, list(NAMES), "news.toml", NAMES)


def test_sound_rules_have_no_problems():
    text = """
    lists.cereals = ["wheat", "rye"]
    [wheat]
    positive = ["wheat", "exact:IT"]
    relevant = ["share", "shares", "wheat", "1,000 tonnes", '12" pipe', '"Washington, D.C."']
    negative = ["wheat beer"]
    include = 'list:cereals@2 AND NOT "wheat rye"'
    require = "NOT oil"
    """
    assert problems(text) == []


def test_a_message_says_where_what_and_what_to_do():
    (problem,) = problems('[wheat]\nrelevant = ["of the"]')
    assert problem.message == (
        'news.toml, [wheat] relevant: "of the" holds only stop words, so it can never match. '
        "Remove it, or train with a configuration that keeps stop words."
    )


@pytest.mark.parametrize(
    ("category", "hint"),
    [
        ("weat", 'Did you mean "wheat"?'),
        ("1000", 'Did you mean "01000"?'),
        ("c_12", 'Did you mean "http://x/c_12"?'),
        ("fisheries", 'write its id, "http://x/c_12".'),
        ("art and culture", 'Did you mean "Arts and culture"? Its id is "01000".'),
        ("zzz", "remove its rule."),
    ],
)
def test_an_unknown_category_is_an_error_with_a_hint(category, hint):
    (problem,) = problems(f'["{category}"]')
    assert problem.is_error
    assert problem.message.endswith(hint)


@pytest.mark.parametrize(
    ("keys", "is_error", "cause"),
    [
        ('positive = ["AS"]', True, "Write exact:AS"),
        ('positive = ["olive oil, palm oil"]', True, "an entry of its own"),
        ('positive = ["exact:IT; exact:ICT"]', True, "an entry of its own"),
        ('positive = ["list:x"]\n[lists]\nx = ["rye,oats"]', True, "an entry of its own"),
        ("positive = ['\"olive oil']", True, "no partner"),
        ('positive = ["olive oil”"]', True, "no partner"),
        ('include = "oil - gas"', True, "Lucene ignores a -"),
        ('include = "oil AND ! gas"', True, "Lucene ignores a !"),
        ('positive = ["?!"]', True, "holds no word"),
        ('positive = ["exact:"]', True, "holds no word"),
        ('include = "oil AND the"', True, '"the" holds only stop words'),
        ('include = "oil AND money-mark*"', True, "spans several words"),
        ('include = "oil AND"', True, "include: at character 8"),
        ('include = "list:cerals"', True, 'no list "cerals"'),
        ('include = "(share OR shares OR oil)@3"', True, "the 2 distinct"),
        ('include = "oil OR (share AND NOT shares)"', True, "both needs and forbids"),
        ('positive = ["list:x"]\n[lists]\nx = ["list:x"]', True, "names a list"),
        ('positive = ["shares"]\nnegative = ["share"]', True, 'vetoed by negative "share"'),
        ('require = "oil OR gas"\nexclude = "gas OR oil"', True, "vetoed by exclude"),
        ('require = "oil AND gas"\nexclude = "gas AND oil"', True, "vetoed by exclude"),
        ('include = \'"oil price"\'\nnegative = ["oil"]', True, "vetoed by negative"),
        ('positive = ["oil price", "gas"]\nnegative = ["oil"]', False, "vetoed by negative"),
        ('relevant = ["oils"]\nirrelevant = ["oil"]', False, "also an irrelevant term"),
        ('action = "reject"\npositive = ["oil"]', False, "no effect: positive"),
        ('strength = 0\nrelevant = ["oil"]', False, "at 0"),
        ('include = "super bowl"', False, "a space between terms means OR"),
        ('include = "+oil gas"', False, "no effect"),
        ('include = "NOT oil"', False, "matches every text"),
        ('relevant = ["oil OR gas"]', False, "belongs in"),
        ('[lists]\nx = ["oil"]', False, "no rule uses this list"),
    ],
)
def test_a_problem_is_found_once(keys, is_error, cause):
    (problem,) = problems(f"[wheat]\n{keys}")
    assert cause in problem.message
    assert problem.is_error == is_error


@pytest.mark.parametrize("language", ["en", "de"])
@pytest.mark.parametrize("expression", ["olive and oil", "olive Or oil", "oil AND (not olive)"])
def test_a_lower_case_operator_is_an_error_in_any_language(language, expression):
    found = problems(f'[wheat]\ninclude = "{expression}"', language)
    errors = [problem.message for problem in found if problem.is_error]
    assert "If it is an operator, write " in errors[0]


def test_a_word_that_is_spelt_like_an_operator_may_be_a_term():
    assert problems("[wheat]\ninclude = '(or OR argent) AND \"or\"'", "fr") == []


def test_the_semicolon_of_an_entity_separates_nothing(matching):
    """The STW thesaurus spells some names so."""
    assert problems('[wheat]\nrelevant = ["R&amp;D policy"]') == []
    assert matching('"R&amp;D policy"', ["R&D policy", "policy"]) == ["R&D policy"]


def test_a_slip_that_a_model_was_saved_with_still_matches(matching):
    assert matching("oil - gas", ["oil", "oil gas"]) == ["oil"]


def test_too_many_proximities_are_refused(monkeypatch):
    rule = "[wheat]\ninclude = '{}'".format(" OR ".join(f'"oil w{n}"~5' for n in range(3000)))
    (problem,) = problems(rule)
    assert problem.is_error
    assert "MLES_MAX_PROXIMITIES" in problem.message
    monkeypatch.setenv("MLES_MAX_PROXIMITIES", "3000")
    assert problems(rule) == []
