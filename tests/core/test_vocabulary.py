import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lucene_mles.core.vocabulary import Concept, Vocabulary


def hierarchy(parents):
    return Vocabulary({id: Concept(id, broader=tuple(above)) for id, above in parents.items()})


@pytest.mark.parametrize(
    ("tags", "language", "expected"),
    [
        (["en", "en-us", "de"], "en-US", "en-us"),
        (["en-gb", "en", ""], "en_US", "en"),
        (["", "en-gb", "de"], "en", "en-gb"),
        (["de", "", "en"], "fr", ""),
        (["de", "en"], "fr", "en"),
        (["fi", "de"], "fr", "de"),
        ([], "fr", "the id"),
    ],
)
def test_a_name_falls_back_to_the_nearest_language(tags, language, expected):
    assert Concept("the id", {tag: tag for tag in tags}).name(language) == expected


def test_names_to_match_and_definitions_never_come_from_another_language():
    concept = Concept(
        "1",
        names={"en": "wheat", "de": "Weizen"},
        alternatives={"en-gb": ("corn", "wheat"), "": ("Triticum",), "de": ("Korn",)},
        definitions={"de": "Ein Getreide"},
    )
    assert concept.all_names("en") == ["wheat", "corn", "Triticum"]
    assert (concept.definition("en"), concept.definition("de-AT")) == ("", "Ein Getreide")


def test_ancestors_come_nearest_first_through_every_parent():
    vocabulary = hierarchy({"a": "bc", "b": "d", "c": "de", "d": "a"})
    assert vocabulary.ancestors("a") == ["b", "c", "d", "e"]
    assert vocabulary.ancestors("unknown") == []


def test_a_hierarchy_may_be_deeper_than_the_stack():
    assert len(hierarchy({str(n): [str(n + 1)] for n in range(5000)}).ancestors("0")) == 5000


@given(st.dictionaries(st.sampled_from("abcdef"), st.lists(st.sampled_from("abcdef"))))
def test_ancestors_are_the_transitive_closure(parents):
    reached = set(parents.get("a", ()))
    for _ in parents:
        reached |= {above for id in reached for above in parents.get(id, ())}
    assert sorted(hierarchy(parents).ancestors("a")) == sorted(reached - {"a"})


def test_a_vocabulary_survives_msgpack():
    concept = Concept("1", {"en": "a", "": "b"}, {"en": ("c",)}, {}, "01", ("2",), True, ("3",))
    vocabulary = Vocabulary({"1": concept, "2": Concept("2", {"de": "d"})})
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(vocabulary), type=Vocabulary) == vocabulary
    assert vocabulary.languages == ["de", "en"]
