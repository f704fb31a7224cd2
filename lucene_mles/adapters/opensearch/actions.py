"""Tagging documents on their way in, as `opensearchpy.helpers.bulk` takes them."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import islice

import msgspec
from opensearchpy.helpers import expand_action

from lucene_mles.adapters.opensearch.mapping import tag_mapping
from lucene_mles.adapters.opensearch.scanning import PAGE_SIZE, checked_page_size
from lucene_mles.adapters.opensearch.server import Json
from lucene_mles.adapters.opensearch.sources import require_replaceable, source_of
from lucene_mles.adapters.tagger import FIELD, USUAL_COLUMNS, Tagger, without_tags
from lucene_mles.categorizer import Categorizer
from lucene_mles.core.documents import Document
from lucene_mles.errors import InputError
from lucene_mles.readers.fields import Columns, find_fields, plain_name
from lucene_mles.readers.records import RecordReader

WARNINGS_SHOWN = 10

log = logging.getLogger("lucene_mles")


def tag_actions(
    model: Categorizer,
    actions: Iterable[Json | str],
    *,
    columns: Columns = USUAL_COLUMNS,
    field: str = FIELD,
    method: str | None = None,
    top: int | None = None,
    ancestors: bool = False,
    overwrite: bool = False,
    batch_size: int = PAGE_SIZE,
) -> Iterator[Json]:
    """Copies of the actions, in order, with tags in each document that is indexed or created.

    An update of the text loses its stamp, so that `tag_index` tags it from the whole document.
    One that cannot be tagged goes on as it is, with a warning: ingestion comes first.
    """
    tag_mapping(field)  # It checks the name.
    stream = _Stream(model, Tagger.of(model, field, method, top, ancestors, columns), overwrite)
    return stream.tagged(actions, checked_page_size(batch_size))


class _Stream:
    def __init__(self, model: Categorizer, tagger: Tagger, overwrite: bool) -> None:
        self._model, self._tagger, self._overwrite = model, tagger, overwrite
        self._reader = RecordReader(tagger.columns)
        self._untagged = 0

    def tagged(self, actions: Iterable[Json | str], size: int) -> Iterator[Json]:
        prepared = (self._prepare(action, number) for number, action in enumerate(actions, 1))
        while batch := list(islice(prepared, size)):
            wanted = [(action, document) for action, document in batch if document]
            tags = self._tagger.renewed(self._model).tag([document for _, document in wanted])
            for (action, _), each in zip(wanted, tags, strict=True):
                source = action.get("_source", action)
                source.update(source_of(each, self._tagger.fields, source))
            yield from (action for action, _ in batch)
        if self._untagged > WARNINGS_SHOWN:
            log.warning("In all, %s documents went on untagged.", f"{self._untagged:,}")

    def _prepare(self, given: Json | str, number: int) -> tuple[Json, Document | None]:
        """A copy that is ours to change, and its document if that is to be tagged."""
        where = f"Action {number:,}"
        action: Json = {"_source": given} if isinstance(given, str) else _copied(given, where)
        if action.get("_op_type") in ("update", "delete"):
            return self._unstamped(action), None
        if "_source" in action:
            action["_source"] = _copied(action["_source"], where)
        source = expand_action(action)[1]
        try:
            if not self._overwrite:
                require_replaceable(source, self._tagger.fields, where)
            return action, self._reader.document(self._text_of(source), where)
        except InputError as error:
            self._untagged += 1
            if self._untagged <= WARNINGS_SHOWN:
                log.warning("Not tagged. %s", error)
            return action, None

    def _text_of(self, source: Json) -> Json:
        """With the other fields blank: odd ids or labels must not keep a document from its tags."""
        return {
            name: source[name] if self._holds_text(name) else None for name in without_tags(source)
        }

    def _holds_text(self, name: str) -> bool:
        for chosen in self._tagger.columns.text_names:
            if plain_name(chosen) == plain_name(name) or chosen.startswith(f"{name}."):
                return True
        return _is_usual_text(name)

    def _unstamped(self, action: Json) -> Json:
        wrapped = action.get("_source")
        if isinstance(wrapped, Mapping):
            return action | {"_source": self._unstamped(dict(wrapped))}
        change = action.get("doc")
        if isinstance(change, Mapping) and any(map(self._holds_text, change)):
            return action | {"doc": {**change, self._tagger.fields.stamp: None}}
        return action


@lru_cache(1024)
def _is_usual_text(name: str) -> bool:
    """Whether the readers would take a field of this name for the text or the title."""
    with suppress(InputError):
        find_fields((name,), USUAL_COLUMNS, False)
        return True
    return False


def _copied(value: object, where: str) -> Json:
    if isinstance(value, str | bytes):
        with suppress(msgspec.DecodeError):
            value = msgspec.json.decode(value)
    if not isinstance(value, Mapping):
        raise InputError(f"{where}: an action or its _source must be a dict, or a JSON object.")
    return dict(value)
