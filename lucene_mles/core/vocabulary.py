"""A controlled vocabulary: the names and the hierarchy of categories, apart from any training."""

from collections.abc import Iterable

import msgspec

UNTAGGED = ""  # The language of a name that states none.


def _matching(tags: Iterable[str], language: str) -> list[str]:
    """The tags that serve a language, best first: itself, its parent, its variants, untagged."""
    wanted = language.lower().replace("_", "-")
    parent = wanted.partition("-")[0]
    related = [tag for tag in tags if tag.lower().partition("-")[0] in (parent, UNTAGGED)]
    return sorted(related, key=lambda tag: (tag.lower() != wanted, tag == UNTAGGED, tag.lower()))


class Concept(msgspec.Struct, frozen=True, omit_defaults=True):
    """One category of a vocabulary. The dictionaries are keyed by language tag."""

    id: str
    names: dict[str, str] = {}
    alternatives: dict[str, tuple[str, ...]] = {}
    definitions: dict[str, str] = {}
    notation: str = ""
    broader: tuple[str, ...] = ()
    retired: bool = False
    replaced_by: tuple[str, ...] = ()
    is_own: bool = False  # Added to a model by hand, so that no edition is expected to have it.

    def name(self, language: str) -> str:
        """The name to show: in this language if there is one, else in any, else the id."""
        tags = _matching(self.names, language) or _matching(self.names, "en") or sorted(self.names)
        return self.names[tags[0]] if tags else self.id

    def all_names(self, language: str) -> list[str]:
        """The names to look for in text of this language, preferred ones first."""
        names = [self.names[tag] for tag in _matching(self.names, language)]
        for tag in _matching(self.alternatives, language):
            names += self.alternatives[tag]
        return list(dict.fromkeys(names))

    def definition(self, language: str) -> str:
        """The definition in this language, or "": one in another would seed the wrong terms."""
        tags = _matching(self.definitions, language)
        return self.definitions[tags[0]] if tags else ""


class Vocabulary(msgspec.Struct, frozen=True):
    """Concepts by id."""

    concepts: dict[str, Concept] = {}

    def ancestors(self, id: str) -> list[str]:
        """Every broader concept once, nearest first. Empty for an unknown id."""
        found, seen = [id], {id}
        for current in found:  # Breadth first: the list grows while it is walked.
            concept = self.concepts.get(current)
            for parent in concept.broader if concept else ():
                if parent not in seen:
                    seen.add(parent)
                    found.append(parent)
        return found[1:]

    @property
    def languages(self) -> list[str]:
        """The language tags of the preferred names, sorted."""
        tags = {tag for concept in self.concepts.values() for tag in concept.names}
        return sorted(tags - {UNTAGGED})
