"""Edits of one concept: the name that a category is shown by, and its place in the hierarchy."""

from collections.abc import Iterable

from msgspec.structs import replace

from lucene_mles.core.documents import clean_id, well_formed
from lucene_mles.core.vocabulary import UNTAGGED, Concept, Vocabulary
from lucene_mles.errors import InputError
from lucene_mles.model import editing
from lucene_mles.model.commit import Commit


def name_category(model: Commit, id: str, name: str) -> Commit:
    """In the model's language; its other names stay. With an empty name, it has none there."""
    concept, language = _concept(model, id), model.config.language
    name, shown = " ".join(well_formed(name).split()), concept.name(language)
    names = {
        tag: each
        for tag, each in concept.names.items()
        if Concept(concept.id, {tag: each}).all_names(language) != [shown]
    }
    if name:
        names[language if concept.names.keys() - {UNTAGGED} else UNTAGGED] = name
    return model if name == shown else _with_concept(model, replace(concept, names=names))


def move_category(model: Commit, id: str, broader: Iterable[str]) -> Commit:
    """Under these categories alone; with none, to the top."""
    concept, parents = _concept(model, id), tuple(dict.fromkeys(map(clean_id, broader)))
    for parent in parents:
        if parent not in concept.broader:
            model.taxonomy.number(parent)
            if concept.id in (parent, *model.vocabulary.ancestors(parent)):
                names = (_concept(model, e).name(model.config.language) for e in (id, parent))
                raise InputError(
                    '"{}" cannot go under "{}": it would be broader than itself.'.format(*names)
                )
    is_same = set(parents) == set(concept.broader)
    return model if is_same else _with_concept(model, replace(concept, broader=parents))


def _concept(model: Commit, id: str) -> Concept:
    id = model.categories[model.taxonomy.number(id)]
    return model.vocabulary.concepts.get(id, Concept(id, is_own=True))


def _with_concept(model: Commit, concept: Concept) -> Commit:
    concepts = model.vocabulary.concepts | {concept.id: concept}
    return editing.set_vocabulary(model, Vocabulary(concepts))
