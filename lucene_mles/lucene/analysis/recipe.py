"""From a configuration to its chain of factories."""

from collections.abc import Iterator
from functools import cache

from lucene_mles import jvm
from lucene_mles.core.documents import well_formed
from lucene_mles.jvm import JavaObject, java
from lucene_mles.lucene.analysis import acronyms, cleaning
from lucene_mles.lucene.analysis.chain import Chain, Step, step
from lucene_mles.lucene.analysis.config import IndexConfig
from lucene_mles.lucene.analysis.languages import ACRONYMS, FOLD, LANGUAGES, SINCE_LUCENE_10, STOP

_UNSTEMMED = (ACRONYMS, Step("lowercase"), STOP, FOLD)
# Lucene's stemmer knows the plurals of -ção and -pão only with their accents.
_PORTUGUESE_PLURALS = step("patternReplace", pattern="(?<=..)oes$", replacement="ao")


def chain_of(config: IndexConfig) -> Chain:
    """It holds every word list, so a host needs nothing else of ours."""
    language = LANGUAGES[config.language]
    cleaners = cleaning.FILTERS if config.clean_text else ()
    return Chain((*cleaners, *language.char_filters), language.tokenizer, tuple(_filters(config)))


@cache
@jvm.exclusive()
def stock_analyzer(language: str) -> JavaObject:
    """Lucene's own analyser, with which a host's index in this language is likely to be made."""
    return java(f"org.apache.lucene.analysis.{LANGUAGES[language].stock}Analyzer")()


def listed_acronyms(config: IndexConfig) -> tuple[str, ...]:
    own = () if isinstance(config.acronyms, bool) else config.acronyms
    return (
        () if config.acronyms is False else (*acronyms.BY_LANGUAGE.get(config.language, ()), *own)
    )


def _filters(config: IndexConfig) -> Iterator[Step]:
    own = LANGUAGES[config.language].filters
    steps = {
        "default": own,
        "krovetz": (*own[:-1], Step("kStem")),
        "none": _UNSTEMMED if FOLD in own else _UNSTEMMED[:-1],
    }[config.stemmer]
    yield from cleaning.BREAK_FILTERS if config.clean_text else ()
    for each in steps:
        if each == ACRONYMS:
            yield from acronyms.filters(listed_acronyms(config)) * (config.acronyms is not False)
        elif each == STOP:
            ignores_case = config.stop_words is not True or config.language == "ja"
            if words := _stop_words(config):
                yield step("stop", words=words, ignoreCase=str(ignores_case).lower())
        elif each == FOLD:
            if config.fold_accents:
                yield Step("asciiFolding")
                if (config.language, config.stemmer) == ("pt", "default"):
                    yield _PORTUGUESE_PLURALS
        elif each.name not in SINCE_LUCENE_10 or _lucene_version() >= 10:
            yield each
    if config.word_pairs:
        yield Step("shingle")


@jvm.exclusive()
def _stop_words(config: IndexConfig) -> list[str]:
    if config.stop_words is not True:
        return [well_formed(word) for word in config.stop_words or () if word.split() == [word]]
    stock = stock_analyzer(config.language)
    if not hasattr(stock, "getStopwordSet"):
        return []
    listed = stock.getStopwordSet()
    kept = LANGUAGES[config.language].negations.split() if config.keep_negations else []
    # Some lists hold stray comments, whose own commas would make words of their pieces.
    words = set(listed.toString()[1:-1].split(", ")).difference(kept)
    return sorted(word for word in words if word.split() == [word] and listed.contains(word))


@jvm.exclusive()
def _lucene_version() -> int:
    return java("org.apache.lucene.util.Version").LATEST.major
