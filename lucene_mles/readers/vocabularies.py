"""Vocabulary files: SKOS, or a table."""

import re

from lucene_mles.core import limits
from lucene_mles.core.vocabulary import Concept, Vocabulary
from lucene_mles.errors import InputError
from lucene_mles.readers.concept_tables import table_concepts
from lucene_mles.readers.sources import Location, Source, open_source

_XML = re.compile(r"\s*<(\?xml|!DOCTYPE|!--|(\w+:)?RDF\s)")
_TURTLE = re.compile(r"^\W*?(@prefix\s|@base\s|PREFIX \w*:|<\S+> <\S+> [<\"_])", re.MULTILINE)


def read_vocabulary(path: Location, language: str, encoding: str = "utf-8") -> Vocabulary:
    """Read SKOS or a table. `language` is that of a table's names, if it states none."""
    with open_source(path, encoding) as source:
        vocabulary = Vocabulary({concept.id: concept for concept in _concepts(source, language)})
    if not vocabulary.concepts:
        raise InputError(f"{source.name}: no concepts. Expected SKOS, or rows of an id and a name.")
    limits.CATEGORIES.check(len(vocabulary.concepts), source.name)
    vocabulary.check_depth(source.name)
    return vocabulary


def _concepts(source: Source, language: str) -> list[Concept]:
    if source.is_workbook or source.suffix in (".tsv", ".csv"):
        return table_concepts(source, language)
    if source.suffix in (".json", ".jsonl", ".jsonld"):
        raise InputError(f"{source.name}: a vocabulary is Turtle, RDF/XML or a table, not JSON.")
    is_turtle = source.suffix in (".ttl", ".nt", ".n3") or _TURTLE.search(source.head)
    is_xml = _XML.match(source.head) or (source.suffix in (".rdf", ".xml") and not is_turtle)
    if not is_turtle and not is_xml:
        return table_concepts(source, language)

    from lucene_mles.readers.skos import read_concepts

    return read_concepts(source, bool(is_xml))
