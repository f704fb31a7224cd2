"""The log, comparing with a kept version, and rolling back."""

from itertools import islice
from typing import Annotated

import msgspec
import numpy as np
from msgspec.structs import asdict

from lucene_mles.categorizer import Categorizer
from lucene_mles.core.documents import excerpt
from lucene_mles.core.options import checked_options
from lucene_mles.errors import ConflictError
from lucene_mles.evaluation.comparison import Retagged, compare
from lucene_mles.model import overview
from lucene_mles.model.differences import Difference, difference
from lucene_mles.model.log import Entry
from lucene_mles.rules.rule_set import Rule
from lucene_mles.service.api.records import MODEL, ByMethod, Committed, Strict
from lucene_mles.service.operations import Operations
from lucene_mles.service.served import ServedModel

operations = Operations("History", MODEL)

EXAMPLES_COMPARED = 10_000
EXAMPLES_QUOTED = 6


class Page(Strict):
    """With `category`, only the commits that changed that category, its concept or its rule."""

    count: Annotated[int, msgspec.Meta(ge=0, le=2**31 - 1)] = 100
    category: str | None = None


class Log(msgspec.Struct):
    """Newest first. `excerpts` begin the first examples that each entry names, if they remain."""

    total: int
    entries: list[Entry]
    excerpts: dict[str, str]


class Since(ByMethod):
    version: str


class RetaggedExample(Retagged, frozen=True):
    excerpt: str


class Diff(msgspec.Struct):
    """From the version asked for to `version`. Each pair is the old and the new; null is none.

    `categories` are those whose name, place or cross-validated figures differ. `retagged` are those
    of the `compared` training examples that the two versions tag differently.
    """

    version: str
    changes: Difference
    rules: dict[str, tuple[Rule | None, Rule | None]]
    categories: list[tuple[overview.Category | None, overview.Category | None]]
    compared: int
    retagged: list[RetaggedExample]


class Rollback(Strict):
    """With `expected`, only if that is still the model's version."""

    version: str
    expected: str | None = None


@operations("GET", "/log", lane="study", is_private=True)
def read_log(model: ServedModel, query: Page) -> Log:
    """List the commits, with who made each and what it changed."""
    entries = [
        entry
        for entry in model.categorizer.log()
        if query.category is None
        or query.category
        in (*entry.changes.categories, *entry.changes.concepts, *entry.changes.rules)
    ]
    commit, listed = model.current.commit, entries[: query.count]
    named = {id for each in listed for id in islice(each.changes.examples, EXAMPLES_QUOTED)}
    slots = [commit.examples.slots[id] for id in named if id in commit.examples.slots]
    excerpts = {each.id: excerpt(each.text) for each in map(commit.examples.document, slots)}
    return Log(len(entries), listed, excerpts)


@operations("GET", "/diff", lane="study", is_private=True)
def read_diff(model: ServedModel, query: Since) -> Diff:
    """Say what has changed since a kept version, and what that did to figures and tags."""
    current, new = model.current, model.current.commit
    slots = np.flatnonzero(new.examples.is_document)
    step = len(slots) // EXAMPLES_COMPARED + 1
    examples = {each.id: each for each in map(new.document, slots[::step].tolist())}
    with model.by_name(), Categorizer.open(model.categorizer.path, version=query.version) as kept:
        old, options = kept.commit, checked_options(query.method)
        compared = compare(kept.predictor, current.predictor, examples.values(), options, 1)
        before = {each.id: each for each in kept.categories(method=query.method)}
    after, changes = (
        {each.id: each for each in current.categories(query.method)},
        difference(old, new),
    )
    return Diff(
        current.version,
        changes,
        {id: (old.rules.rules.get(id), new.rules.rules.get(id)) for id in changes.rules},
        [
            (before.get(id), after.get(id))
            for id in before | after
            if before.get(id) != after.get(id)
        ],
        compared.documents,
        [
            RetaggedExample(**asdict(each), excerpt=excerpt(examples[each.id].text))
            for each in compared.changed
        ],
    )


@operations("POST", "/rollback", lane="edit")
def roll_back(model: ServedModel, user: str, body: Rollback) -> Committed:
    """Make a new commit that answers as a kept version did."""
    with model.editing(user) as editable:
        if body.expected not in (None, editable.version):
            raise ConflictError("The model has changed since you looked. Nothing was rolled back.")
        editable.rollback(body.version)
    return Committed(model.current.version)
