"""What a model is made from, as sorted text files with a line for each thing; and back."""

import stat
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TypeVar

import msgspec
import numpy as np

from lucene_mles.core import limits, ragged
from lucene_mles.core.documents import Document, clean_id
from lucene_mles.core.options import LINK_DIRECTIONS, LINK_MODELS, one_of
from lucene_mles.core.outputs import beginning, require_output, written
from lucene_mles.core.progress import Progress
from lucene_mles.core.vocabulary import Concept, Vocabulary
from lucene_mles.decision.policy import checked_policy
from lucene_mles.errors import InputError
from lucene_mles.evidence.links.graph import Links
from lucene_mles.lucene.analysis.terms import TermCounts
from lucene_mles.lucene.index.layout import latest_commit
from lucene_mles.model import correcting, training
from lucene_mles.model.commit import Commit
from lucene_mles.model.examples import AnalysedBatch
from lucene_mles.model.link_fitting import LinkPlan
from lucene_mles.model.predictor import Predictor
from lucene_mles.model.settings import Settings
from lucene_mles.model.unlabelled import pooled
from lucene_mles.readers.sources import open_source, read_text
from lucene_mles.rules.files import format_rules, read_rules
from lucene_mles.rules.rule_set import RuleSet

SETTINGS, EXAMPLES, VOCABULARY = "settings.json", "examples.jsonl", "vocabulary.jsonl"
RULES, LINKS, UNLABELLED = "rules.toml", "links.jsonl", "unlabelled.jsonl"

Line = TypeVar("Line")


class _Example(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    """One that was learned from a term vector has `terms` in place of its text.

    A `correction` was taught against the model's answer, and is made to hold.
    """

    id: str | int
    labels: list[str]
    correction: bool = False
    title: str | None = None
    fields: dict[str, str] = {}
    contents: str = ""
    terms: dict[str, int] = {}


def export(model: Commit, home: Path, folder: Path) -> list[Path]:
    """New files are open to no more people than the model's own, since they hold its texts."""
    settings = msgspec.json.format(msgspec.json.encode(Settings.of(model))) + b"\n"
    rules = RuleSet(
        dict(sorted(model.rules.rules.items())), dict(sorted(model.rules.lists.items()))
    )
    contents = {
        SETTINGS: [settings],
        EXAMPLES: _encoded(_examples(model)),
        VOCABULARY: _encoded(_concepts(model)),
        RULES: [format_rules(rules).encode()],
        LINKS: _encoded(_links(model)),
        UNLABELLED: _encoded(
            _Example(each.id, [], False, each.title, dict(each.fields), each.contents)
            for each in pooled(model.examples)
        ),
    }
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder} could not be created: {error.strerror}.") from None
    is_earlier = (folder / SETTINGS).is_file() and b'"link_direction"' in beginning(
        folder / SETTINGS, limits.RULES_FILE.value
    )
    for name in contents:
        require_output(folder / name, "the export", is_earlier=lambda _: is_earlier)
    mode = stat.S_IMODE((latest_commit(home) or home).stat().st_mode) & 0o666 | 0o600
    with ExitStack() as stack:  # No file takes its name until all are written.
        for name, lines in reversed(contents.items()):
            stack.enter_context(written(folder / name, "the export", mode)).writelines(lines)
    return [folder / name for name in contents]


def train_from(folder: Path, progress: Progress) -> Commit:
    """Only the settings must be there."""
    if not (folder / SETTINGS).is_file():
        raise InputError(f"{folder} has no {SETTINGS}. Make sources with `export_sources()`.")
    text = read_text(folder / SETTINGS, limits.RULES_FILE)
    settings = _decoded(text, Settings, str(folder / SETTINGS))
    rules = read_rules(folder / RULES) if (folder / RULES).exists() else RuleSet()
    corrections: list[str] = []
    model = training.train(
        _documents(folder / EXAMPLES, corrections),
        settings.config,
        _vocabulary(folder / VOCABULARY),
        rules,
        str(folder / RULES),
        _link_plan(folder / LINKS, settings),
        progress,
        settings.fields,
        unlabelled=(
            each for each in _documents(folder / UNLABELLED, []) if isinstance(each, Document)
        ),
        settings={"encoder": settings.encoder},
        policy=checked_policy(settings.single_label, settings.precision),
    )
    return correcting.carried_over(Predictor(model), model, corrections)


