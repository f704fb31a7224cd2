"""Matching queries against the text itself: for positions, for spelling, and to show where."""

import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from functools import cached_property, lru_cache

from lucene_mles.core.documents import Text, field_name, text_of, well_formed
from lucene_mles.lucene.analysis.analyzer import WORD, Analyzer, Span, Token
from lucene_mles.lucene.analysis.cleaning import BREAK
from lucene_mles.lucene.analysis.terms import title_of
from lucene_mles.rules.queries import AtLeast, Exact, Not, Phrase, Prefix, Query, Term, TextQuery

_ACCENTS = re.compile(f"[\u0300-\u036f{BREAK}]")
_ELISION = re.compile(r"^\w+['’](?=\w\w\w)")  # As in l'économie, and not in it's or we'll.
# What continues a word. Thai, Chinese, Japanese and Korean run on after a word without a space.
_LETTER = re.compile(
    r"[\u0300-\u036f]|(?![\u0e00-\u0e7f\u2e80-\ud7ff\uf900-\ufaff\U00020000-\U0003ffff])[^\W_]"
)


class Reading:
    """One text, analysed no further than the questions about it demand."""

    def __init__(self, text: Text, analyzer: Analyzer) -> None:
        self.text = text_of(text)
        self._source = text
        self._analyzer = analyzer

    def spans(self, query: Query) -> list[Span] | None:
        """Where the query matches, or None if it does not. A NOT matches at no place."""
        if isinstance(query, Not):
            return [] if self.spans(query.part) is None else None
        if isinstance(query, AtLeast):
            found = [spans for spans in map(self.spans, query.parts) if spans is not None]
            return sorted(set().union(*found)) if len(found) >= query.count else None
        if isinstance(query, Term):
            return [
                passage.written(token.start, token.end)
                for passage in self._passages["title" if query.in_title else ""]
                for token in passage.tokens_of([query.term])
            ] or None
        assert isinstance(query, TextQuery)
        if any(self.spans(need) is None for need in query.needs):
            return None
        passages = self._passages[query.field]
        return sorted({p.written(*span) for p in passages for span in p.find(query)}) or None

    def holds(self, query: TextQuery) -> bool:
        """For a query whose `needs` are known to be met."""
        return any(any(passage.find(query)) for passage in self._passages[query.field])

    @cached_property
    def folded(self) -> str:
        return "\n".join(passage.folded for passage in self._passages[""])

    @cached_property
    def _passages(self) -> dict[str, list["_Passage"]]:
        """By field. The whole text, "", is all the explicit fields."""
        source, passages = self._source, defaultdict(list)
        if isinstance(source, str) or source.title is None:
            whole = _Passage(self.text, 0, self._analyzer)
            title = copy(whole)
            title.text = title_of(whole.text)
            passages[""], passages["title"] = [whole], [title]
        else:
            for name, (start, end) in source.spans.items():
                passage = _Passage(self.text[start:end], start, self._analyzer)
                for field in ("", field_name(name)):
                    passages[field].append(passage)
        return passages


