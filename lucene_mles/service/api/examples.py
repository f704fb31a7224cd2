"""Learning, reading and forgetting training examples."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

import msgspec

from lucene_mles.core.documents import Document, clean_id, well_formed
from lucene_mles.errors import ConflictError, NotFoundError
from lucene_mles.model import teaching
from lucene_mles.model.commit import Commit
from lucene_mles.service import limits
from lucene_mles.service.api.records import MODEL, ByMethod, Committed, Strict
from lucene_mles.service.operations import Operations
from lucene_mles.service.served import ServedModel

operations = Operations("Examples", MODEL)


class Example(Strict):
    """Without an id, it gets one from its text, so teaching a text again replaces it."""

    text: str
    labels: list[str]
    id: str | int | None = None
    title: str | None = None
    fields: dict[str, str] = msgspec.field(default_factory=dict)

    def document(self) -> Document:
        id = "" if self.id is None else str(self.id)
        document = Document(id, self.text, self.labels, self.title, fields=self.fields)
        if self.id is None:
            document.id = document.hashed_id
        return document


class Stored(msgspec.Struct):
    text: str
    labels: list[str]


class Taught(Example):
    """With `expected`, nothing is learned unless that is the stored example; null is none."""

    expected: Stored | msgspec.UnsetType | None = msgspec.UNSET


class Lesson(Strict):
    """Without `new_categories`, a label that the model lacks is refused.

    Many documents without a label are refused as unfinished, unless `no_label` is "nowhere".
    """

    documents: list[Taught]
    new_categories: bool = True
    no_label: Literal["auto", "nowhere"] = "auto"


class Learned(teaching.Lesson, frozen=True):
    """`replaced` are those of `ids` that the model already had.

    `unheld` are the labels that a corrected text still does not get, or still gets wrongly.
    `contradicted` are examples with the same text as one of these and other labels, and
    corrections that gave way to a later one with nearly the same words.
    """

    version: str


class Forgetting(Strict):
    """`expected` has examples as last read, by id. If any has changed since, nothing is done."""

    ids: list[str]
    expected: dict[str, Stored] = msgspec.field(default_factory=dict)


class OneExample(Strict):
    id: str


class VerdictOn(ByMethod):
    id: str


class Verdict(msgspec.Struct):
    """What the example was given by a model that had not seen it; null if that is not known."""

    given: list[str] | None


class Sought(Strict):
    text: str
    id: str | None = None


class Found(msgspec.Struct):
    """`document` is what `/learn` would store, and `stored` what that would replace."""

    document: Example
    stored: Stored | None


@operations("POST", "/learn", lane="edit")
def learn(model: ServedModel, user: str, body: Lesson) -> Learned:
    """Add examples in one commit. A known id is replaced, and a new label becomes a category."""
    limits.BATCH.check(len(body.documents), "The batch")
    documents = [each.document() for each in body.documents]
    with model.editing(user) as editable:
        commit = editable.commit
        expected = {new.id: e.expected for new, e in zip(documents, body.documents, strict=True)}
        _require_expected(commit, expected)
        if not body.new_categories:
            for label in {label for each in documents for label in each.labels}:
                commit.taxonomy.number(label)
        lesson = editable.learn([_in_parts(e, commit) for e in documents], no_label=body.no_label)
    return Learned(**msgspec.structs.asdict(lesson), version=model.current.version)


@operations("POST", "/forget", lane="edit")
def forget(model: ServedModel, user: str, body: Forgetting) -> Committed:
    """Erase examples, with the versions that hold them: all, or none if one is unknown."""
    limits.BATCH.check(len(body.ids), "The batch")
    with model.editing(user) as editable:
        _require_expected(editable.commit, body.expected)
        editable.forget(body.ids)
    return Committed(model.current.version)


@operations("POST", "/unlearn", lane="edit")
def unlearn(model: ServedModel, user: str, body: Forgetting) -> Committed:
    """Remove examples as an edit that can be rolled back."""
    limits.BATCH.check(len(body.ids), "The batch")
    with model.editing(user) as editable:
        _require_expected(editable.commit, body.expected)
        editable.unlearn(body.ids)
    return Committed(model.current.version)


@operations("GET", "/example", lane="answer", is_private=True)
def read_example(model: ServedModel, query: OneExample) -> Example:
    """Read one training example. Its title and fields, if any, are the text's first lines."""
    commit = model.current.commit
    document = commit.document(_slot(commit, query.id))
    return Example(document.text, list(document.labels), document.id)


@operations("GET", "/example/verdict", lane="study", is_private=True)
def read_verdict(model: ServedModel, query: VerdictOn) -> Verdict:
    """Give the cross-validated decision on one example."""
    current = model.current
    return Verdict(current.cross_validation(query.method).given(_slot(current.commit, query.id)))


@operations("POST", "/example/find", lane="answer", is_private=True)
def find_example(model: ServedModel, body: Sought) -> Found:
    """Say how a text would be stored, and which example it would replace."""
    commit = model.current.commit
    new = _in_parts(Example(body.text, [], body.id).document(), commit)
    document = Example(new.contents, [], new.id, new.title, dict(new.fields))
    return Found(document, _stored(commit, new.id))


def _slot(commit: Commit, id: str) -> int:
    if (slot := commit.examples.slots.get(clean_id(id))) is None:
        raise NotFoundError(f'The model has no example "{clean_id(id)}".')
    return slot


def _stored(commit: Commit, id: str) -> Stored | None:
    if (slot := commit.examples.slots.get(clean_id(id))) is None:
        return None
    document = commit.document(slot)
    return Stored(document.text, sorted(document.labels))


def _require_expected(
    commit: Commit, by_id: Mapping[str, Stored | msgspec.UnsetType | None]
) -> None:
    for id, expected in by_id.items():
        if expected is msgspec.UNSET:
            continue
        wanted = expected and Stored(well_formed(expected.text), sorted(expected.labels))
        found = _stored(commit, id)
        if wanted != (found and Stored(well_formed(found.text), found.labels)):
            raise ConflictError(
                f'The example "{id}" is not as it was when you read it. Nothing was changed.'
            )


def _in_parts(document: Document, commit: Commit) -> Document:
    """An example that comes back as one text keeps the title and fields that it still begins with.

    If the rest is as it was instead, it is the title that has been edited.
    """
    slot = commit.examples.slots.get(document.id)
    if slot is None or document.title is not None:
        return document
    old, text = replace(commit.examples.document(slot), labels=document.labels), document.text
    head = replace(old, contents="").text
    if text == head or text.startswith(head and f"{head}\n"):
        return replace(old, contents=text[len(head) + bool(head) :])
    if old.title and text.endswith(rest := old.text.removeprefix(old.title)):
        return replace(old, title=text.removesuffix(rest))
    return document
