import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lucene_mles import jvm
from lucene_mles.errors import InputError
from lucene_mles.jvm import java
from lucene_mles.lucene.analysis.analyzer import analyzer_for
from lucene_mles.lucene.analysis.config import IndexConfig
from lucene_mles.lucene.analysis.terms import title_of
from lucene_mles.rules.expressions import DEEPEST, parse_expression
from lucene_mles.rules.matcher import INCLUDE
from lucene_mles.rules.rule_set import Rule

VOCABULARY = "oil oils price wheat export exporter bank Banking".split()
_random = random.Random(1)
DOCUMENTS = [
    "\n".join(
        " ".join(_random.choices([*VOCABULARY, "the", "of", "zinc,"], k=_random.randint(1, most)))
        for most in _random.choice([(12,), (4, 10)])
    )
    for _ in range(120)
]

WORDS = st.sampled_from(VOCABULARY)
PHRASES = st.builds(
    lambda first, rest, slop: f'"{" ".join([first, *rest])}"{slop}',
    WORDS,
    st.lists(WORDS | st.just("the"), min_size=1, max_size=3),
    st.sampled_from(["", "", "~1", "~2", "~3", "~6"]),
)
LEAVES = WORDS | PHRASES | st.sampled_from(["exp*", "Ba*", "zi*", "o*"])


def groups(parts):
    """The forms to which Lucene's classic parser gives their logical meaning."""
    several = st.lists(parts, min_size=2, max_size=3)
    return st.one_of(
        *(several.map(joint.join) for joint in [" AND ", " OR ", " ", " && ", " || "]),
        *(several.map(joint.join) for joint in [" NOT ", " AND NOT ", " -", " !"]),
        several.map(lambda some: "+" + " +".join(some)),
        several.map(lambda some: "+" + " ".join(some)),
        st.builds("{} OR {} NOT {}".format, parts, parts, parts),
        st.builds("NOT {} AND {}".format, parts, parts),
    ).map("({})".format)


def titled(parts):
    return parts | parts.map("title:{}".format)


QUERIES = st.recursive(titled(LEAVES), lambda parts: titled(groups(parts)), max_leaves=6)


@pytest.fixture(scope="module")
@jvm.exclusive()
def lucene():
    """The documents that Lucene's own parser and searcher find."""
    analyzer, package = analyzer_for(IndexConfig()).lucene, "org.apache.lucene."
    directory = java(package + "store.ByteBuffersDirectory")()
    config = java(package + "index.IndexWriterConfig")(analyzer)
    writer = java(package + "index.IndexWriter")(directory, config)
    unstored = java(package + "document.Field$Store").NO
    for text in DOCUMENTS:
        document = java(package + "document.Document")()
        for name, value in [("contents", text), ("title", title_of(text))]:
            document.add(java(package + "document.TextField")(name, value, unstored))
        writer.addDocument(document)
    writer.close()
    reader = java(package + "index.DirectoryReader").open(directory)
    searcher = java(package + "search.IndexSearcher")(reader.getContext())
    classic = java(package + "queryparser.classic.QueryParser")("contents", analyzer)
    flexible = java(package + "queryparser.flexible.standard.StandardQueryParser")(analyzer)

    @jvm.exclusive()
    def search(text):
        query = flexible.parse(text, "contents") if "@" in text else classic.parse(text)
        hits = searcher.search(jvm.cast(package + "search.Query", query), len(DOCUMENTS))
        return sorted(hit.doc for hit in hits.scoreDocs)

    return search


def found(bench, query):
    rows = bench({"c": Rule(include=query)}).outcomes(DOCUMENTS)
    return [number for number, row in enumerate(rows) if row["c"][0] == INCLUDE]


@settings(max_examples=150)
@given(query=QUERIES)
def test_expressions_match_the_documents_that_lucene_finds(bench, lucene, query):
    assert found(bench, query) == lucene(query)


@settings(max_examples=150)
@given(query=titled(PHRASES))
def test_phrases_match_as_in_lucene_with_slop_repeats_and_stop_words(bench, lucene, query):
    assert found(bench, query) == lucene(query)


@pytest.mark.parametrize(
    "query", ["(oil wheat bank)@2", '(oil OR "bank price" OR exp* OR wheat)@3']
)
def test_at_least_n_matches_as_in_lucenes_flexible_parser(bench, lucene, query):
    assert found(bench, query) == lucene(query) != []


