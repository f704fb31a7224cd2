"""A model's Lucene analyser, called in bulk: a JNI call costs as much as many words."""

import re
import threading
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property, partial
from itertools import accumulate, islice, pairwise

import msgspec
import numpy as np
from msgspec.structs import replace

from lucene_mles import jvm
from lucene_mles.core.documents import Text, text_of, well_formed
from lucene_mles.errors import JavaError
from lucene_mles.jvm import JavaObject
from lucene_mles.lucene.analysis import acronyms, cleaning, languages
from lucene_mles.lucene.analysis.chain import Chain, Step, build, step
from lucene_mles.lucene.analysis.cleaning import Stage
from lucene_mles.lucene.analysis.config import IndexConfig
from lucene_mles.lucene.analysis.recipe import chain_of, listed_acronyms, stock_analyzer
from lucene_mles.lucene.analysis.spellings import END, terms_by_word, unlisted_terms
from lucene_mles.lucene.analysis.streams import (
    placed_term_lines,
    start_lines,
    term_lines,
    token_lines,
)

Span = tuple[int, int]

WORD = re.compile(r"[^ \t\n\r]+")  # As `word_kernels.intern_words` splits.
WARM_UP_BYTES = 500_000


class Token(msgspec.Struct, frozen=True, gc=False):
    """A term at `text[start:end]`. Positions are Lucene's: a stop word leaves a gap."""

    term: str
    start: int
    end: int
    position: int


