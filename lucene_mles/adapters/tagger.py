"""The one tagger. A stack scans its documents, asks for their `Tags`, and writes those."""

import logging
import re
import zlib
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from lucene_mles.categorizer import Categorizer
from lucene_mles.core.documents import Text
from lucene_mles.core.options import Options, checked_options
from lucene_mles.errors import InputError
from lucene_mles.model.predictor import Predictor
from lucene_mles.model.results import Hit, Results
from lucene_mles.readers.fields import Columns, Fields, find_fields, missing, require_texts

FIELD = "category"
USUAL_COLUMNS = Columns()
STAMP = re.compile(r"[0-9a-f]{16}-[0-9a-f]{8}")
LEAST_SCORE = 0.005  # What rounds to 0.00 is no evidence, though `top` may rank it first.

log = logging.getLogger("lucene_mles")


class Tags(NamedTuple):
    """All that a document is given, on every stack. `TagFields` names a field for each part."""

    categories: list[str]  # Best first.
    scores: list[float]
    stamp: str  # The model's version, a hyphen, and a checksum of the options.
    review: str | None = None  # The best guess, if the document is for review.

    def differ_from(self, earlier: Iterable[object]) -> bool:
        """Any edit moves most scores a little, so only the categories count."""
        return set(map(str, earlier)) != set(self.categories)


class Tagged(int):
    """A number of documents. Of those that had tags before, `changed` now have other ones."""

    changed: int | None  # None if none had any.

    def __new__(cls, count: int = 0, changed: int | None = None) -> Self:
        tagged = super().__new__(cls, count)
        tagged.changed = changed
        return tagged

    def after(self, tags: Sequence[Tags], earlier: Iterable[Iterable[object] | None]) -> "Tagged":
        """With a further batch, and the categories that each of its documents had."""
        pairs = zip(tags, earlier, strict=True)
        changes = [new.differ_from(old) for new, old in pairs if old is not None]
        changed = sum(changes, self.changed or 0) if changes else self.changed
        return Tagged(self + len(tags), changed)


class TagFields(NamedTuple):
    """The presence of `scores` is what marks the others as a model's."""

    categories: str
    scores: str
    stamp: str
    review: str

    @classmethod
    def named(cls, field: str) -> Self:
        return cls(field, f"{field}_scores", f"{field}_model", f"{field}_review")

    @classmethod
    def checked(cls, field: str) -> Self:
        """Refuse a name that a later training would read as labels, text or id."""
        if not field.strip():
            raise InputError("The field for the tags needs a name.")
        fields = cls.named(field)
        read = find_fields(("description", *fields), USUAL_COLUMNS, False)
        if field in ("raw", read.text, read.title, read.id, *read.labels):
            raise InputError(
                f'Tags in a field called "{field}" would later be read as part of the document. '
                'Choose another name, such as "predicted".'
            )
        return fields

    def record(self, tags: Tags) -> dict[str, Any]:
        """For a JSON object."""
        scores = [round(score, 4) for score in tags.scores]
        values = zip(self, tags._replace(scores=scores), strict=True)
        return {name: value for name, value in values if value is not None}

    def require_free(self, names: Container[str], where: str, can_overwrite: bool = False) -> None:
        """Refuse to put tags in place of a field that no model wrote."""
        if self.scores not in names:
            self.require_absent(names, where, can_overwrite)

    def require_absent(self, names: Container[str], where: str, can_overwrite: bool) -> None:
        for name in filter(names.__contains__, self):
            raise InputError(
                f'{where}: "{name}" holds values of its own, which tagging would replace. Put the '
                "tags elsewhere with `field=...`"
                + ", or replace those values with `overwrite=True`" * can_overwrite
                + "."
            )


@dataclass(frozen=True)
class Tagger:
    """Tags by one commit of a model, whatever edits follow. Any number of threads may share it."""

    predictor: Predictor
    options: Options
    fields: TagFields
    columns: Columns  # With the model's own fields, and without labels or ids.

    @classmethod
    def of(
        cls,
        model: Categorizer,
        field: str = FIELD,
        method: str | None = None,
        top: int | None = None,
        ancestors: bool = False,
        columns: Columns = USUAL_COLUMNS,
    ) -> Self:
        fields, options = (
            TagFields.checked(field),
            checked_options(method, top, ancestors=ancestors),
        )
        columns = replace(columns, labels=None, id=None, fields=columns.fields or model.fields)
        if not set(columns.text_names).isdisjoint(fields):
            raise InputError(
                f'The tags in "{field}" would replace the text. Use another `field=...`.'
            )
        return cls(model.predictor, options, fields, columns)

    def renewed(self, model: Categorizer) -> Self:
        """By the model's latest commit, for a stream that may never end."""
        return replace(self, predictor=model.predictor)

    @cached_property
    def stamp(self) -> str:
        options, columns = self.options, self.columns
        choices = options.method, options.top, options.ancestors, columns.text, columns.title
        return f"{self.predictor.version}-{zlib.crc32(repr(choices).encode()):08x}"

    def tag(self, texts: Sequence[Text], threads: int = 1) -> list[Tags]:
        return self.tags_of(self.predictor.classify(texts, self.options, threads))

    def tags_of(self, results: Results) -> list[Tags]:
        ends, numbers, scores, assigned = results.rows
        kept, stamp = np.flatnonzero(assigned | (scores >= LEAST_SCORE)), self.stamp
        ids = [results.ids[number] for number in numbers[kept].tolist()]
        spans, values = pairwise(np.searchsorted(kept, ends).tolist()), scores[kept].tolist()
        return [
            Tags(ids[start:stop], values[start:stop], stamp, guess.id if guess else None)
            for (start, stop), guess in zip(spans, results.reviews(), strict=True)
        ]


def with_evidence(hits: Iterable[Hit]) -> list[Hit]:
    return [hit for hit in hits if hit.assigned or hit.score >= LEAST_SCORE]


def warn_if_stale(where: str, stamps: Iterable[str], version: str, call: str) -> bool:
    """A tag without a stamp of this version may have been renamed, merged or corrected since."""
    if is_stale := any(stamp.partition("-")[0] != version for stamp in stamps):
        log.warning(
            "%s was tagged by another version of the model, so its categories may not be the "
            "model's any more. Tag it again with `%s()`.",
            where,
            call,
        )
    return is_stale


def chosen_fields(names: tuple[str, ...], columns: Columns, need_labels: bool) -> Fields:
    """Among all the names of a table or an index, so that one which is not there is a mistake."""
    require_texts(columns, names)
    found = find_fields(names, columns, need_labels)
    if columns.title and not found.title:
        raise missing(columns.title, "title", "`Columns(title=...)`", names)
    if need_labels and not found.labels:
        raise missing(columns.labels, "labels", "`Columns(labels=...)`", names)
    return found


def tenths_field(field: str) -> str:
    """Where OpenSearch, which keeps no order between two arrays, pairs each id with its score."""
    return f"{field}_tenths"


def without_tags(names: Iterable[str]) -> list[str]:
    """Field names, less those that tagging wrote under whatever name."""
    known = dict.fromkeys(names)
    tagged = [name for name in known if TagFields.named(name).scores in known]
    written = {each for name in tagged for each in (*TagFields.named(name), tenths_field(name))}
    return [name for name in known if name not in written]
