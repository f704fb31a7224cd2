from collections import Counter

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from lucene_mles.lucene.analysis import word_table
from lucene_mles.lucene.analysis.analyzer import analyzer_for
from lucene_mles.lucene.analysis.config import IndexConfig, load_config
from lucene_mles.lucene.analysis.counter import TermCounter
from lucene_mles.lucene.analysis.terms import TermDictionary, title_of
from lucene_mles.lucene.analysis.word_table import Words, WordTable

PIECES = st.sampled_from(
    "the|Running|l'été|U.S.|3,000.5|a|b|Häuser|東京都|に住む|𠮷|😀|👩‍👩‍👧|İı|книги|كتاب|e\u0301|\u0301"
    "|\ufeff|\ufffe|\0|\ud800| | |\n|\r\n|\t|\x0b|\u00a0|\u200d|'s|_|-".split("|")
)
TEXTS = st.lists(PIECES | st.text(max_size=6), max_size=30).map("".join)
CONFIGS = [
    *(IndexConfig(language=code) for code in ["en", "fr", "de", "ru", "ar", "tr", "zh", "ja"]),
    IndexConfig(word_pairs=True),
]


def new_table(config=None):
    return WordTable(analyzer_for(config or IndexConfig()), TermDictionary(), Words.empty())


def named_rows(table, texts):
    indptr, terms, counts, titled = table.count(texts)
    names = table.dictionary.terms + list(table.new_terms)
    rows = [range(indptr[text], indptr[text + 1]) for text in range(len(texts))]
    return [[(names[terms[i]], counts[i], titled[i]) for i in row] for row in rows]


@pytest.mark.parametrize("config", CONFIGS, ids=lambda c: c.language + "+pairs" * c.word_pairs)
@given(texts=st.lists(TEXTS, max_size=4))
@example(texts=["x" * 10_000 + " y", "", "a|b\nabcdefgh abcdefghi abcdefghj abcdefgh"])
def test_counts_equal_lucenes_analysis_of_the_whole_text(config, texts):
    analyzer = analyzer_for(config)
    for text, row in zip(texts, named_rows(new_table(config), texts), strict=True):
        title = set(analyzer.terms(title_of(text)))
        expected = Counter(analyzer.terms(text)).items()
        assert row == [(term, count, term in title) for term, count in expected]


@pytest.mark.parametrize("config", CONFIGS, ids=lambda c: c.language + "+pairs" * c.word_pairs)
@given(text=TEXTS)
def test_tokens_are_lucenes_terms_and_lie_inside_the_text(config, text):
    analyzer = analyzer_for(config)
    tokens = analyzer.tokens(text)
    assert [token.term for token in tokens] == analyzer.terms(text)
    assert all(0 <= token.start <= token.end <= len(text) for token in tokens)


def test_tokens_point_at_the_words_as_written_and_leave_gaps_for_stop_words():
    text = "😀 (Cafe\u0301s) of the 𠮷 exports,"
    tokens = analyzer_for(IndexConfig()).tokens(text)
    assert [text[t.start : t.end] for t in tokens] == ["😀", "Cafe\u0301s", "𠮷", "exports"]
    assert [t.position for t in tokens] == [0, 1, 4, 5]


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
        analyzer_for(IndexConfig()), TermDictionary(table.new_terms), table.words()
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