class Analyzer:
    """Safe to share between threads.

    It runs `chain` in two parts: `cleaned` for the few texts that need it, and then the rest,
    which in most languages can be asked about one word at a time. Neither takes a lock.
    """

    def __init__(self, config: IndexConfig) -> None:
        self.config = config
        self.is_word_local = config.language not in languages.CONTEXTUAL and not config.word_pairs
        self._is_warm = False
        try:
            self.chain = chain_of(config)
            own = languages.LANGUAGES[config.language].char_filters
            rest = replace(self.chain, char_filters=own)
            lean = tuple(each for each in rest.token_filters if each not in cleaning.BREAK_FILTERS)
            self._rest, self._lean = build(rest), build(replace(rest, token_filters=lean))
            dotted = acronyms.filters(listed_acronyms(config))
            simple = tuple(each for each in lean if each not in dotted)
            self._simple = build(Chain((), Step("whitespace"), simple))
            self._term_lines, self._token_lines = term_lines(), token_lines()
            self._cleaners = _cleaners() if config.clean_text else {}
            self._placed_term_lines = placed_term_lines()
            self._lines("0")  # Some analysers load their dictionaries only now.
        except jvm.java_exception() as error:
            remedy = {
                "ko": "It needs the Pyserini of Python 3.12 or newer.",
                "th": "It needs a full JDK: set JAVA_HOME to one, version 21 or newer.",
            }.get(config.language, str(error))
            raise JavaError(f'The "{config.language}" analyser did not load. {remedy}') from error

    @cached_property
    def lucene(self) -> JavaObject:
        """The whole chain as one Java analyser."""
        return build(self.chain)

    @property
    def stock(self) -> JavaObject:
        """Lucene's own analyser for the language: the one to search a host's index with."""
        return stock_analyzer(self.config.language)

    def cleaned(self, text: str, stages: Sequence[Stage] = cleaning.STAGES) -> str:
        """The text as the tokenizer sees it: no markup, and nothing that hides a word."""
        if self._cleaners:
            for stage in stages:
                if stage.applies_to(text):
                    text = stage.apply(partial(self._filtered, stage), well_formed(text))
        return text

    def placer(self, text: str) -> Callable[[int, int], Span]:
        """For a text that cleaning changes: from a span in the cleaned text to its own."""
        jvm.attach()
        composed, places = _compose(text)
        lines = start_lines()(_character_analyzer(), composed)
        starts = np.fromstring(lines, np.int64, sep="\n")[1:]

        def place(start: int, end: int) -> Span:
            # Lucene's own end would take in a closing tag.
            last = cleaning.WRITTEN.match(text, places[starts[end - 1]])
            return places[starts[start]], last.end() if last else len(text)

        return place

    def terms(self, text: str) -> list[str]:
        """Lucene's terms for one whole text, in order."""
        return self.terms_of_cleaned(self.cleaned(text))

    def terms_of_cleaned(self, text: str) -> list[str]:
        lines = self._lines(text)
        return lines.split("\n") if lines else []

    def terms_of_each(self, texts: Sequence[str]) -> list[list[str]]:
        """`terms` for many words or phrases, in one JNI call where the analyser allows it."""
        if not self.is_word_local or len(texts) < 2:
            return [self.terms(text) for text in texts]
        words = [WORD.findall(self.cleaned(text)) for text in texts]
        listed = self._listed("".join(f"{word} " for own in words for word in own))
        groups = iter(listed.split(bytes([END, 32])))
        return [unlisted_terms(b"".join(islice(groups, len(own)))) for own in words]

    def terms_of_words(self, words: str) -> bytes:
        """For words that each have a space after them, their terms as `terms_by_word` lists them.

        Of cleaning, they get only the stage that looks no further than a word.
        """
        if self._cleaners and cleaning.SPELLING.applies_to(words):
            runs = _apart(words, cleaning.SPELLING.places(words))
            runs[1::2] = self.cleaned(" ".join(runs[1::2]), [cleaning.SPELLING]).split(" ")
            words = "".join(runs)
        if cleaning.BREAK not in words:
            return self._listed(words)
        runs = _apart(words, (found.start() for found in re.finditer(cleaning.BREAK, words)))
        return b"".join(map(self._listed, runs))

    def terms_of_simple(self, words: str) -> bytes:
        """The same in half the time, for short words of small ASCII letters, and no acronym."""
        return self._listed(words, self._simple)

    def from_stock(self, terms: Sequence[str]) -> list[str]:
        """Our spelling of each term from a host's index. Only dots and accents make it differ."""
        odd = [term for term in terms if not (term.isascii() and term.isalnum())]
        changed = {
            term: ours[0]
            for term, ours in zip(odd, self.terms_of_each(odd), strict=True)
            if len(ours) == 1
            and (self.config.acronyms is not False if term.isascii() else self.config.fold_accents)
            and ours[0] == _bare(term)
        }
        for dotted in map(".".join, listed_acronyms(self.config)):
            changed[self._term_lines(self.stock, dotted)[:-1]] = self._lines(dotted)
        return [changed.get(term, term) for term in terms]

    def warm_up(self, words: bytes) -> None:
        """Once, analyse these words in the background, so that the JVM compiles the analyser.

        Interpreted, it takes longer over a first batch's new words than all other steps together.
        """
        if not self._is_warm and len(words) >= WARM_UP_BYTES // 4:
            self._is_warm, sample = True, words[-WARM_UP_BYTES:].decode(errors="ignore")
            pieces = [sample[at : at + 2000] + " " for at in range(0, len(sample), 2000)]

            def analyse() -> None:
                for piece in pieces:
                    self.terms_of_words(piece[: len(piece) // 4] + " ")
                    self.terms_of_simple(" ".join([*re.findall("[a-z]{3,30}", piece), ""]))

            threading.Thread(target=analyse).start()

    def tokens(self, text: Text) -> list[Token]:
        """The terms with their places in the text as it was written."""
        whole = text_of(text)
        if (cleaned := self.cleaned(whole)) == whole:
            return self.tokens_of_cleaned(whole)
        if isinstance(text, str) or text.title is None:
            place = self.placer(whole)
            return [
                Token(each.term, *place(each.start, each.end), each.position)
                for each in self.tokens_of_cleaned(cleaned)
            ]
        tokens: list[Token] = []
        for at, stop in text.spans.values():  # Each field is cleaned alone.
            first = tokens[-1].position + 1 if tokens else 0
            for each in self.tokens(whole[at:stop]):
                tokens.append(
                    Token(each.term, at + each.start, at + each.end, first + each.position)
                )
        return tokens

    def tokens_of_cleaned(self, text: str) -> list[Token]:
        jvm.attach()
        composed, places = _compose(text)
        lines = self._token_lines(self._for(text), composed).split("\n")
        starts, ends = (map(places.__getitem__, map(int, lines[at::4])) for at in (1, 2))
        positions = list(accumulate(map(int, lines[3::4]), initial=-1))[1:]
        return list(map(Token, lines[:-1:4], starts, ends, positions))

    def _filtered(self, stage: Stage, text: str) -> str:
        jvm.attach()
        return self._term_lines(self._cleaners[stage], " " + text)[1:-1]

    def _for(self, text: str) -> JavaObject:
        """The filters for broken words would double the cost of all others."""
        return self._rest if cleaning.BREAK in text else self._lean

    def _listed(self, words: str, analyzer: JavaObject = None) -> bytes:
        jvm.attach()
        words = "\n" + well_formed(words)  # For the reason in `_lines`; a space would end a word.
        lines = self._placed_term_lines(analyzer or self._for(words), words).encode()
        arrays = np.frombuffer(words.encode(), np.uint8), np.frombuffer(lines, np.uint8)
        return terms_by_word(*arrays).tobytes()

    def _lines(self, text: str) -> str:
        jvm.attach()
        # The space keeps pyjnius from taking a leading U+FEFF or U+FFFE for a byte-order mark.
        return self._term_lines(self._for(text), " " + well_formed(text))[:-1]


@cache
@jvm.exclusive()
def analyzer_for(config: IndexConfig) -> Analyzer:
    return Analyzer(config)


@cache
def _cleaners() -> dict[Stage, JavaObject]:
    """For each stage, an analyser whose one token is the cleaned text."""
    return {each: build(Chain(each.filters, Step("keyword"))) for each in cleaning.STAGES}


@cache
def _character_analyzer() -> JavaObject:
    return build(Chain(cleaning.FILTERS, step("nGram", minGramSize="1", maxGramSize="1")))


def _apart(words: str, places: Iterable[int]) -> list[str]:
    """In pieces, of which every second is a word that holds one of the ascending places."""
    edges = [0]
    for place in places:
        if place >= edges[-1]:
            edges += words.rfind(" ", 0, place) + 1, words.index(" ", place)
    return [words[start:end] for start, end in pairwise([*edges, len(words)])]


def _bare(term: str) -> str:
    return re.sub("[.\u0300-\u036f]", "", unicodedata.normalize("NFKD", term))


def _compose(text: str) -> tuple[str, Sequence[int]]:
    """The string that Lucene is given, and the place in `text` of each of its UTF-16 offsets."""
    if text.isascii():
        return " " + text, range(-1, len(text) + 1)
    if well_formed(text) == text:
        widths = 1 + (np.frombuffer(text.encode("utf-32-le"), np.uint32) > 0xFFFF)
        return " " + text, [0, *np.repeat(np.arange(len(text)), widths).tolist(), len(text)]
    places, cluster_start = [0], 0
    for end in range(1, len(text) + 1):
        cluster, following = text[cluster_start:end], text[end : end + 1]
        composed = well_formed(cluster)
        if not following or well_formed(cluster + following) == composed + well_formed(following):
            places += [cluster_start] * (len(composed.encode("utf-16-le")) // 2)
            cluster_start = end
    return " " + well_formed(text), [*places, *[len(text)] * 4]
