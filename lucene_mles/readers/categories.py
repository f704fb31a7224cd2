"""Which category a label means: its own id, or the concept of which it is a name."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

from lucene_mles.core.documents import Document, well_formed
from lucene_mles.core.vocabulary import Concept, Vocabulary
from lucene_mles.errors import InputError
from lucene_mles.readers.corpus import Corpus
from lucene_mles.readers.fields import Columns
from lucene_mles.readers.label_check import LabelTally, variant_key
from lucene_mles.readers.labels import STEP
from lucene_mles.readers.tables import listed


class Categories:
    """The ids of a vocabulary and of a model, against which one corpus's labels are read."""

    def __init__(self, vocabulary: Vocabulary, ids: Iterable[str] = ()) -> None:
        self.tally = LabelTally()
        self._concepts = vocabulary.concepts
        self._ids = dict.fromkeys(ids)
        self._meanings: dict[str, str] = {}

    def applied(
        self, documents: Iterable[Any], check: bool = True, columns: Columns | None = None
    ) -> Iterator[Any]:
        """The documents, or analysed batches of them, with ids in place of names.

        Labels that were read, by `read_corpus` or with these `columns`, are checked after the last
        document, so nothing may be kept before the stream has ended.
        """
        if isinstance(documents, Corpus):
            documents.is_known, columns = self._is_known, documents.columns
        options = columns or Columns()
        for each in documents:
            if isinstance(each, Document):
                each = self._with_ids(each, options)
            elif hasattr(each, "documents"):
                each = each._replace(documents=[self._with_ids(d, options) for d in each.documents])
            yield each
        if check and columns:
            self.check(columns)

    def check(self, columns: Columns) -> None:
        if not columns.accept_labels:
            self.tally.check([*self._ids, *self._concepts])

    def _with_ids(self, document: Document, options: Columns) -> Document:
        if self._concepts or options.merge_labels:
            ids = [self._id(label, document, options) for label in document.labels]
            document = document if ids == document.labels else replace(document, labels=ids)
        self.tally.add(document)
        return document

    def _is_known(self, label: str) -> bool:
        label = well_formed(label).strip()
        return label in self._ids or label in self._concepts or bool(self._named(label))

    def _id(self, label: str, document: Document, options: Columns) -> str:
        if label in self._concepts or label in self._ids:
            return label
        if label not in self._meanings:
            found = self._named(label)
            if found[1:] and not options.accept_labels:
                raise InputError(
                    f'{document.where}: "{label}" is a name of the concepts {listed(found)}. '
                    f'Give the id, or the path, as in "Broader{STEP}{label}".'
                )
            id = found[0] if len(found) == 1 else label
            if options.merge_labels and not found:
                id = self._spellings.setdefault(variant_key(label), label)
            self._meanings[label] = id
        return self._meanings[label]

    def _named(self, label: str) -> list[str]:
        """The concepts that fit best: in use, by a preferred name, spelled exactly so."""
        *above, name = [label] if variant_key(label) in self._by_name else _steps(label)
        ranks = {
            concept.id: (concept.retired, is_alternative, spelling != name)
            for spelling, is_alternative, concept in self._by_name.get(variant_key(name), ())
            if self._lies_under(concept, above)
        }
        best = min(ranks.values(), default=None)
        return [id for id, rank in ranks.items() if rank == best]

    def _lies_under(self, concept: Concept, steps: list[str]) -> bool:
        level = {concept.id: concept}
        for step in map(variant_key, reversed(steps)):
            level = {
                id: parent
                for child in level.values()
                for id in child.broader
                if (parent := self._concepts.get(id))
                and step in map(variant_key, parent.names.values())
            }
        return bool(level)

    @cached_property
    def _by_name(self) -> dict[str, list[tuple[str, bool, Concept]]]:
        """Within one concept, the preferred names come last, and so have the last word."""
        found: dict[str, list[tuple[str, bool, Concept]]] = {}
        for concept in self._concepts.values():
            others = [name for names in concept.alternatives.values() for name in names]
            for is_alternative, names in ((True, others), (False, list(concept.names.values()))):
                for name in names:
                    found.setdefault(variant_key(name), []).append((name, is_alternative, concept))
        return found

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {variant_key(id): id for id in reversed([*self._ids, *self._concepts])}


def _steps(path: str) -> list[str]:
    return [step.strip() for step in path.split(STEP.strip())]
