"""The three fields that tagging adds to a document."""

import re
import zlib
from collections.abc import Sequence
from typing import NamedTuple, Self

from lucene_mles.adapters.json_lines import checked_field, scores_field
from lucene_mles.adapters.opensearch.server import Json
from lucene_mles.categorizer import Categorizer
from lucene_mles.core.documents import Document
from lucene_mles.core.options import checked_options
from lucene_mles.errors import InputError
from lucene_mles.readers.fields import Columns

REMEDY = "Put the tags elsewhere with `field=...`, or replace those values with `overwrite=True`."


class TagFields(NamedTuple):
    categories: str
    scores: str
    stamp: str

    @classmethod
    def named(cls, field: str) -> Self:
        if not re.fullmatch(r"[^\W_][\w-]*", field):
            raise InputError(f'"{field}" cannot name the tags. Use letters, digits, _ and -.')
        return cls(checked_field(field), scores_field(field), _stamp_field(field))


def without_tags(names: Sequence[str]) -> tuple[str, ...]:
    """Field names, less those that tagging wrote under whatever name."""
    known = set(names)
    written = {
        each
        for name in names
        if scores_field(name) in known
        for each in (name, scores_field(name), _stamp_field(name))
    }
    return tuple(name for name in names if name not in written)


def _stamp_field(field: str) -> str:
    return f"{field}_model"


class Tagger:
    """Makes documents' tags. Their stamp names the commit and the choices that made them."""

    def __init__(
        self, model: Categorizer, field: str, columns: Columns, method: str | None, ancestors: bool
    ) -> None:
        self.fields = TagFields.named(field)
        if set(columns.text_names) & set(self.fields):
            raise InputError(
                f'The tags in "{field}" would replace the text. Use another `field=...`.'
            )
        self._model, self._ancestors = model, ancestors
        self._method = checked_options(method).method
        self._choices = zlib.crc32(
            repr((self._method, ancestors, columns.text, columns.title)).encode()
        )

    @property
    def stamp(self) -> str:
        return f"{self._model.version}-{self._choices:08x}"

    def require_replaceable(self, source: Json, where: str) -> None:
        """Categories without scores beside them were not put there by a model."""
        field = self.fields.categories
        if source.get(field) not in (None, []) and not source.get(self.fields.scores):
            raise InputError(f'{where}: "{field}" holds values of its own. {REMEDY}')

    def tags(self, documents: Sequence[Document]) -> list[Json]:
        # Taken first: if the model changes meanwhile, the next run sees an old stamp, and retags.
        stamp, fields = self.stamp, self.fields
        results = self._model.classify_batch(
            documents, method=self._method, ancestors=self._ancestors
        )
        return [
            {
                fields.categories: [hit.id for hit in hits],
                fields.scores: [round(hit.score, 4) for hit in hits],
                fields.stamp: stamp,
            }
            for hits in results
        ]
