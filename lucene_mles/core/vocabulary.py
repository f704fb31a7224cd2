"""A controlled vocabulary: the names and the hierarchy of categories, apart from any training."""

from collections import Counter
from collections.abc import Collection, Iterator

import msgspec

from lucene_mles.core import limits

UNTAGGED = ""  # The language of a name that states none.

# Language codes that share an analyser.
_FAMILIES = dict.fromkeys(("no", "nb", "nn"), ("no", "nb", "nn")) | {"cjk": ("zh", "ja", "ko")}


def _matching(tags: Collection[str], language: str) -> list[str]:
    """The tags that serve a language, best first: itself, its parent, its variants, untagged.

    A model of no language in particular, "und", takes any if it finds none of its own.
    """
    wanted = language.lower().replace("_", "-")
    parent = wanted.partition("-")[0]
    family = (parent, UNTAGGED, *_FAMILIES.get(parent, ()))
    related = [tag for tag in tags if tag.lower().partition("-")[0] in family]
    if wanted == "und" and not related:
        return sorted(tags, key=lambda tag: (not tag.lower().startswith("en"), tag.lower()))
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
        return [ancestor for generation in self._generations(id) for ancestor in generation]

    def check_depth(self, where: str) -> None:
        """Refuse a hierarchy so deep that listing every concept's ancestors would be quadratic."""
        narrower: dict[str, list[str]] = {}
        for id, concept in self.concepts.items():
            for parent in self.concepts.keys() & concept.broader:
                narrower.setdefault(parent, []).append(id)
        waiting = Counter(id for ids in narrower.values() for id in ids)
        level, depth = [id for id in narrower if not waiting[id]], 0
        while level:  # From the top down, each concept after the last of its parents.
            limits.DEPTH.check(depth := depth + 1, where)
            below = Counter(id for parent in level for id in narrower.get(parent, ()))
            waiting.subtract(below)
            level = [id for id in below if not waiting[id]]
        for id in +waiting:  # These are in a cycle, or under one.
            limits.DEPTH.check(1 + sum(1 for _ in self._generations(id)), where)

    def _generations(self, id: str) -> Iterator[list[str]]:
        level, seen = [id], {id}
        while True:
            known = (self.concepts[each] for each in level if each in self.concepts)
            parents = dict.fromkeys(parent for concept in known for parent in concept.broader)
            if not (level := [parent for parent in parents if parent not in seen]):
                return
            seen.update(level)
            yield level

    @property
    def languages(self) -> list[str]:
        """The language tags of the preferred names, sorted."""
        tags = {tag for concept in self.concepts.values() for tag in concept.names}
        return sorted(tags - {UNTAGGED})
