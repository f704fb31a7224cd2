from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from lucene_mles.core.documents import Document, well_formed
from lucene_mles.lucene.analysis import word_table
from lucene_mles.lucene.analysis.analyzer import Analyzer, analyzer_for
from lucene_mles.lucene.analysis.cleaning import HYPHENS, MARKUP, SPELLING
from lucene_mles.lucene.analysis.config import FORMAT_1_ANALYSIS, IndexConfig, load_config
from lucene_mles.lucene.analysis.counter import TermCounter
from lucene_mles.lucene.analysis.languages import CONTEXTUAL, LANGUAGES
from lucene_mles.lucene.analysis.spellings import Spellings
from lucene_mles.lucene.analysis.streams import term_lines
from lucene_mles.lucene.analysis.terms import TermDictionary, title_of
from lucene_mles.lucene.analysis.word_table import Words, WordTable

PIECES = st.sampled_from(
    "the|Running|l'été|U.S.|3,000.5|a|b|Häuser|東京都|に住む|𠮷|😀|👩‍👩‍👧|İı|книги|كتاب|e\u0301|\u0301"
    "|\ufeff|\ufffe|\0|\ud800| | |\n|\r\n|\t|\x0b|\u00a0|\u200d|'s|_|-"
    "|<p>|</p>|<b>|</b>|<IBM>|<|>|<a href=|<script>|</script>|<!--|-->|&|&amp|&lt;|&eacute;|&#173;"
    "|;|infla-\n|tion|\u00ad|\u2010|\u200b|\u200c|ﬂ|Ｃ|＋|＜|👍🏾|C|+|++|#|.|NET|IT|ก".split("|")
)
TEXTS = st.lists(PIECES | st.text(max_size=6), max_size=30).map("".join)
CONFIGS = [
    *(IndexConfig(language=code) for code in ["en", "fr", "de", "ru", "ar", "tr", "zh", "ja"]),
    IndexConfig(word_pairs=True),
    IndexConfig(**FORMAT_1_ANALYSIS),
]


def new_table(config=None):
    return WordTable(analyzer_for(config or IndexConfig()), TermDictionary(), Words.empty())


def lucenes_terms(analyzer, text):
    """By the whole chain in one go, with no quick test. Lucene has no filter that composes."""
    cleaned = analyzer.cleaned(well_formed(text))
    assume(well_formed(cleaned) == cleaned)
    return term_lines()(analyzer.lucene, " " + well_formed(text)).split("\n")[:-1]


def named_rows(table, texts):
    indptr, terms, counts, titled = table.count(texts)
    names = table.dictionary.terms + table.new_terms()
    rows = [range(indptr[text], indptr[text + 1]) for text in range(len(texts))]
    return [[(names[terms[i]], counts[i], titled[i]) for i in row] for row in rows]


@pytest.mark.parametrize("config", CONFIGS, ids=lambda c: c.language + "+pairs" * c.word_pairs)
@settings(max_examples=100)
@given(texts=st.lists(TEXTS, max_size=4))
@example(texts=["x" * 10_000 + " y", "", "a|b\nabcdefgh abcdefghi abcdefghj abcdefgh"])
def test_counts_equal_lucenes_analysis_of_the_whole_text(config, texts):
    analyzer = analyzer_for(config)
    for text, row in zip(texts, named_rows(new_table(config), texts), strict=True):
        title = title_of(analyzer.cleaned(text, [MARKUP, HYPHENS]))
        title = set(analyzer.terms_of_cleaned(analyzer.cleaned(title, [SPELLING])))
        expected = Counter(lucenes_terms(analyzer, text)).items()
        assert row == [(term, count, term in title) for term, count in expected]


@pytest.mark.parametrize("config", CONFIGS, ids=lambda c: c.language + "+pairs" * c.word_pairs)
@given(text=TEXTS)
def test_tokens_are_lucenes_terms_and_lie_inside_the_text(config, text):
    analyzer = analyzer_for(config)
    tokens = analyzer.tokens(text)
    assert [token.term for token in tokens] == analyzer.terms(text) == lucenes_terms(analyzer, text)
    assert all(0 <= token.start <= token.end <= len(text) for token in tokens)