class _Passage:
    """The cleaned text of one field, beyond which no phrase runs."""

    def __init__(self, written: str, start: int, analyzer: Analyzer) -> None:
        self.text = analyzer.cleaned(written)
        self._changed = None if self.text == written else written
        self._start = start
        self._analyzer = analyzer

    def written(self, start: int, end: int) -> Span:
        """Where a span of this passage lies in the whole text as it was written."""
        start, end = self._place(start, end) if self._place else (start, end)
        return self._start + start, self._start + end

    def find(self, query: TextQuery) -> Iterator[Span]:
        if isinstance(query, Phrase):
            return self._phrase(query)
        return self._prefix(query) if isinstance(query, Prefix) else self._exact(query)

    def tokens_of(self, terms: Iterable[str]) -> list[Token]:
        found = (token for term in terms for token in self._tokens.get(term, ()))
        return sorted(found, key=lambda token: token.position)

    @cached_property
    def folded(self) -> str:
        return _fold(self.text)

    @cached_property
    def _place(self) -> Callable[[int, int], Span] | None:
        return self._analyzer.placer(self._changed) if self._changed else None

    @cached_property
    def _tokens(self) -> dict[str, list[Token]]:
        tokens = defaultdict(list)
        for token in self._analyzer.tokens_of_cleaned(self.text):
            tokens[token.term].append(token)
        return tokens

    def _phrase(self, phrase: Phrase) -> Iterator[Span]:
        """As in Lucene: less their slots' offsets, the words' positions lie within the slop."""
        slots = [(at, self.tokens_of(terms)) for at, terms in phrase.slots]
        for first in sorted({token.position - at for at, tokens in slots for token in tokens}):
            taken: dict[int, Token] = {}
            for at, tokens in slots:
                index = bisect_left(tokens, first + at, key=lambda token: token.position)
                while index < len(tokens) and tokens[index].position in taken:
                    index += 1
                if index == len(tokens) or tokens[index].position > first + at + phrase.slop:
                    break
                taken[tokens[index].position] = tokens[index]
            else:
                yield taken[min(taken)].start, taken[max(taken)].end

    def _prefix(self, prefix: Prefix) -> Iterator[Span]:
        letters = cue(prefix)
        if letters not in self.folded:
            return
        for start, end in self._around(letters):
            piece = self.text[start:end]
            for token in self._analyzer.tokens_of_cleaned(piece):
                written = well_formed(piece[token.start : token.end]).lower().replace(BREAK, "")
                forms = token.term, written, _ELISION.sub("", written)
                if any(form.startswith(prefix.text) for form in forms):
                    yield start + token.start, start + token.end

    def _around(self, letters: str) -> Iterator[Span]:
        """Stretches that can be analysed alone, and that hold every word with these letters."""
        if not self._analyzer.is_word_local:
            yield 0, len(self.text)
            return
        at = 0
        if self.text.isascii():  # Folding has moved nothing, so go straight to the first.
            at = self.text.rfind(" ", 0, self.folded.find(letters)) + 1
        for word in WORD.finditer(self.text, at):
            if letters in _fold(word[0]):
                yield word.span()

    def _exact(self, exact: Exact) -> Iterator[Span]:
        text, pattern, at = self.text, _spelling(exact.text, BREAK in self.text), 0
        while match := pattern.search(text, at):
            if not any(_splits_a_word(text, edge) for edge in match.span()):
                yield match.span()
            at = match.start() + 1


class Cues:
    """Narrows queries that term counts cannot rule out to those whose letters are in a text."""

    FEW = 200  # Up to here, looking for each is quicker than listing a text's trigrams.

    def __init__(self, queries: Iterable[TextQuery]) -> None:
        self._by_head: dict[str, list[tuple[str, TextQuery]]] = defaultdict(list)
        for query in queries:
            self._by_head[cue(query)[:3]].append((cue(query), query))

    def __bool__(self) -> bool:
        return bool(self._by_head)

    def queries(self) -> list[TextQuery]:
        return [query for group in self._by_head.values() for _, query in group]

    def candidates(self, reading: Reading) -> list[TextQuery]:
        text = reading.folded
        heads: Iterable[str] = self._by_head
        if len(self._by_head) > self.FEW:
            trigrams = {text[at : at + 3] for at in range(len(text))}
            heads = self._by_head.keys() & {gram[:n] for gram in trigrams for n in range(4)}
        return [
            query for head in heads for letters, query in self._by_head[head] if letters in text
        ]


def cue(query: TextQuery) -> str:
    """Letters that a folded text must hold for the query to match."""
    if isinstance(query, Phrase):
        return ""
    letters = _fold(query.text.partition(" ")[0])
    # A stemmer may change the last one: the term of "economy" is "economi".
    return letters[:-1] if isinstance(query, Prefix) and len(letters) > 1 else letters


def _fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())


@lru_cache(10_000)
def _spelling(words: str, may_break: bool) -> re.Pattern[str]:
    forms = dict.fromkeys(unicodedata.normalize(form, words) for form in ("NFC", "NFD"))
    glue = f"{BREAK}?" if may_break else ""
    spelt = ([glue.join(map(re.escape, word)) for word in form.split()] for form in forms)
    return re.compile("|".join(map(r"\s+".join, spelt)))


def _splits_a_word(text: str, at: int) -> bool:
    return at > 0 and bool(_LETTER.match(text, at - 1) and _LETTER.match(text, at))