def _encoded(lines: Iterable[object]) -> Iterator[bytes]:
    return (msgspec.json.encode(line) + b"\n" for line in lines)


def _examples(model: Commit) -> Iterator[_Example]:
    examples, names = model.examples, model.dictionary.terms
    corrections = set(correcting.corrections_of(model).slots.tolist())
    for slot in sorted(np.flatnonzero(examples.is_document).tolist(), key=examples.ids.__getitem__):
        each, terms = model.document(slot), {}
        if not examples.packed_texts[slot]:
            _, numbers, counts, _ = ragged.span(examples.counts, slot, slot + 1)
            terms = dict(zip(map(names.__getitem__, numbers), counts.tolist(), strict=True))
        yield _Example(
            each.id,
            sorted(each.labels),
            slot in corrections,
            each.title,
            dict(each.fields),
            each.contents,
            terms,
        )


def _concepts(model: Commit) -> list[Concept]:
    """A category that has only a rule needs a line, or the rule would look misspelt."""
    bare = {id: Concept(id) for id in model.rules.rules if not model.sizes[model.numbers[id]]}
    return [concept for _, concept in sorted((bare | model.vocabulary.concepts).items())]


def _links(model: Commit) -> list[tuple[str, str]]:
    return sorted(
        model.linkage.graph.touching(model.examples.slots).pairs() if model.linkage else ()
    )


def _lines(file: Path, kind: type[Line]) -> Iterator[tuple[str, Line]]:
    """Each with its place, for messages."""
    if file.exists() and file.stat().st_size:
        with open_source(file) as source:
            for number, line in source.lines():
                if line.strip():
                    yield source.at(number), _decoded(line, kind, source.at(number))


def _decoded(text: str, kind: type[Line], where: str) -> Line:
    try:
        return msgspec.json.decode(text, type=kind)
    except (msgspec.DecodeError, InputError, RecursionError) as error:
        is_conflict = text.startswith("<<<<<<<") or "\n<<<<<<<" in text
        cause = "a merge conflict is still marked here" if is_conflict else str(error).rstrip(".")
        raise InputError(f"{where}: {cause}.") from None


def _documents(file: Path, corrections: list[str]) -> Iterator[Document | AnalysedBatch]:
    """Adds the ids of those that are corrections to the list."""
    textless: list[tuple[Document, dict[str, int]]] = []
    for where, each in _lines(file, _Example):
        document = Document(
            str(each.id), each.contents, each.labels, each.title, where, each.fields
        )
        corrections += [document.id] * each.correction
        if not each.terms:
            yield document
        elif document.text or not all(0 < count < 2**20 for count in each.terms.values()):
            raise InputError(f"{where}: `terms` are counts from 1 up, in place of any text.")
        else:
            textless.append((document, each.terms))
    if textless:
        documents, vectors = zip(*textless, strict=True)
        places: dict[str, int] = {}
        terms = [places.setdefault(term, len(places)) for vector in vectors for term in vector]
        counts = TermCounts(
            ragged.offsets(list(map(len, vectors))),
            np.array(terms, np.int32),
            np.array([count for vector in vectors for count in vector.values()], np.int32),
            np.zeros(len(terms), bool),
        )
        yield AnalysedBatch(documents, list(places), counts)


def _vocabulary(file: Path) -> Vocabulary:
    concepts: dict[str, Concept] = {}
    for where, concept in _lines(file, Concept):
        if not (id := clean_id(concept.id)) or id in concepts:
            raise InputError(f'{where}: the id "{id}" is empty, or used twice.')
        concepts[id] = msgspec.structs.replace(concept, id=id)
        limits.CATEGORIES.check(len(concepts), where)
    return Vocabulary(concepts)


def _link_plan(file: Path, settings: Settings) -> LinkPlan | None:
    """Links that were added by hand get both link models."""
    links = Links.of(pair for _, pair in _lines(file, tuple[str, str]))
    links.origin = str(file)
    models = [one_of(each, LINK_MODELS[:2], "link model") for each in settings.link_models]
    direction = one_of(settings.link_direction, LINK_DIRECTIONS, "link direction")
    return LinkPlan(links, models or LINK_MODELS[:2], direction) if links.ids else None
