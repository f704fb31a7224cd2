"""What a vocabulary gives a model: a seed example per concept, and rules made from names."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from msgspec.structs import replace

from lucene_mles.core.documents import Document
from lucene_mles.core.vocabulary import Concept, Vocabulary
from lucene_mles.errors import InputError
from lucene_mles.lucene.analysis.acronyms import is_english_word
from lucene_mles.lucene.analysis.analyzer import analyzer_for
from lucene_mles.lucene.analysis.config import IndexConfig
from lucene_mles.lucene.analysis.languages import ALIASES, LANGUAGES
from lucene_mles.lucene.analysis.recipe import listed_acronyms
from lucene_mles.model.examples import SEED
from lucene_mles.rules.rule_set import Rule

FEW_EXAMPLES = 3  # With fewer, a concept's names are rules.
STRENGTH_BESIDE_ENCODER = 0.5  # Of those rules: an encoder has weighed the names already.
_QUALIFIER = re.compile(r"\s*(\([^()]*\)|<[^<>]*>)\s*$")  # As in "Mercury (planet)".
_SYNTAX = re.compile('[:*"“”„«»]')
_ACRONYM = re.compile("[A-Z]{2,4}")


def require_names(vocabulary: Vocabulary, language: str) -> None:
    """Refuses a vocabulary whose names are all in other languages."""
    concepts = vocabulary.concepts.values()
    if any(concept.all_names(language) for concept in concepts) or not vocabulary.languages:
        return
    tags = Counter(tag for concept in concepts for tag in concept.names)
    code = tags.most_common(1)[0][0].lower().partition("-")[0]
    code = code if code in LANGUAGES or code in ALIASES else "und"
    raise InputError(
        f'The vocabulary has no name in the model\'s language, "{language}", only in '
        f'{", ".join(vocabulary.languages[:20])}. Train with `language="{code}"`, or add names.'
    )


def with_acronyms(config: IndexConfig, vocabulary: Vocabulary) -> IndexConfig:
    """So that the concept PET is not given to pets. Other acronyms go on matching in any case.

    Where most names are in capitals, capitals mark no acronym.
    """
    names = [n for each in vocabulary.concepts.values() for n in each.all_names(config.language)]
    long = [name for name in names if len(name) > 4]
    if config.acronyms is False or 2 * sum(map(str.isupper, long)) > len(long):
        return config
    found = {word for name in names for word in name.split() if word == name or not name.isupper()}
    found = set(filter(_ACRONYM.fullmatch, found)).difference(listed_acronyms(config))
    analyzer = analyzer_for(config)
    words = [
        word
        for word in sorted(found)
        if not analyzer.terms(word) or (config.language == "en" and is_english_word(word.lower()))
    ]
    own = () if config.acronyms is True else config.acronyms
    return replace(config, acronyms=(*own, *words)) if words else config


def seeds(concepts: Iterable[Concept], language: str) -> list[Document]:
    """An example for each concept in use: its names as the title, over its definition."""
    documents = []
    for concept in concepts:
        names = concept.all_names(language)
        if names and not concept.retired:
            body = "\n".join([*names, concept.definition(language)])
            document = Document(concept.id, body, [concept.id], title=names[0])
            document.id = SEED + document.id
            documents.append(document)
    return documents


def name_rule(concept: Concept, language: str) -> Rule:
    """Boosts the concept where one of its names occurs."""
    return _name_rule(tuple(concept.all_names(language)))


@lru_cache(100_000)
def _name_rule(names: tuple[str, ...]) -> Rule:
    plain = (" ".join(_SYNTAX.sub(" ", _QUALIFIER.sub("", name) or name).split()) for name in names)
    terms = (f"exact:{name}" if _ACRONYM.fullmatch(name) else name for name in plain if name)
    return Rule(relevant=tuple(dict.fromkeys(terms)))
