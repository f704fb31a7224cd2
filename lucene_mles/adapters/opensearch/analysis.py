"""Chains of Lucene's factories as an index's `analysis` settings."""

import re
from collections.abc import Mapping

from lucene_mles.adapters.opensearch.server import Json, OpenSearchError
from lucene_mles.lucene.analysis.chain import Chain, Step

# Any other factory or parameter has Lucene's name, with underscores.
_RENAMED: dict[str, Json] = {
    "asciiFolding": {"type": "asciifolding"},
    "englishPossessive": {"type": "stemmer", "language": "possessive_english"},
    "kStem": {"type": "kstem"},
    "limitTokenCount": {"type": "limit"},
    "nGram": {"type": "ngram"},
    "patternCaptureGroup": {"type": "pattern_capture"},
    "persian": {"type": "mapping", "mappings": [r"\u200c=>\u0020"]},
    "snowballPorter": {"type": "snowball"},
}
_OWN_STEMMERS = "porterStem", "persianStem"
_PARAMETERS = {"minGramSize": "min_gram", "maxGramSize": "max_gram", "words": "stopwords"}
_NOT_STOCK = "japanese", "korean", "morfologik", "telugu", "romanianNormalization"


def analysis_of(chains: Mapping[str, Chain]) -> Json:
    """An analyser for each chain, by its name. Steps that they share are defined once."""
    settings: Json = {"char_filter": {}, "tokenizer": {}, "filter": {}}

    def named(kind: str, step: Step) -> str:
        own, defined = _definition(step), settings[kind]
        name = next((name for name in defined if defined[name] == own), f"mles_{len(defined)}")
        defined[name] = own
        return name

    analyzers = {
        name: {
            "type": "custom",
            "char_filter": [named("char_filter", each) for each in chain.char_filters],
            "tokenizer": named("tokenizer", chain.tokenizer),
            "filter": [named("filter", each) for each in _needed(chain.token_filters)],
        }
        for name, chain in chains.items()
    }
    return settings | {"analyzer": analyzers}


def _needed(filters: tuple[Step, ...]) -> list[Step]:
    """Where accents are folded next, it is no matter which Romanian ones a letter had."""
    idle = Step("romanianNormalization") if Step("asciiFolding") in filters else None
    return [each for each in filters if each != idle]


def _definition(step: Step) -> Json:
    if step.name.startswith(_NOT_STOCK):
        raise OpenSearchError(
            f'This model analyses text with Lucene\'s "{step.name}", which OpenSearch lacks '
            "without a plugin. Categorise with `examples/Categorize.java`, or the HTTP service."
        )
    own: Json = {"type": _underscored(step.name)}
    stemmer = re.fullmatch("([a-z]+)(Light)?Stem", step.name)
    if step.name in _RENAMED:
        own = dict(_RENAMED[step.name])
    elif stemmer and step.name not in _OWN_STEMMERS:
        own = {"type": "stemmer", "language": "light_" * bool(stemmer[2]) + stemmer[1]}
    elif step.name.endswith("Lowercase"):
        own = {"type": "lowercase", "language": step.name.removesuffix("Lowercase")}
    for key, value in (step.parameters | step.files).items():
        if key == "mapping":
            own["mappings"] = [
                "=>".join(map(_escaped, line[1:-1].split('" => "'))) for line in value
            ]
        elif key == "dictionary":
            own["rules"] = [line.replace("\t", " => ") for line in value]
        elif (step.name, key) == ("patternCaptureGroup", "pattern"):
            own["patterns"] = [value]
        elif (step.name, key) == ("elision", "ignoreCase"):
            own["articles_case"] = value
        else:
            own[_PARAMETERS.get(key, _underscored(key))] = value
    return own


def _underscored(name: str) -> str:
    return re.sub("[A-Z]", r"_\g<0>", name).lower()


def _escaped(text: str) -> str:
    """OpenSearch trims a mapping, and takes one that begins with # for a comment."""
    if text.startswith("\\u"):
        return text
    return re.sub("....", r"\\u\g<0>", text.encode("utf-16-be").hex())
