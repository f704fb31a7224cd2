"""What a person should look at, and the policy that decides what the model settles alone."""

import re
import tempfile
from pathlib import Path
from typing import Annotated

import msgspec

from lucene_mles.core.documents import Document
from lucene_mles.decision.policy import Policy
from lucene_mles.errors import InputError
from lucene_mles.model import overview
from lucene_mles.readers.corpus import read_corpus
from lucene_mles.readers.fields import Columns
from lucene_mles.service import limits
from lucene_mles.service.api.answers import Text
from lucene_mles.service.api.records import MODEL, Committed, Strict
from lucene_mles.service.operations import Operations
from lucene_mles.service.served import ServedModel
from lucene_mles.tuning.audit import Suspect
from lucene_mles.tuning.queue import Question

operations = Operations("Review", MODEL)


class Count(Strict, kw_only=True):
    count: Annotated[int, msgspec.Meta(ge=1, le=5_000)] = 20


class Pool(Count):
    documents: list[Text]


class PoolFile(Count):
    """`name` ends as the file's does. `text` names its column of text, if that is unusual."""

    name: str
    text: str | None = None


class Queue(msgspec.Struct):
    questions: list[Question]


class Audit(msgspec.Struct):
    suspects: list[Suspect]


@operations("POST", "/queue", lane="study", is_private=True)
def queue(model: ServedModel, body: Pool) -> Queue:
    """Choose the documents whose labels would teach most."""
    limits.BATCH.check(len(body.documents), "The batch")
    pool = (
        Document(
            "" if each.id is None else str(each.id), each.text, (), each.title, "", each.fields
        )
        for each in body.documents
    )
    return Queue(model.categorizer.queue(pool, body.count))


@operations("POST", "/queue/file", lane="study", is_private=True)
def queue_file(model: ServedModel, query: PoolFile, file: bytes) -> Queue:
    """Do the same for a corpus file of any kind that training reads. It is not kept."""
    ending = "".join(re.findall(r"\.[A-Za-z0-9]{1,10}\b", query.name)[-2:])
    columns = Columns(text=query.text, fields=model.current.info.fields)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, f"pool{ending}")).write_bytes(file)
        try:
            return Queue(model.categorizer.queue(read_corpus(path, columns=columns), query.count))
        except InputError as error:
            raise InputError(str(error).replace(str(path), query.name)) from error


@operations("GET", "/audit", lane="study", is_private=True)
def audit(model: ServedModel, query: Count) -> Audit:
    """List the examples that are most probably labelled wrongly."""
    return Audit(model.categorizer.audit(query.count))


@operations("GET", "/summary", lane="study")
def read_summary(model: ServedModel) -> overview.Summary:
    """Give the cross-validated F1, and the precision and coverage that the policy leaves."""
    return model.current.summary


@operations("PUT", "/policy", lane="edit")
def set_policy(model: ServedModel, user: str, body: Policy) -> Committed:
    """Replace the decision policy. An empty one removes it."""
    with model.editing(user) as editable:
        editable.set_policy(single_label=body.single_label, precision=body.precision)
    return Committed(model.current.version)
