"""SKOS vocabularies in Turtle, N-Triples or RDF/XML."""

import io
import logging
import re
from collections.abc import Iterator
from xml.sax import SAXParseException

from rdflib import DCTERMS, OWL, RDF, RDFS, SKOS, Graph, Literal, Namespace, URIRef
from rdflib.plugins.parsers.notation3 import BadSyntax
from rdflib.term import Node

from lucene_mles.core.documents import clean_id, well_formed
from lucene_mles.core.vocabulary import UNTAGGED, Concept
from lucene_mles.errors import InputError
from lucene_mles.readers.sources import Source

_SKOSXL = Namespace("http://www.w3.org/2008/05/skos-xl#")
_IPTC_RETIRED = URIRef("http://cv.iptc.org/newscodes/ikos/retired")
# Left to itself, rdflib resolves relative URIs against the working directory, and ids would vary.
_BASE = "http://relative.invalid/"
_EXTERNAL_ENTITY = re.compile(rb"<!ENTITY\s+(%\s+)?\S+\s+(SYSTEM|PUBLIC)\s")


def read_concepts(source: Source, content: str | bytes) -> list[Concept]:
    """The concepts, ordered by id, in Turtle text or in the bytes of RDF/XML."""
    graph = _parse(source, content)
    nodes = set(graph.subjects(RDF.type, SKOS.Concept))
    # Some thesauri use a subclass of their own, and STW takes the type from retired concepts.
    nodes.update(graph.subjects(SKOS.broader), graph.subjects(SKOS.topConceptOf))
    nodes.update(node for node in graph.subjects(SKOS.inScheme) if _is_retired(graph, node))
    concepts = [_concept(graph, node) for node in nodes if isinstance(node, URIRef)]
    return sorted(concepts, key=lambda concept: concept.id)


def _parse(source: Source, content: str | bytes) -> Graph:
    """rdflib is given bytes and one of two parsers, neither of which fetches anything."""
    if isinstance(content, bytes) and (entity := _EXTERNAL_ENTITY.search(content)):
        where = source.at(content.count(b"\n", 0, entity.start()) + 1)
        raise InputError(f"{where}: external entities are not read. Put their text in the file.")
    syntax, name = ("xml", "RDF/XML") if isinstance(content, bytes) else ("turtle", "Turtle")
    stream = io.BytesIO(content if isinstance(content, bytes) else content.encode())
    logger = logging.getLogger("rdflib.term")  # It logs a traceback for each ill-formed date.
    was_disabled, logger.disabled = logger.disabled, True
    try:
        return Graph(store="SimpleMemory").parse(stream, format=syntax, publicID=_BASE)
    except SAXParseException as error:
        where, cause = source.at(error.getLineNumber() or 1), error.getMessage()
    except BadSyntax as error:
        where, cause = source.at(error.lines + 1), error._why
    except IndexError:
        where, cause = source.name, "it ends in the middle of a statement"
    except Exception as error:  # The parsers also fail by assertion, recursion and ValueError.
        where, cause = source.name, str(error).partition("\n")[0][:200]
    finally:
        logger.disabled = was_disabled
    raise InputError(f"{where}: not valid {name}: {cause}.")


def _concept(graph: Graph, node: Node) -> Concept:
    preferred = _texts(graph, node, SKOS.prefLabel, _SKOSXL.prefLabel)
    preferred = preferred or _texts(graph, node, RDFS.label)
    others = _texts(
        graph, node, SKOS.altLabel, SKOS.hiddenLabel, _SKOSXL.altLabel, _SKOSXL.hiddenLabel
    )
    for language, names in preferred.items():
        if names[1:]:
            others[language] = names[1:] + others.get(language, ())
    definitions = _texts(graph, node, SKOS.definition)
    parents = [*graph.objects(node, SKOS.broader), *graph.subjects(SKOS.narrower, node)]
    return Concept(
        id=_id(node),
        names={language: names[0] for language, names in preferred.items()},
        alternatives=others,
        definitions={language: " ".join(texts) for language, texts in definitions.items()},
        notation=min(map(str, graph.objects(node, SKOS.notation)), default="").strip(),
        broader=_ids(parents),
        retired=_is_retired(graph, node),
        replaced_by=_ids(list(graph.objects(node, DCTERMS.isReplacedBy))),
    )


def _texts(graph: Graph, node: Node, *properties: URIRef) -> dict[str, tuple[str, ...]]:
    found: dict[str, set[str]] = {}
    for literal in _literals(graph, node, properties):
        if text := " ".join(well_formed(str(literal)).split()):
            found.setdefault((literal.language or UNTAGGED).lower(), set()).add(text)
    return {language: tuple(sorted(found[language])) for language in sorted(found)}


def _literals(graph: Graph, node: Node, properties: tuple[URIRef, ...]) -> Iterator[Literal]:
    """A value is a literal, or a resource that holds one: a SKOS-XL label or a note."""
    for predicate in properties:
        for value in graph.objects(node, predicate):
            held = [*graph.objects(value, _SKOSXL.literalForm), *graph.objects(value, RDF.value)]
            yield from (item for item in [value, *held] if isinstance(item, Literal))


def _is_retired(graph: Graph, node: Node) -> bool:
    is_deprecated = str(graph.value(node, OWL.deprecated)).lower() in ("true", "1")
    return is_deprecated or (node, _IPTC_RETIRED, None) in graph


def _id(node: Node) -> str:
    return clean_id(str(node).removeprefix(_BASE))


def _ids(nodes: list[Node]) -> tuple[str, ...]:
    return tuple(sorted({_id(node) for node in nodes if isinstance(node, URIRef)}))
