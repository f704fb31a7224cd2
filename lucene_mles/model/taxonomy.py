"""A model's categories: their numbers, names and hierarchy."""

from dataclasses import dataclass
from functools import cached_property

from lucene_mles.core.documents import clean_id
from lucene_mles.core.ragged import Rows
from lucene_mles.core.vocabulary import Vocabulary
from lucene_mles.errors import NotFoundError, did_you_mean


@dataclass(frozen=True)
class Taxonomy:
    """Most edits leave it as it is. Until a refit, a removed category leaves the id ""."""

    ids: list[str]
    vocabulary: Vocabulary
    language: str

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {id: number for number, id in enumerate(self.ids) if id}

    def number(self, category: str) -> int:
        if not (isinstance(category, str) and category in self.numbers):
            # Only now: format 1 kept the brackets of <urn:x:1>.
            category = clean_id(category)
        if category not in self.numbers:
            hint = did_you_mean(category, self.numbers)
            raise NotFoundError(f'The model has no category "{category}".{hint}')
        return self.numbers[category]

    @cached_property
    def names(self) -> list[str]:
        known = self.vocabulary.concepts
        return [known[id].name(self.language) if id in known else id for id in self.ids]

    @cached_property
    def lineages(self) -> Rows:
        """Each category, then those of its ancestors that are in use."""
        retired = {id for id, concept in self.vocabulary.concepts.items() if concept.retired}
        in_use = {id: number for id, number in self.numbers.items() if id not in retired}
        above = (
            [in_use[up] for up in self.vocabulary.ancestors(id) if up in in_use] for id in self.ids
        )
        return Rows.of_sets([[number, *ancestors] for number, ancestors in enumerate(above)])
