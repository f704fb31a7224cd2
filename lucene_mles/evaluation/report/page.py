"""Filling the template, and writing the file."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from lucene_mles.core.outputs import beginning, require_output, written
from lucene_mles.errors import InputError
from lucene_mles.evaluation.evaluation import Evaluation
from lucene_mles.evaluation.report.curves import Curves
from lucene_mles.evaluation.report.mistakes import Mistakes
from lucene_mles.model.inputs import Location

CATEGORIES_SHOWN = 1_000
_TITLE = b"'\">\n<title>Evaluation"  # With the end of the line before it.


def write_report(path: Location, evaluations: Sequence[Evaluation], title: str = "") -> None:
    """`evaluations` are of one model on one corpus. The errors shown are the first's."""
    if not evaluations:
        raise InputError("A report needs at least one evaluation.")
    require_writable(path)
    page = _render(evaluations, title)
    with written(path, "the report") as file:
        file.write(page.encode(errors="replace"))


def require_writable(path: Location, inputs: Iterable[Location | None] = ()) -> None:
    """Only an earlier report is replaced."""
    require_output(
        path, "the report", inputs=inputs, is_earlier=lambda file: _TITLE in beginning(file)
    )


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
