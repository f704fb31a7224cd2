"""A model's Lucene analyser, called in bulk: a JNI call costs as much as analysing 100 words."""

import re
import secrets
import threading
from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from lucene_mles import jvm
from lucene_mles.core.documents import well_formed
from lucene_mles.errors import JavaError
from lucene_mles.jvm import JavaObject, java
from lucene_mles.lucene.analysis import languages
from lucene_mles.lucene.analysis.config import IndexConfig
from lucene_mles.lucene.analysis.streams import term_lines, token_lines

WORD = re.compile(r"[^ \t\n\r]+")  # As `word_kernels.intern_words` splits.
WARM_UP_BYTES = 500_000


class Token(NamedTuple):
    """A term at `text[start:end]`. Positions are Lucene's: a stop word leaves a gap."""

    term: str
    start: int
    end: int
    position: int


class Analyzer:
    """Safe to share between threads. `lucene` is the Java analyser itself.

    `boundary` is a term that no text has.
    """

    def __init__(self, config: IndexConfig) -> None:
        self.config = config
        self.is_word_local = config.language not in languages.CONTEXTUAL and not config.word_pairs
        self._is_warm = False
        self._term_lines, self._token_lines = term_lines(), token_lines()
        try:
            self.lucene = _build(config)
            # Random digits survive every analyser, and no input can hold them in advance.
            self._sentinel = str(secrets.randbits(48) | 1 << 48)
            self.boundary = self._lines(self._sentinel)
        except jvm.java_exception() as error:
            remedy = {
                "ko": "It needs the Pyserini of Python 3.12 or newer.",
                "th": "It needs a full JDK: set JAVA_HOME to one, version 21 or newer.",
            }.get(config.language, str(error))
            raise JavaError(f'The "{config.language}" analyser did not load. {remedy}') from error

    def terms(self, text: str) -> list[str]:
        """Lucene's terms for one whole text, in order."""
        lines = self._lines(text)
        return lines.split("\n") if lines else []

    def terms_of_each(self, texts: Sequence[str]) -> list[list[str]]:
        """`terms` for many words or phrases, in one JNI call where the analyser allows it."""
        if not self.is_word_local or len(texts) < 2:
            return [self.terms(text) for text in texts]
        lines = self._lines(f" {self._sentinel} ".join(texts))
        return [
            group.strip("\n").split("\n") if len(group) > 1 else []
            for group in lines.join("\n\n").split(self.boundary)
        ]

    def terms_of_words(self, words: str) -> list[str]:
        """For words that each have a space after them: each one's terms, then `boundary`."""
        return self._lines(words.replace(" ", f" {self._sentinel} ")).split("\n")

    def warm_up(self, words: bytes) -> None:
        """Once, analyse these words in the background, so that the JVM compiles the analyser.

        Interpreted, it takes longer over a first batch's new words than all other steps together.
        """
        if not self._is_warm and len(words) >= WARM_UP_BYTES // 4:
            self._is_warm, sample = True, words[-WARM_UP_BYTES:].decode(errors="ignore")
            pieces = [sample[at : at + 2000] for at in range(0, len(sample), 2000)]
            threading.Thread(
                target=lambda: list(map(len, map(self.terms_of_words, pieces)))
            ).start()

    def tokens(self, text: str) -> list[Token]:
        """The terms with their places in the text."""
        jvm.attach()
        composed, places = _compose(text)
        lines = self._token_lines(self.lucene, composed).split("\n")
        starts, ends = ([places[int(at)] for at in lines[column::4]] for column in (1, 2))
        positions = list(accumulate(map(int, lines[3::4]), initial=-1))[1:]
        return list(map(Token._make, zip(lines[:-1:4], starts, ends, positions, strict=True)))

    def _lines(self, text: str) -> str:
        jvm.attach()
        # The space keeps pyjnius from taking a leading U+FEFF or U+FFFE for a byte-order mark.
        return self._term_lines(self.lucene, " " + well_formed(text))[:-1]


@cache
@jvm.exclusive()
def analyzer_for(config: IndexConfig) -> Analyzer:
    return Analyzer(config)


def _compose(text: str) -> tuple[str, Sequence[int]]:
    """The string that Lucene is given, and the place in `text` of each of its UTF-16 offsets."""
    if text.isascii() or (well_formed(text) == text and max(text) <= "\uffff"):
        return " " + text, range(-1, len(text) + 1)
    places, cluster_start = [0], 0
    for end in range(1, len(text) + 1):
        cluster, following = text[cluster_start:end], text[end : end + 1]
        composed = well_formed(cluster)
        if not following or well_formed(cluster + following) == composed + well_formed(following):
            places += [cluster_start] * (len(composed.encode("utf-16-le")) // 2)
            cluster_start = end
    return " " + well_formed(text), [*places, *[len(text)] * 4]


def _build(config: IndexConfig) -> JavaObject:
    package = "org.apache.lucene.analysis."
    standard = java(package + languages.ANALYZERS[config.language])
    if config.stemmer == "default" and config.stop_words is True:
        analyzer = standard()
    else:
        stop_words = java(package + "CharArraySet")(16, True)
        if config.stop_words is True:
            stop_words = standard().getStopwordSet()
        elif config.stop_words:
            stop_words.addAll(java("java.util.Arrays").asList(*map(well_formed, config.stop_words)))
        if config.stemmer == "krovetz":
            english = java("io.anserini.analysis.DefaultEnglishAnalyzer")
            analyzer = english.newStemmingInstance("krovetz", stop_words)
        elif config.stemmer == "none":
            analyzer = java(package + "standard.StandardAnalyzer")(stop_words)
        else:
            analyzer = standard(stop_words)
    if config.word_pairs:
        return java(package + "shingle.ShingleAnalyzerWrapper")(analyzer, 2)
    return analyzer
