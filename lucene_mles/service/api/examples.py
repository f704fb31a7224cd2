"""Learning, reading and forgetting training examples."""

from dataclasses import replace

import msgspec

from lucene_mles.core.documents import Document, clean_id
from lucene_mles.errors import NotFoundError
from lucene_mles.model.commit import Commit
from lucene_mles.service import limits
from lucene_mles.service.api.records import MODEL, Committed, Strict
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


class Lesson(Strict):
    documents: list[Example]


class Learned(msgspec.Struct):
    """`replaced` are those of `ids` that the model already had."""

    version: str
    ids: list[str]
    replaced: list[str]


class Forgetting(Strict):
    ids: list[str]


class OneExample(Strict):
    id: str


@operations("POST", "/learn", lane="edit")
def learn(model: ServedModel, user: str, body: Lesson) -> Learned:
    """Add examples in one commit. A known id is replaced, and a new label becomes a category."""
    limits.BATCH.check(len(body.documents), "The batch")
    documents = [each.document() for each in body.documents]
    ids = [each.id for each in documents]
    with model.editing(user) as editable:
        known = editable.commit.examples.slots
        editable.learn([_in_parts(each, editable.commit) for each in documents])
    return Learned(model.current.version, ids, [id for id in ids if id in known])


@operations("POST", "/forget", lane="edit")
def forget(model: ServedModel, user: str, body: Forgetting) -> Committed:
    """Remove examples: all of them, or none if one is unknown."""
    limits.BATCH.check(len(body.ids), "The batch")
    with model.editing(user) as editable:
        editable.forget(body.ids)
    return Committed(model.current.version)


@operations("GET", "/example", lane="answer", is_private=True)
def read_example(model: ServedModel, query: OneExample) -> Example:
    """Read one training example. Its title and fields, if any, are the text's first lines."""
    commit, id = model.current.commit, clean_id(query.id)
    if id not in commit.examples.slots:
        raise NotFoundError(f'The model has no example "{id}".')
    document = commit.document(commit.examples.slots[id])
    return Example(document.text, list(document.labels), id)


def _in_parts(document: Document, commit: Commit) -> Document:
    """An example that comes back as `read_example` gave it keeps its title and fields."""
    if document.title is None and (slot := commit.examples.slots.get(document.id)) is not None:
        stored = commit.examples.document(slot)
        if stored.text == document.text:
            return replace(stored, labels=document.labels)
    return document
