import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lucene_mles.core.documents import clean_id
from lucene_mles.errors import InputError, LimitError
from lucene_mles.rules.files import format_rules, parse_rules, read_rules, write_rules
from lucene_mles.rules.rule_set import Rule, RuleSet, rule_from_mapping, term_list

PIECES = st.sampled_from([*"\"'\\;,|#=@.[] \n\t\0\x7f😀\ud800", "e\u0301", "1,000", "lists", "007"])
TEXTS = st.lists(PIECES | st.text(max_size=3), max_size=5).map("".join)
TERMS = st.lists(TEXTS, max_size=3)
KEYS = {"positive": TERMS, "irrelevant": TERMS, "include": TEXTS, "note": TEXTS}
KEYS |= {"action": st.just("reject"), "strength": st.sampled_from([0, 0.125, 1, 1e-7])}
RULE_SETS = st.builds(
    RuleSet,
    st.dictionaries(
        TEXTS.map(clean_id).filter(bool),
        st.fixed_dictionaries({}, optional=KEYS).map(lambda keys: rule_from_mapping(keys, "")),
        max_size=3,
    ),
    st.dictionaries(
        st.sampled_from(["positive", "pays-é", "a.b"]), TERMS.map(lambda t: term_list(t, ""))
    ),
)


@pytest.mark.parametrize("suffix", [".toml", ".csv", ".tsv", ".xlsx"])
@given(rule_set=RULE_SETS)
def test_rules_survive_writing_and_reading(tmp_path, suffix, rule_set):
    write_rules(tmp_path / f"rules{suffix}", rule_set)
    assert read_rules(tmp_path / f"rules{suffix}") == rule_set


def test_terms_too_many_for_one_cell_continue_on_further_rows(tmp_path):
    terms = tuple(f"term number {number}" for number in range(4000))
    rule_set = RuleSet({"lists": Rule(positive=terms, strength=1.0)}, {"x": terms})
    for name in ("rules.xlsx", "rules.toml"):
        write_rules(tmp_path / name, rule_set)
        assert read_rules(tmp_path / name) == rule_set


def test_comments_above_a_table_are_kept_and_a_header_is_not():
    body = "# Asked for by the\n# sports desk.\n[nascar]\ninclude = '\"stock car\"'\n"
    rule_set = parse_rules("# News rules.\n\n" + body, "")
    assert format_rules(rule_set) == body
    written = format_rules(rule_set, {"nascar": "Fixes 3."}, header="Generated.")
    assert written == "# Generated.\n\n" + body.replace("[nascar]", "# Fixes 3.\n[nascar]")


def test_a_file_as_windows_saves_it_reads_the_same(tmp_path):
    text = '# Note\n["Économie"]\npositive = ["café"]\n'
    saved = "\ufeff" + text.replace("\n", "\r\n").replace("É", "E\u0301").replace("é", "e\u0301")
    (tmp_path / "rules.toml").write_bytes(saved.encode())
    expected = RuleSet({"Économie": Rule(positive=("café",), note="Note")})
    assert read_rules(tmp_path / "rules.toml") == parse_rules(saved, "") == expected


def test_an_unquoted_id_may_hold_dots():
    rules = parse_rules('[cs]\npositive = "a"\n# AI\n[cs.AI]\n[1.10.3]\npositive = "b"', "").rules
    assert rules == {"cs": Rule(("a",)), "cs.AI": Rule(note="AI"), "1.10.3": Rule(("b",))}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[a]\npositive = [“wheat”]", "line 2: .*typographic quotes"),
        ("[a]\n[money market]", "line 2: .*quotes round an id"),
        ("[a]\n\n[a]", "line 3: .*one table"),
        ('["a "]\n[a]', "two tables"),
        ('[a]\ninclude = "super bowl" OR x', "line 2: .*single quotes"),
        ('[a]\npositive = ["wheat"\n', "line 2: "),
        ('positive = ["wheat"]', r"\[wheat\]"),
        ('[[a]]\npositive = ["wheat"]', "single brackets"),
        ("[a]\nrelevent = []", r'\[a\]: .*Did you mean "relevant"'),
        ('[lists]\n"a b" = []', "cannot name a list"),
        pytest.param("a = " + "[" * 5000, "nested|line 1", id="deep"),
    ],
)
def test_a_mistake_in_toml_is_explained(text, message):
    with pytest.raises(InputError, match=f"^news.toml.*({message})"):
        parse_rules(text, "news.toml")


def test_a_spreadsheet_reads_as_people_fill_it_in(tmp_path):
    (tmp_path / "rules.csv").write_text(
        "Our rules\n\nCategory;Name;Positive terms;Strength;Owner\n"
        '01;Grain;"wheat, corn\n1,000 tonnes | ""rye, dark""";0,5;Ann\n01;;oats;;\n'
    )
    terms = ("wheat", "corn", "1,000 tonnes", '"rye, dark"', "oats")
    assert read_rules(tmp_path / "rules.csv") == RuleSet({"01": Rule(terms, strength=0.5)})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("category,positive,negatve\n", 'line 1: .*Did you mean "negative"'),
        ("category,positive,positive\n", "line 1: .*both give"),
        ("category,positive\na,x\n,y\n", "line 3: this row has no category"),
        ("category,include\na,x\na,y\n", "line 3, .*another include"),
        ("category,strength\na,high\n", "line 2, .*not a number"),
        ("category,strength\na,nan\n", "line 2, .*not a number"),
        ("topic,words\na,b\n", "category"),
    ],
)
def test_a_mistake_in_a_spreadsheet_is_explained(tmp_path, text, message):
    (tmp_path / "rules.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_rules(tmp_path / "rules.csv")


@pytest.mark.parametrize("name", ["rules.toml", "rules.csv"])
def test_a_file_over_the_limit_is_refused(tmp_path, monkeypatch, name):
    write_rules(tmp_path / name, read_rules("reuters-table3"))
    monkeypatch.setenv("MLES_MAX_RULES_FILE", "100")
    with pytest.raises(LimitError, match="MLES_MAX_RULES_FILE"):
        read_rules(tmp_path / name)


def test_the_examples_in_the_manual_compile(bench):
    manual = (Path(__file__).parents[2] / "docs" / "rules.md").read_text("utf-8")
    rule_set = parse_rules("\n".join(re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)), "")
    (row,) = bench(rule_set.rules, rule_set.lists).outcomes(["The Super Bowl"])
    assert row["super-bowl"] == (1, 1.0)


@pytest.mark.parametrize("line", ["{} = 1", "[{}]", "x = {{ {} = 1 }}"])
@pytest.mark.parametrize("part", ["a", '"a.#"', " 'a' "])
def test_an_endless_dotted_key_is_refused(line, part):
    with pytest.raises(InputError, match=r"r\.toml, line 3: .*MLES_MAX_KEY_PARTS"):
        parse_rules('note = """\n"""\n' + line.format(".".join([part] * 30_000)), "r.toml")


def test_dots_in_strings_and_comments_are_no_key():
    dots = "a." * 30_000 + "a"
    text = f"# {dots}\n[a.b]\ninclude = '{dots}'\nnote = '''\n# c\n[{dots}]'''"
    assert parse_rules(text, "r.toml").rules["a.b"].include == dots
