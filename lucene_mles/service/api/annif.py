"""Annif's API, version 1.5, so that its clients work unchanged. A model is a project."""

from datetime import datetime
from importlib.metadata import version
from typing import Annotated

import msgspec
from starlette.exceptions import HTTPException

from lucene_mles.core.options import Options, checked_options
from lucene_mles.model.results import Hit
from lucene_mles.service.api import examples
from lucene_mles.service.operations import Operations
from lucene_mles.service.served import ServedCommit, ServedModel
from lucene_mles.service.state import Service

operations = Operations("Annif", "/v1")


class ApiInfo(msgspec.Struct):
    title: str
    version: str


class Vocab(msgspec.Struct):
    vocab_id: str
    languages: list[str]
    size: int
    loaded: bool = True


class Vocabs(msgspec.Struct):
    vocabs: list[Vocab]


class Backend(msgspec.Struct):
    backend_id: str


class Project(msgspec.Struct):
    project_id: str
    name: str
    language: str
    backend: Backend
    vocab: Vocab
    vocab_language: str
    is_trained: bool
    modification_time: datetime


class Projects(msgspec.Struct):
    projects: list[Project]


class SuggestOptions(msgspec.Struct, kw_only=True):
    """`threshold` is inclusive, and `language` is that of the labels."""

    limit: Annotated[int, msgspec.Meta(ge=0, le=2**31 - 1)] = 10
    threshold: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.0
    language: str = ""

    @property
    def options(self) -> Options:
        return checked_options(None, self.limit or 1)


class SuggestForm(SuggestOptions):
    text: str


class SuggestDocument(msgspec.Struct):
    text: str
    document_id: str | None = None


class SuggestBatch(msgspec.Struct):
    documents: list[SuggestDocument]


class SuggestedSubject(msgspec.Struct, gc=False):
    uri: str
    label: str
    notation: str | None
    score: float


class SuggestedSubjects(msgspec.Struct):
    results: list[SuggestedSubject]


class DocumentSubjects(SuggestedSubjects):
    document_id: str | None


class Subject(msgspec.Struct):
    uri: str


class IndexedDocument(msgspec.Struct):
    text: str
    subjects: list[Subject] | None = None
    document_id: str | None = None


def _is_quick(model: ServedModel, form: SuggestForm) -> bool:
    return model.current.is_quick(1, form.options)


def _is_quick_batch(model: ServedModel, query: SuggestOptions, body: SuggestBatch) -> bool:
    return model.current.is_quick(len(body.documents), query.options)


@operations("POST", "/projects/{model}/suggest", lane="answer", is_quick=_is_quick)
def suggest(model: ServedModel, form: SuggestForm) -> SuggestedSubjects:
    """Suggest the best subjects for a text, assigned or not."""
    return SuggestedSubjects(_subjects(model.current, [form.text], form)[0])


@operations("POST", "/projects/{model}/suggest-batch", lane="answer", is_quick=_is_quick_batch)
def suggest_batch(
    model: ServedModel, query: SuggestOptions, body: SuggestBatch
) -> list[DocumentSubjects]:
    """Suggest subjects for many texts."""
    subjects = _subjects(model.current, [each.text for each in body.documents], query)
    return list(map(DocumentSubjects, subjects, (each.document_id for each in body.documents)))


@operations("POST", "/projects/{model}/learn", lane="edit", refusal=403)
def learn_subjects(model: ServedModel, user: str, body: list[IndexedDocument]) -> None:
    """Learn from indexed documents. Of a text without an id that comes twice, the last counts."""
    latest = {
        (each.document_id, each.text): examples.Taught(
            each.text, [subject.uri for subject in each.subjects], each.document_id
        )
        for each in body
        if each.subjects is not None  # As in Annif: such a document has not been indexed.
    }
    examples.learn(model, user, examples.Lesson(list(latest.values())))


@operations("GET", "/")
def api_info() -> ApiInfo:
    """Name the server."""
    return ApiInfo("lucene-mles", version("lucene-mles"))


@operations("GET", "/vocabs")
def list_vocabs(service: Service) -> Vocabs:
    """List the vocabularies: one for each project."""
    return Vocabs([each.vocab for each in list_projects(service).projects])


@operations("GET", "/projects")
def list_projects(service: Service) -> Projects:
    """List the projects."""
    return Projects(list(map(read_project, service.models.values())))


@operations("GET", "/projects/{model}")
def read_project(model: ServedModel) -> Project:
    """Describe one project."""
    name, current = model.name, model.current
    language = current.commit.config.language
    vocab = Vocab(name, current.languages, len(current.commit.numbers))
    return Project(name, name, language, Backend("mles"), vocab, language, True, current.modified)


def _subjects(
    current: ServedCommit, texts: list[str], asked: SuggestOptions
) -> list[list[SuggestedSubject]]:
    language, concepts = asked.language, current.commit.vocabulary.concepts
    if language and language not in current.languages:
        choices = ", ".join(current.languages)
        raise HTTPException(400, f'The vocabulary has no language "{language}". It has {choices}.')

    def subject(hit: Hit) -> SuggestedSubject:
        if (concept := concepts.get(hit.id)) is None:
            return SuggestedSubject(hit.id, hit.label, None, hit.score)
        label = concept.name(language) if language else hit.label
        return SuggestedSubject(hit.id, label, concept.notation or None, hit.score)

    return [
        [subject(hit) for hit in hits[: asked.limit] if hit.score >= asked.threshold]
        for hits in current.classify(texts, asked.options)
    ]
