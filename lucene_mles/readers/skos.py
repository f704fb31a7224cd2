"""SKOS vocabularies in Turtle, N-Triples or RDF/XML, streamed."""

import io
import logging
import re
import sys
from collections.abc import Iterator
from typing import Any
from xml.parsers import expat
from xml.sax.saxutils import XMLGenerator

from pyoxigraph import BlankNode, Literal, NamedNode, RdfFormat, parse

from lucene_mles.core import limits
from lucene_mles.core.documents import clean_id, well_formed
from lucene_mles.core.vocabulary import UNTAGGED, Concept
from lucene_mles.errors import InputError
from lucene_mles.readers.sources import Source, stream_of

log = logging.getLogger(__name__)

Fact = tuple[str, str | None, str]  # A role; the language of a literal, or None; the value.

_BASE = "http://relative.invalid/"  # Relative URIs need one, and ids must not vary with the folder.
_SKOS = "http://www.w3.org/2004/02/skos/core#"
_XL = "http://www.w3.org/2008/05/skos-xl#"
_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_RDFS = "http://www.w3.org/2000/01/rdf-schema#"
_ROLES = {
    **{f"{space}prefLabel": "name" for space in (_SKOS, _XL)},
    **{f"{space}{kind}Label": "other" for space in (_SKOS, _XL) for kind in ("alt", "hidden")},
    **{f"{_SKOS}{role}": role for role in ("definition", "notation", "broader", "narrower")},
    **{f"{_SKOS}{role}": role for role in ("topConceptOf", "hasTopConcept", "inScheme")},
    **{f"{_SKOS}{r}": "related" for r in ("related", "broaderTransitive", "narrowerTransitive")},
    **{f"{_SKOS}{r}Match": "match" for r in ("exact", "close", "broad", "narrow", "related")},
    f"{_XL}literalForm": "text",
    f"{_RDF}value": "text",
    f"{_RDF}type": "type",
    f"{_RDFS}label": "label",
    f"{_RDFS}subClassOf": "subclass",
    "http://www.w3.org/2002/07/owl#deprecated": "deprecated",
    "http://cv.iptc.org/newscodes/ikos/retired": "retired",
    "http://purl.org/dc/terms/isReplacedBy": "successor",
}
_NOT_CONCEPTS = {f"{_SKOS}{kind}" for kind in ("ConceptScheme", "Collection", "OrderedCollection")}


def read_concepts(source: Source, is_xml: bool) -> list[Concept]:
    """The concepts, ordered by id."""
    facts = _facts(source, is_xml)
    classes = _concept_classes(facts)
    nodes = sorted(node for node, own in facts.items() if _is_concept(node, own, classes))
    limits.CATEGORIES.check(len(nodes), source.name)
    try:
        concepts = [_concept(node, facts) for node in nodes]
    except InputError as error:
        raise InputError(f"{source.name}: {error}") from None
    if nameless := [concept.id for concept in concepts if not concept.names]:
        message = "%s: concepts without a name: %d, such as %s. Is an id misspelt?"
        log.warning(message, source.name, len(nameless), nameless[0])
    return concepts


def _facts(source: Source, is_xml: bool) -> dict[str, list[Fact]]:
    """What is said of each node, as far as it matters. Neither syntax makes the parser fetch."""
    syntax = RdfFormat.RDF_XML if is_xml else RdfFormat.TURTLE
    stream = stream_of(_plain_xml(source) if is_xml else _turtle(source))
    facts: dict[str, list[Fact]] = {}
    try:
        for quad in parse(stream, syntax, base_iri=_BASE, lenient=True):
            if role := _ROLES.get(quad.predicate.value):
                node, value = _key(quad.subject), quad.object
                if isinstance(value, Literal):
                    fact: Fact = role, sys.intern(value.language or UNTAGGED), value.value
                else:
                    fact = role, None, _key(value)
                    if role in ("broader", "narrower", "hasTopConcept", "related"):
                        inverse = {"narrower": "broader", "related": role}.get(role, "inferred")
                        facts.setdefault(fact[2], []).append((inverse, None, node))
                facts.setdefault(node, []).append(fact)
    except (SyntaxError, MemoryError) as error:  # The second is for an endless token.
        where = source.at(line) if (line := getattr(error, "lineno", 0)) else source.name
        cause = re.sub(r"^Parser error [^:]*: ", "", str(error.args[0] if error.args else error))
        raise InputError(f"{where}: not valid {syntax.name}: {cause[:200]}.") from None
    return facts


def _turtle(source: Source) -> Iterator[bytes]:
    size = 0
    for line, piece in source.pieces():
        block = b"\n" * (0 if size else line - 1) + piece.encode()
        limits.SKOS_FILE.check(size := size + len(block), source.name)
        yield block


def _plain_xml(source: Source) -> Iterator[bytes]:
    """In UTF-8, with entities replaced: expat knows other encodings, and bounds their growth."""
    parser, output = expat.ParserCreate(), io.StringIO()
    writer: Any = XMLGenerator(output)

    def declare(name: str, is_parameter: bool, value: str | None, *address: str | None) -> None:
        if value is None:
            where = source.at(parser.CurrentLineNumber)
            raise InputError(
                f"{where}: external entities are not read. Put their text in the file."
            )

    parser.StartElementHandler, parser.EndElementHandler = writer.startElement, writer.endElement
    parser.CharacterDataHandler, parser.EntityDeclHandler = writer.characters, declare
    try:
        for block in source.blocks(limits.SKOS_FILE):
            parser.Parse(block)
            yield output.getvalue().encode()
            output.truncate(output.seek(0))
        parser.Parse(b"", True)
        yield output.getvalue().encode()
    except InputError:
        raise
    except (expat.ExpatError, ValueError, LookupError) as error:  # The last two: an odd encoding.
        where, cause = source.at(parser.CurrentLineNumber), str(error).partition(": line")[0]
        raise InputError(f"{where}: not valid RDF/XML: {cause}.") from None


def _key(node: object) -> str:
    if isinstance(node, NamedNode):
        return sys.intern(node.value)
    return f"_:{node.value if isinstance(node, BlankNode) else ''}"


def _concept_classes(facts: dict[str, list[Fact]]) -> set[str]:
    """skos:Concept, and its subclasses at any depth."""
    below: dict[str, list[str]] = {}
    for node, own in facts.items():
        for parent in _values(own, "subclass"):
            below.setdefault(parent, []).append(node)
    classes = [f"{_SKOS}Concept"]
    for each in classes:
        classes += below.pop(each, ())
    return set(classes)


def _is_concept(node: str, own: list[Fact], classes: set[str]) -> bool:
    """As SKOS infers it, except for the concepts of other schemes, which are only pointed at."""
    roles, types = {fact[0] for fact in own}, set(_values(own, "type"))
    if node.startswith("_:") or not (types & classes or types.isdisjoint(_NOT_CONCEPTS)):
        return False
    return bool(
        types & classes
        or roles & {"broader", "narrower", "topConceptOf", "inferred"}
        or ("name" in roles and roles & {"related", "match"})
        or ("inScheme" in roles and _is_retired(own))  # STW takes the type from retired concepts.
    )


def _concept(node: str, facts: dict[str, list[Fact]]) -> Concept:
    own = facts.pop(node)  # So that facts and concepts do not both fill the memory.
    preferred = _texts(own, "name", facts) or _texts(own, "label", facts)
    others = _texts(own, "other", facts)
    for language, names in preferred.items():
        if names[1:]:
            others[language] = names[1:] + others.get(language, ())
    definitions = _texts(own, "definition", facts)
    return Concept(
        id=clean_id(node.removeprefix(_BASE)),
        names={language: names[0] for language, names in preferred.items()},
        alternatives=others,
        definitions={language: " ".join(texts) for language, texts in definitions.items()},
        notation=min(_values(own, "notation"), default="").strip(),
        broader=_ids(own, "broader"),
        retired=_is_retired(own),
        replaced_by=_ids(own, "successor"),
    )


def _texts(own: list[Fact], role: str, facts: dict[str, list[Fact]]) -> dict[str, tuple[str, ...]]:
    """A value is a literal, or a resource that holds one: a SKOS-XL label or a note."""
    found: dict[str, set[str]] = {}
    for fact in (fact for fact in own if fact[0] == role):
        held = [fact] if fact[1] is not None else facts.get(fact[2], [])
        for kind, language, value in held:
            is_text = language is not None and (fact[1] is not None or kind == "text")
            if is_text and (text := " ".join(well_formed(value).split())):
                found.setdefault(language or UNTAGGED, set()).add(text)
    return {language: tuple(sorted(found[language])) for language in sorted(found)}


def _values(own: list[Fact], role: str) -> list[str]:
    return [fact[2] for fact in own if fact[0] == role]


def _is_retired(own: list[Fact]) -> bool:
    is_deprecated = any(value.lower() in ("true", "1") for value in _values(own, "deprecated"))
    return is_deprecated or bool(_values(own, "retired"))


def _ids(own: list[Fact], role: str) -> tuple[str, ...]:
    nodes = {value for kind, language, value in own if kind == role and language is None}
    named = (node.removeprefix(_BASE) for node in nodes if not node.startswith("_:"))
    return tuple(sorted(map(clean_id, named)))
