"""Listing, studying and editing categories."""

from typing import Annotated

import msgspec

from lucene_mles.model.overview import Category
from lucene_mles.service.api.records import MODEL, ByMethod, Committed, OneCategory, Strict
from lucene_mles.service.operations import Operations
from lucene_mles.service.served import ServedModel
from lucene_mles.tuning.profile import ERRORS_SHOWN, Profile

operations = Operations("Categories", MODEL)


class Categories(msgspec.Struct):
    version: str
    categories: list[Category]


class NewCategory(Strict):
    """With a name, it can be assigned before it has examples."""

    id: str
    name: str | None = None
    broader: tuple[str, ...] = ()


class Change(Strict):
    """What is left out stays as it is."""

    category: str
    id: str | None = None
    name: str | None = None
    broader: tuple[str, ...] | None = None


class Study(OneCategory):
    """`errors` is how many of each kind to list, taken at even steps from surest to closest."""

    errors: Annotated[int, msgspec.Meta(ge=0)] = ERRORS_SHOWN


class Move(Strict):
    source: str
    target: str


class Removal(Strict):
    category: str


@operations("GET", "/categories", lane="study")
def list_categories(model: ServedModel, query: ByMethod) -> Categories:
    """List the categories, with the method's cross-validated precision and recall."""
    current = model.current
    return Categories(current.version, current.categories(query.method))


@operations("GET", "/category", lane="study", is_private=True)
def read_category(model: ServedModel, query: Study) -> Profile:
    """Give a category's top terms and typical errors."""
    return model.current.cross_validation(query.method).profile(query.category, query.errors)


@operations("POST", "/categories", lane="edit")
def add_category(model: ServedModel, user: str, body: NewCategory) -> Committed:
    """Add a category."""
    with model.editing(user) as editable:
        editable.add_category(body.id, body.name)
        editable.move_category(body.id, body.broader)
    return Committed(model.current.version)


@operations("PATCH", "/category", lane="edit")
def change_category(model: ServedModel, user: str, body: Change) -> Committed:
    """Change a category's name, its broader categories and its id, in one commit."""
    with model.editing(user) as editable:
        if body.name is not None:
            editable.name_category(body.category, body.name)
        if body.broader is not None:
            editable.move_category(body.category, body.broader)
        if body.id is not None:
            editable.rename_category(body.category, body.id)
    return Committed(model.current.version)


@operations("POST", "/category/rename", lane="edit")
def rename_category(model: ServedModel, user: str, body: Move) -> Committed:
    """Change a category's id."""
    with model.editing(user) as editable:
        editable.rename_category(body.source, body.target)
    return Committed(model.current.version)


@operations("POST", "/category/merge", lane="edit")
def merge_categories(model: ServedModel, user: str, body: Move) -> Committed:
    """Move the source's examples and rule to the target, and remove it."""
    with model.editing(user) as editable:
        editable.merge_categories(body.source, body.target)
    return Committed(model.current.version)


@operations("DELETE", "/category", lane="edit")
def remove_category(model: ServedModel, user: str, query: Removal) -> Committed:
    """Remove a category. Its examples stay, without this label."""
    with model.editing(user) as editable:
        editable.remove_category(query.category)
    return Committed(model.current.version)