def test_tokens_point_at_the_words_as_written_and_leave_gaps_for_stop_words():
    text = "😀 (Cafe\u0301s) of the 𠮷 exports,"
    tokens = analyzer_for(IndexConfig()).tokens(text)
    assert [text[t.start : t.end] for t in tokens] == ["😀", "Cafe\u0301s", "𠮷", "exports"]
    assert [t.position for t in tokens] == [0, 1, 4, 5]


DISGUISES = st.sampled_from(
    ["{}{}", "{}\u00ad{}", "{}\u200b{}", "{}\u00ad\r\n {}", "{}<b></b>{}", "{}&shy;{}"]
)
SPELLINGS = st.sampled_from(
    [("in", "ﬂation"), ("ｉｎ", "flatioｎ"), ("&#105;n", "flatio&#110;"), ("i\u0301n", "flation")]
)
GAPS = st.sampled_from(
    [
        " ",
        " 😀 ",
        "</b> <i>",
        "<p class='x'>",
        "&nbsp;",
        " <script>x</script> ",
        " C++17 ",
        " <IBM> ",
    ]
)


@settings(max_examples=200)
@given(parts=st.lists(st.tuples(GAPS, DISGUISES, SPELLINGS), max_size=5), last=GAPS)
def test_spans_are_the_very_characters_that_were_written(parts, last):
    text, spans = "", []
    for gap, disguise, halves in parts:
        word = disguise.format(*halves)
        text += gap + word
        spans.append((len(text) - len(word), len(text)))
    tokens = analyzer_for(IndexConfig()).tokens(text + last)
    assert [(token.start, token.end) for token in tokens if token.term == "inflat"] == spans


def test_a_page_of_many_tags_does_not_hide_the_next_text():
    texts = ["<IBM> " * 600 + "<div>oil", "<div>" * 600, "<IBM> " * 256, "<div>gas"]
    rows = named_rows(new_table(), texts)
    assert [[term for term, *_ in row] for row in rows] == [["ibm", "oil"], [], ["ibm"], ["ga"]]


def test_each_field_is_cleaned_alone():
    document = Document("1", "gas <!-- x -->", title="<b>Oil</b> price-", fields={"a": "ﬂat"})
    (row,) = named_rows(new_table(), [document])
    assert row == [("oil", 1, True), ("price", 1, True), ("flat", 1, False), ("ga", 1, False)]
    tokens = analyzer_for(IndexConfig()).tokens(document)
    assert [document.text[t.start : t.end] for t in tokens] == ["Oil", "price", "ﬂat", "gas"]


def test_a_table_grows_without_losing_words():
    table = new_table(load_config("exact"))
    words = [f"w{number}x" * (1 + number % 5) for number in range(20_000)]
    (row,) = named_rows(table, [" ".join(words * 2)])
    assert row == [(word, 2, False) for word in words]


def test_stored_words_give_the_same_counts():
    table = new_table()
    text = "Wheat exports\nwheat exporters of wheat"
    expected = named_rows(table, [text])
    reopened = WordTable(
        analyzer_for(IndexConfig()), TermDictionary(table.new_terms()), table.words()
    )
    assert named_rows(reopened, [text]) == expected
    assert expected == [[("wheat", 3, True), ("export", 2, True)]]


def test_an_endless_stream_of_new_words_stays_within_the_bound(monkeypatch):
    monkeypatch.setattr(word_table, "MOST_NEW_WORDS", 1000)
    counter = TermCounter(analyzer_for(IndexConfig()), TermDictionary(["wheat"]), Words.empty())
    for batch in range(30):
        counts = counter.count(["wheat " + " ".join(f"{batch}x{n}" for n in range(300))])
        assert counts.terms[0] == 0
        assert counts.terms.max() <= 1300


SIGNS = st.text("\"'()[]{}<>*-/$%.,:;!?_#+=^|~@\\`&“”—…’", max_size=3)
CORES = st.lists(
    st.sampled_from(
        "Oil|OIL|oil|WHO|Who|IT|IoT|iot|MIT|AI|NET|U.S|u.s|I|nA|tAthair|The|DIE|L|'|'S|s|C|3|,5|."
        "|Größe|שלום|東京|\u0301|\ufe0f\u20e3|😀|Internationalisations".split("|")
    ),
    min_size=1,
    max_size=2,
).map("".join)
PARTS = st.tuples(SIGNS, CORES | st.text("0123456789.,", min_size=1), SIGNS).map("".join)
WORDS = st.lists(PARTS, min_size=1, max_size=3).map("".join)


