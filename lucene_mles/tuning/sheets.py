"""The queue's and the audit's findings as sheets to check, which `learn` reads back."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from lucene_mles.core.documents import Document
from lucene_mles.core.outputs import Location, require_output, written
from lucene_mles.errors import InputError
from lucene_mles.model.commit import Commit
from lucene_mles.readers.label_check import variant_key
from lucene_mles.readers.review_sheets import CHECKED, GUESS, LABELS, label_cell
from lucene_mles.readers.tables import table_bytes
from lucene_mles.tuning.audit import Suspect
from lucene_mles.tuning.queue import Question

WHAT = "the sheet"


def sheet_rows(model: Commit, found: Sequence[Question] | Sequence[Suspect]) -> list[list[str]]:
    """The header, then a row each. Categories go by their names, where those are unambiguous."""
    ids, names = model.taxonomy.ids, model.taxonomy.names
    uses = Counter(variant_key(name) for name in names)
    spellings = {
        id: name if uses[variant_key(name)] == 1 and name not in model.numbers else id
        for id, name in zip(ids, names, strict=True)
    }

    def cell(labels: Sequence[str]) -> str:
        return label_cell([spellings.get(id, id) for id in labels])

    records = []
    for each in found:
        if isinstance(each, Question):
            document = each.labelled(())
            beside = {
                "other guesses": cell([h.id for h in each.guesses if h.id not in each.likely])
            }
        else:
            document = model.document(slot := model.examples.slots[each.id])
            if not document.text and np.diff(model.examples.counts.indptr[slot : slot + 2]):
                raise InputError(
                    f'The example "{each.id}" was learned without its text, and a sheet would '
                    "replace it with an empty one. Mend its labels at their source."
                )
            beside = {"given labels": cell(each.labels)}
        guess = cell(each.likely)
        ours = {"id": each.id, CHECKED: "", LABELS: guess}
        records.append((ours, _texts(document), {**beside, GUESS: guess}))
    header = [name for part in zip(*records, strict=True) for name in _names(part)]
    merged = [texts | ours | rest for ours, texts, rest in records]
    rows = [[record.get(name, "") for name in header] for record in merged]
    return [header or ["id", CHECKED, LABELS, "contents", GUESS], *rows]


def require_room(path: Location) -> None:
    """An earlier sheet may hold a day's checking, so no file with anything in it is replaced."""
    require_output(path, WHAT, is_earlier=lambda file: False)


def write_sheet(
    path: Location, model: Commit, found: Sequence[Question] | Sequence[Suspect]
) -> None:
    require_room(path)
    content = table_bytes(path, sheet_rows(model, found))
    with written(path, WHAT) as stream:
        stream.write(content)


def _texts(document: Document) -> dict[str, str]:
    title = {} if document.title is None else {"title": document.title}
    return {**title, **document.fields, "contents": document.contents}


def _names(records: Sequence[dict[str, str]]) -> list[str]:
    return list(dict.fromkeys(name for record in records for name in record))
