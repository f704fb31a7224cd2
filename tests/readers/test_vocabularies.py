import pyoxigraph
import pytest

from lucene_mles.core.vocabulary import Concept
from lucene_mles.errors import InputError, LimitError
from lucene_mles.readers.vocabularies import read_vocabulary

A, B, C = "http://x/1", "http://x/2", "http://x/3"
PREFIXES = """@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
"""
TURTLE = f"""{PREFIXES}
<{A}> a skos:Concept; skos:prefLabel "Grain"@en-GB, "Céréale"@fr; skos:narrower <{B}>;
    skos:notation "01"; skos:definition "Seeds"@en .
<{B}> a skos:Concept; xl:prefLabel [xl:literalForm "Wheat"@en];
    skos:altLabel "Durum"@en; skos:hiddenLabel "Weat"@en .
<{C}> skos:inScheme <http://x/>; <http://www.w3.org/2002/07/owl#deprecated> true;
    <http://www.w3.org/2000/01/rdf-schema#label> "Corn";
    <http://purl.org/dc/terms/isReplacedBy> <{B}> .
<http://x/> a skos:ConceptScheme; skos:prefLabel "Crops"@en .
"""
XML = """<?xml version="1.0" encoding="ISO-8859-1"?>
<!DOCTYPE rdf:RDF {doctype}>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
    xmlns="http://www.w3.org/2004/02/skos/core#">
<Concept rdf:about="#1"><prefLabel>Blé {name}</prefLabel></Concept></rdf:RDF>"""


def concepts(path):
    return list(read_vocabulary(path, "en").concepts.values())


@pytest.mark.parametrize(
    ("name", "syntax"),
    [("a.ttl", "ttl"), ("a.rdf.gz", "rdf"), ("a.nt", "nt"), ("a", "rdf"), ("a.skos", "ttl")],
)
def test_skos_gives_the_same_concepts_in_every_syntax(write, name, syntax):
    triples = pyoxigraph.parse(TURTLE, pyoxigraph.RdfFormat.TURTLE)
    content = pyoxigraph.serialize(triples, format=pyoxigraph.RdfFormat.from_extension(syntax))
    assert concepts(write(name, "\ufeff" + content.decode())) == [
        Concept(A, {"en-gb": "Grain", "fr": "Céréale"}, {}, {"en": "Seeds"}, "01"),
        Concept(B, {"en": "Wheat"}, {"en": ("Durum", "Weat")}, broader=(A,)),
        Concept(C, {"": "Corn"}, retired=True, replaced_by=(B,)),
    ]


def test_xml_has_its_own_encoding_and_entities_and_ids_ignore_the_folder(write):
    content = XML.format(doctype='[<!ENTITY hard "dur">]', name="&hard;")
    assert concepts(write("a.rdf", content.encode("latin-1"))) == [Concept("#1", {"": "Blé dur"})]


def test_xml_never_reads_another_file(write):
    entity = f'<!ENTITY other SYSTEM "{write("other.txt", "private").as_uri()}">'
    content = XML.format(doctype=f"[{entity}]", name="&other;")
    with pytest.raises(InputError, match="line 2: external entities are not read"):
        concepts(write("a.rdf", content.encode("latin-1")))
    definitions = write("other.dtd", '<!ENTITY other "private">')
    content = XML.format(doctype=f'SYSTEM "{definitions.as_uri()}"', name="&other;")
    assert concepts(write("a.rdf", content.encode("latin-1")))[0].names == {"": "Blé"}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", f"<{A}>\tcrime, law\t01\n\n<{B}>\tNA\n"),
        ("a.csv", f'uri,notation,label_en\n{A},01,"crime, law"\n{B},,NA\n'),
        ("a.csv", f"Subjects\nName;ID;Notation\ncrime, law;{A};01\nNA;{B};\nNA;{B};\n"),
    ],
)
def test_tables_give_ids_names_and_notations(write, name, content):
    expected = [Concept(A, {"en": "crime, law"}, notation="01"), Concept(B, {"en": "NA"})]
    assert concepts(write(name, content)) == expected


def test_a_table_may_have_several_languages_and_a_hierarchy(write):
    path = write("a.csv", "id,label_en,label_pt-BR,broader\n01,Wheat,Trigo,02;03\n02,a,,\n03,b,,")
    wheat = Concept("01", {"en": "Wheat", "pt-br": "Trigo"}, broader=("02", "03"))
    assert concepts(path)[0] == wheat


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tsv", "1\tWheat\n2 Corn\n", ", line 2: a concept is an id, a tab and a name"),
        ("a.tsv", "My subjects\t\n1\tWheat\n", ", line 1: a concept is an id"),
        ("a.tsv", f"Begriff\tText\n{A}\tWheat\n", ", line 1: .*looks like a header"),
        ("a.tsv", "1\tWheat\n1\tCorn\n", ', line 2: "1" is already on line 1'),
        ("a.csv", "id,name\n,Wheat\n", ", line 2: this concept has no id"),
        ("a.ttl", f"{PREFIXES}\n<a> nope:b <c> .\n", ", line 4: not valid Turtle: The prefix"),
        ("a.ttl", f'{PREFIXES}<a> skos:prefLabel "b', ".*not valid Turtle"),
        ("a.ttl", f"{PREFIXES}<a> <b> {'[ <b> ' * 5000}", ".*not valid Turtle"),
        ("a.ttl", PREFIXES, ": no concepts"),
        ("a.rdf", "<?xml version='1.0'?>\n<a>\n</b>", ", line 3: not valid RDF/XML"),
        ("a.jsonld", "{}", ": .* not JSON"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_vocabulary_is_refused_with_its_cause(write, name, content, message):
    with pytest.raises(InputError, match=name + message):
        concepts(write(name, content))


@pytest.mark.parametrize("variable", ["MLES_MAX_CATEGORIES", "MLES_MAX_SKOS_FILE"])
def test_a_vocabulary_past_a_limit_is_refused(write, monkeypatch, variable):
    monkeypatch.setenv(variable, "2")
    with pytest.raises(LimitError, match=variable):
        concepts(write("a.ttl.gz", TURTLE))


def test_concepts_are_found_as_skos_infers_them(write, caplog):
    content = f"""{PREFIXES}@prefix : <http://x/> .
    :top skos:topConceptOf :scheme; skos:narrower :narrower; skos:exactMatch :elsewhere .
    :scheme a skos:ConceptScheme; skos:hasTopConcept :head; skos:narrower :top .
    :Own <http://www.w3.org/2000/01/rdf-schema#subClassOf> skos:Concept . :typed a :Own .
    :related skos:prefLabel "R" . :typed skos:related :related; skos:broader :parent .
    :group a skos:Collection; skos:prefLabel "G"; skos:member :top ."""
    found = [concept.id.removeprefix("http://x/") for concept in concepts(write("a.ttl", content))]
    assert found == ["head", "narrower", "parent", "related", "top", "typed"]
    assert "concepts without a name: 5" in caplog.text


def test_entities_cannot_grow_without_bound(write):
    entities = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 12))
    content = XML.format(doctype=f'[<!ENTITY e0 "{"a" * 99}">{entities}]', name="&e11;")
    with pytest.raises(InputError, match="not valid RDF/XML"):
        concepts(write("a.rdf", content.encode("latin-1")))


def test_skos_that_does_not_decode_is_refused_at_its_line(write):
    with pytest.raises(InputError, match=r"a\.ttl, line 3: these bytes are not UTF-8"):
        concepts(write("a.ttl", f'{PREFIXES}<a> skos:prefLabel "é" .'.encode("cp1252")))
