"""What a vocabulary gives a model: a seed example per concept, and rules made from names."""

import re
from collections.abc import Iterable
from functools import lru_cache

from lucene_mles.core.documents import Document
from lucene_mles.core.vocabulary import Concept
from lucene_mles.model.examples import SEED
from lucene_mles.rules.rule_set import Rule

FEW_EXAMPLES = 3  # With fewer, a concept's names are rules.
_QUALIFIER = re.compile(r"\s*(\([^()]*\)|<[^<>]*>)\s*$")  # As in "Mercury (planet)".
_SYNTAX = re.compile('[:*"“”„«»]')
_ACRONYM = re.compile("[A-Z]{2,4}")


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