@pytest.mark.parametrize(
    "config",
    [
        *(IndexConfig(language=code) for code in sorted(set(LANGUAGES) - set(CONTEXTUAL))),
        IndexConfig(acronyms=("IOT", "OIL")),
        IndexConfig(stop_words=("Oil", "2000"), stemmer="none"),
        IndexConfig(stemmer="krovetz"),
        IndexConfig(**FORMAT_1_ANALYSIS),
    ],
    ids=lambda config: config.language,
)
@settings(max_examples=15)
@given(words=st.lists(WORDS, min_size=15, max_size=30))
@example(
    words=["007", "1,000.50", "2000", "1..2", "5.", ".5", "1-2/3", "9" * 300, "..net", "a-.NET"]
)
@example(words=["(WHO),", "Who", "(.NET).", '"C++"', "*\ufe0f\u20e3", "שלום'", "IRAK", "nA"])
def test_a_word_has_lucenes_terms_though_only_its_plain_form_is_asked_about(config, words):
    analyzer, table = analyzer_for(config), new_table(config)
    for half in (words[::2], words):  # Some plain forms are then known, and some are new.
        for word, row in zip(half, named_rows(table, half), strict=True):
            assert {term: count for term, count, _ in row} == Counter(analyzer.terms(word)), word


def test_lucene_is_asked_once_about_all_spellings_of_a_word(monkeypatch):
    table, asked = new_table(), []
    ask = Analyzer._listed
    monkeypatch.setattr(Analyzer, "_listed", lambda a, w, *r: asked.append(w) or ask(a, w, *r))
    table.count(['Oil, OIL (oil) "WHO"'])
    table.count(["Oil! WHO? oil-Oil 1,250.5"])
    assert asked == ["oil ", "WHO "]


@given(st.lists(st.text("ab\0", min_size=1, max_size=30) | st.just("a" * 2500), max_size=200))
def test_words_that_differ_anywhere_get_numbers_of_their_own(words):
    words = [f"{'a' * (at % 3 * 6)}{word}" for at, word in enumerate(words)]
    numbers = Spellings(b"", 0).numbers(" ".join(words).encode())
    places = {word: at for at, word in enumerate(dict.fromkeys(words))}
    assert numbers.tolist() == [places[word] for word in words]


@given(st.lists(st.text(" \t\rab\0é", max_size=3), max_size=30), st.integers(0, 5))
def test_any_term_keeps_its_number_and_its_spelling(terms, known):
    distinct = list(dict.fromkeys(terms))
    table = WordTable(analyzer_for(IndexConfig()), TermDictionary(distinct[:known]), Words.empty())
    assert table.number(terms).tolist() == list(map(distinct.index, terms))
    assert table.new_terms() == distinct[known:]


@given(st.lists(st.sampled_from([*"aBé𠮷1 -\u2010\u00ad\n\r", "ab-\n", "-\ncd"]), max_size=20))
def test_hyphens_in_a_long_text_are_mended_one_by_one_as_they_would_be_together(pieces):
    analyzer, text, rest = analyzer_for(IndexConfig()), "".join(pieces), " 1" * 6000
    assert analyzer.cleaned(text + rest, [HYPHENS]) == analyzer.cleaned(text, [HYPHENS]) + rest


@given(st.lists(st.lists(st.sampled_from("oil gas tin tea ore 7".split())), min_size=2, max_size=6))
def test_counters_that_share_their_tables_each_count_by_their_own_dictionary(turns):
    analyzer, table = analyzer_for(IndexConfig()), new_table()
    table.count(["wheat corn"])
    words, last = table.words(), None
    for added, met in pairwise(turns):
        dictionary = TermDictionary(["wheat", "corn"]).extended(added)
        counter, text = TermCounter(analyzer, dictionary, words), " ".join(["corn", *met])
        counter.share_tables(last or counter)
        found, last = counter.count([text]), counter
        fresh = TermCounter(analyzer, dictionary, words).count([text])
        assert found.counts.tolist() == fresh.counts.tolist()
        assert np.array_equal(*(each.terms.clip(max=len(dictionary)) for each in (found, fresh)))
