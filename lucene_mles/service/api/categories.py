"""Listing, studying and editing categories."""

import msgspec

from lucene_mles.model.overview import Category
from lucene_mles.service.api.records import MODEL, ByMethod, Committed, OneCategory, Strict
from lucene_mles.service.operations import Operations
from lucene_mles.service.served import ServedModel
from lucene_mles.tuning.profile import Profile, category_profile

operations = Operations("Categories", MODEL)


class Categories(msgspec.Struct):
    version: str
    categories: list[Category]


class NewCategory(Strict):
    """With a name, it can be assigned before it has examples."""

    id: str
    name: str | None = None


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
def read_category(model: ServedModel, query: OneCategory) -> Profile:
    """Give a category's top terms and typical errors."""
    return category_profile(model.current.commit, query.category, query.method)


@operations("POST", "/categories", lane="edit")
def add_category(model: ServedModel, user: str, body: NewCategory) -> Committed:
    """Add a category."""
    with model.editing(user) as editable:
        editable.add_category(body.id, body.name)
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
