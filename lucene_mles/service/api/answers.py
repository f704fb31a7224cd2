"""Categorising and explaining."""

import msgspec

from lucene_mles.answering.explanation import Explanation
from lucene_mles.answering.results import Hit
from lucene_mles.core.documents import Document
from lucene_mles.service.api.records import MODEL, ByMethod, Top
from lucene_mles.service.operations import Operations
from lucene_mles.service.served import Edition, ServedModel

operations = Operations("Answers", MODEL)


class Choices(ByMethod, kw_only=True):
    top: Top | None = None
    ancestors: bool = False
    explain: bool = False


class Question(Choices):
    """Without `top`, the answer lists the assigned categories, which may be none."""

    text: str


class Text(msgspec.Struct):
    """Without an id, its answer has its place in the batch, from "1"."""

    text: str
    id: str | int | None = None
    title: str = ""


class Batch(Choices):
    documents: list[Text]


class Why(ByMethod):
    """With `category`: why, or why not, that one. `vetoed` adds likely ones that rules stopped."""

    text: str
    category: str | None = None
    top: Top | None = None
    vetoed: bool = False


class Answer(msgspec.Struct, omit_defaults=True):
    version: str
    categories: list[Hit]
    explanations: list[Explanation] | None = None


class Result(msgspec.Struct, omit_defaults=True):
    id: str
    categories: list[Hit]
    explanations: list[Explanation] | None = None


class Answers(msgspec.Struct):
    version: str
    results: list[Result]


class Explanations(msgspec.Struct):
    version: str
    explanations: list[Explanation]


def _is_quick(model: ServedModel, body: Question | Batch) -> bool:
    texts = len(body.documents) if isinstance(body, Batch) else 1
    return not body.explain and model.edition.is_quick(texts, body.method, body.top, body.ancestors)


@operations("POST", "/classify", lane="answer", is_quick=_is_quick)
def classify(model: ServedModel, body: Question) -> Answer:
    """Categorise one text."""
    edition = model.edition
    (result,) = _results(edition, [""], [body.text], body)
    return Answer(edition.version, result.categories, result.explanations)


@operations("POST", "/classify-batch", lane="answer", is_quick=_is_quick)
def classify_batch(model: ServedModel, body: Batch) -> Answers:
    """Categorise many texts, all by one commit."""
    edition, documents = model.edition, body.documents
    ids = [str(at if each.id is None else each.id) for at, each in enumerate(documents, 1)]
    texts = [
        Document("", each.text, title=each.title).text if each.title else each.text
        for each in documents
    ]
    return Answers(edition.version, _results(edition, ids, texts, body))


@operations("POST", "/explain", lane="answer")
def explain(model: ServedModel, body: Why) -> Explanations:
    """Give the words and rules behind each hit, or else behind the nearest miss.

    Spans count Unicode code points, not bytes or UTF-16 units.
    """
    edition = model.edition
    (explanations,) = edition.explain([body.text], body.method, body.top, body.category)
    if body.vetoed:
        listed = {each.id for each in explanations}
        explanations += [
            why for why in edition.vetoes(body.text, body.method) if why.id not in listed
        ]
    return Explanations(edition.version, explanations)


def _results(edition: Edition, ids: list[str], texts: list[str], choices: Choices) -> list[Result]:
    hits = edition.classify(texts, choices.method, choices.top, choices.ancestors)
    if choices.explain:
        return list(map(Result, ids, hits, edition.explain(texts, choices.method, choices.top)))
    return list(map(Result, ids, hits))