@pytest.mark.parametrize(
    ("query", "yes", "no"),
    [
        ("NOT oil", ["", "gas"], ["oil"]),
        ("gas OR NOT oil", ["gas oil", "rye"], ["oil"]),
        ("NOT oil OR gas", ["gas oil", "rye"], ["oil"]),
        ("gas AND (NOT oil)", ["gas"], ["gas oil", "rye"]),
        ("-gas -oil", ["rye"], ["gas", "oil"]),
        ("money-market", ["money markets"], ["money", "market money"]),
        ("money_market", ["market money"], ["money"]),
        ("„oil price“ OR «gas price»", ["oil price", "gas price"], ["price oil"]),
        ("list:cereals@2", ["rye corn", "durum wheat"], ["wheat wheat", "durum rye"]),
        ("(list:cereals OR oats)@2", ["rye corn", "rye oats"], ["oats"]),
        ("(rye corn oats -oil)@2", ["rye corn"], ["rye corn oil", "rye"]),
        ("title:list:cereals", ["Rye\nup"], ["Up\nrye"]),
        ('exact:(IT OR "New York") AND NOT exact:US', ["IT", "New York us"], ["it", "IT US"]),
        ("ORDER OR NOTICE OR ANDES", ["order", "notices", "Andes"], ["der ice es"]),
        (r"10\:30 OR me@example.org", ["at 10:30", "me@example.org"], ["30 10"]),
        ("10:30 OR https://example.org/a?b", ["at 10:30", "https://example.org/a?b"], ["30 10"]),
        ("oil\nAND\tgas", ["gas oil"], ["oil"]),
    ],
)
def test_an_expression_matches_what_its_author_means(matching, query, yes, no):
    assert matching(query, yes + no) == yes


@pytest.mark.parametrize(
    ("query", "position", "cause"),
    [
        ("oil AND", 8, "a term is missing"),
        ("(oil OR gas", 12, "closing bracket is missing"),
        ("oil)", 4, "cannot stand here"),
        ("oil AND OR gas", 9, "cannot stand here"),
        ("oil AND ()", 10, "cannot stand here"),
        ('oil "spot price', 5, "no partner"),
        ("oil AND gas OR rye", 13, "Add brackets"),
        ("crude oil AND gas", 7, "Add brackets"),
        ("oil NOT gas OR rye", 5, "Add brackets"),
        ("wom?n", 4, "only wildcard"),
        ("wom*n", 4, "only wildcard"),
        ("*ism", 1, "only wildcard"),
        ('"oil pri*"', 1, "cannot hold a prefix"),
        ("oil~2", 4, "fuzzy"),
        ("(oil gas)~2", 10, "fuzzy"),
        ("oil^2", 4, "no boosts"),
        ("[1 TO 2]", 1, "no ranges"),
        ("oil OR /ga.s/", 8, "regular expressions"),
        ("oil NEAR/3 gas", 5, "~3"),
        ("exact:US*", 7, "exact: takes"),
        ("(oil gas)@0", 10, "1 or more"),
        pytest.param("(" * 5000 + "oil" + ")" * 5000, DEEPEST + 1, "nested", id="deep"),
    ],
)
def test_a_malformed_expression_is_refused_with_its_position(query, position, cause):
    with pytest.raises(InputError, match=f"at character {position},.*{re.escape(cause)}"):
        parse_expression(query)


def test_the_deepest_expression_allowed_matches(matching):
    query = "oil"
    for level in range(DEEPEST):
        query = f'w{level} OR "a{level} b" NOT ({query})' if level % 2 else f"NOT ({query})"
    words = " ".join(f"w{level}" for level in range(DEEPEST))
    assert matching(query, [words, f"{words} oil"]) == [f"{words} oil"]


PIECES = st.sampled_from(
    [*'()()"""+-!*?~^@:\\_“”|  \n\0😀\ud800', "oil", "the", " AND ", " OR ", " NOT ", "@2", "~1"]
) | st.sampled_from(["title:", "exact:", "list:", "list:cereals", "9" * 5000, "e\u0301"])
NOISE = st.lists(PIECES | st.text(max_size=2), min_size=1, max_size=8).map("".join)


@settings(max_examples=500)
@given(noise=NOISE, is_term=st.booleans())
def test_generated_input_is_matched_or_refused_and_never_crashes(matching, noise, is_term):
    texts = [noise, "oil\nthe oil", ""]
    try:
        outcome = matching((noise,) if is_term else noise, texts)
    except InputError as error:
        outcome = str(error)
    assert re.search("character|list", outcome) if isinstance(outcome, str) else len(outcome) <= 3
