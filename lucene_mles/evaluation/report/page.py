"""Filling the template, and writing the file."""

import os
from base64 import b64encode
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from hashlib import sha256
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from lucene_mles.errors import InputError
from lucene_mles.evaluation.evaluation import Evaluation
from lucene_mles.evaluation.report.curves import Curves
from lucene_mles.evaluation.report.mistakes import Mistakes
from lucene_mles.model.inputs import Location

CATEGORIES_SHOWN = 1_000


def write_report(path: Location, evaluations: Sequence[Evaluation], title: str = "") -> None:
    """`evaluations` are of one model on one corpus. The errors shown are the first's."""
    if not evaluations:
        raise InputError("A report needs at least one evaluation.")
    require_writable(path)
    page = _render(evaluations, title)
    with _writing(path):
        Path(path).write_text(page, "utf-8", errors="replace")


def require_writable(path: Location) -> None:
    """Leaves a file that is there as it is, and makes none."""
    existed = os.path.lexists(path)
    with _writing(path):
        Path(path).open("a").close()
        if not existed:
            Path(path).unlink()


@contextmanager
def _writing(path: Location) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{path}: the report cannot be written: {error.strerror}. "
            "Name a file in a folder that you can write to."
        ) from None


def _render(evaluations: Sequence[Evaluation], title: str) -> str:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"count": "{:,}".format, "share": "{:.3f}".format}
    script = (files(__package__) / "templates" / "table.js").read_text("utf-8")
    first = evaluations[0]
    return environment.get_template("page.html").render(
        title=title,
        first=first,
        methods=[each.method for each in evaluations],
        measures=[each.named_measures() for each in evaluations],
        curves=[Curves.of(each) for each in evaluations],
        categories=first.categories[:CATEGORIES_SHOWN],
        other_f1s=[{row.id: row.f1 for row in each.categories} for each in evaluations[1:]],
        mistakes=Mistakes(first),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )
