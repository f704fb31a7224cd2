"""Categorising and explaining."""

from collections.abc import Sequence
from operator import mul

import msgspec

from lucene_mles.core.documents import Document, text_of
from lucene_mles.core.options import Options, checked_options
from lucene_mles.model import explanation
from lucene_mles.model.explanation import Explanation
from lucene_mles.model.results import Hit
from lucene_mles.service import limits
from lucene_mles.service.api.records import MODEL, ByMethod, Top
from lucene_mles.service.operations import Operations
from lucene_mles.service.served import ServedCommit, ServedModel

operations = Operations("Answers", MODEL)


class Choices(ByMethod, kw_only=True):
    top: Top | None = None
    ancestors: bool = False
    explain: bool = False

    @property
    def options(self) -> Options:
        return checked_options(self.method, self.top, ancestors=self.ancestors)


class Question(Choices):
    """Without `top`, the answer lists the assigned categories, which may be none."""

    text: str
    title: str | None = None
    fields: dict[str, str] = msgspec.field(default_factory=dict)


class Text(msgspec.Struct):
    """Without an id, its answer has its place in the batch, from "1"."""

    text: str
    id: str | int | None = None
    title: str | None = None
    fields: dict[str, str] = msgspec.field(default_factory=dict)


class Batch(Choices):
    documents: list[Text]


class Why(ByMethod):
    """With `category`: why, or why not, that one. `vetoed` adds likely ones that rules stopped."""

    text: str
    title: str | None = None
    fields: dict[str, str] = msgspec.field(default_factory=dict)
    category: str | None = None
    top: Top | None = None
    vetoed: bool = False


class Answer(msgspec.Struct, omit_defaults=True):
    """`review` is the best guess of a text that misses the precision of the model's policy."""

    version: str
    categories: list[Hit]
    explanations: list[Explanation] | None = None
    review: Hit | None = None


class Result(msgspec.Struct, omit_defaults=True):
    id: str
    categories: list[Hit]
    explanations: list[Explanation] | None = None
    review: Hit | None = None


class Answers(msgspec.Struct):
    version: str
    results: list[Result]


class Explanations(msgspec.Struct):
    version: str
    explanations: list[Explanation]


def _document(given: Question | Text | Why) -> str | Document:
    is_bare = given.title is None and not given.fields
    return given.text if is_bare else Document("", given.text, (), given.title, "", given.fields)


def _is_quick(model: ServedModel, user: str | None, body: Question | Batch) -> bool:
    texts = len(body.documents) if isinstance(body, Batch) else 1
    return not body.explain and model.current.is_quick(texts, body.options)


@operations("POST", "/classify", lane="answer", is_quick=_is_quick)
def classify(model: ServedModel, user: str | None, body: Question) -> Answer:
    """Categorise one text."""
    current = model.current
    (result,) = _results(current, [""], [_document(body)], body, user)
    return Answer(current.version, result.categories, result.explanations, result.review)


@operations("POST", "/classify-batch", lane="answer", is_quick=_is_quick)
def classify_batch(model: ServedModel, user: str | None, body: Batch) -> Answers:
    """Categorise many texts, all by one commit."""
    current, documents = model.current, body.documents
    ids = [str(at if each.id is None else each.id) for at, each in enumerate(documents, 1)]
    texts = list(map(_document, documents))
    return Answers(current.version, _results(current, ids, texts, body, user))


@operations("POST", "/explain", lane="explain")
def explain(model: ServedModel, user: str | None, body: Why) -> Explanations:
    """Give the words and rules behind each hit, or else behind the nearest miss.

    Spans count Unicode code points, not bytes or UTF-16 units, in the title, the fields and the
    text, joined by line feeds. An encoder's nearest `examples` are given only with the token.
    """
    current, text = model.current, _document(body)
    options = checked_options(body.method, body.top)
    (explanations,) = _explained(current, [text], options, user, body.category)
    if body.vetoed:
        listed = {each.id for each in explanations}
        vetoes = explanation.explain_vetoes(current.predictor, text, checked_options(body.method))
        explanations += [why for why in vetoes if why.id not in listed]
    return Explanations(current.version, explanations)


def _results(
    current: ServedCommit,
    ids: list[str],
    texts: Sequence[str | Document],
    choices: Choices,
    user: str | None,
) -> list[Result]:
    options = choices.options
    reasons = _explained(current, texts, options, user) if choices.explain else [None] * len(ids)
    hits = current.classify(texts, options)
    return list(map(Result, ids, hits, reasons, hits.reviews()))


def _explained(
    current: ServedCommit,
    texts: Sequence[str | Document],
    options: Options,
    user: str | None,
    category: str | None = None,
) -> list[list[Explanation]]:
    """The cost grows with a text's length times its explanations, so both are checked first."""
    sizes = [len(text_of(each)) for each in texts]
    limits.EXPLAINED.check(sum(sizes), "The request")
    counts = [1] * len(texts)
    if category is None:
        limits.EXPLANATIONS.check(len(texts) * current.most_hits(options), "The request")
        hits = current.predictor.classify(texts, options)
        counts = [max(len(each), 1) for each in hits]
    limits.EXPLANATIONS.check(sum(counts), "The request")
    limits.MARKED.check(sum(map(mul, sizes, counts)), "The request")
    return [
        explanation.explain(
            current.predictor, text, options, category, with_examples=user is not None
        )
        for text in texts
    ]
