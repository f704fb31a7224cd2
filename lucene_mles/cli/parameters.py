"""Arguments and options that several commands share."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from lucene_mles.core.options import ENGINES, LINK_DIRECTIONS, LINK_MODELS, METHODS

if TYPE_CHECKING:
    from lucene_mles.categorizer import Categorizer
    from lucene_mles.evidence.links.graph import Links
    from lucene_mles.readers.corpus import Corpus
    from lucene_mles.readers.fields import Columns


def _choice(choices: tuple[str, ...], help: str) -> Any:
    return Option(metavar="|".join(choices), help=help)


Model = Annotated[
    Path, Argument(metavar="MODEL", help="The model's directory; to read a version, MODEL@VERSION.")
]
Corpora = Annotated[
    list[str], Argument(metavar="CORPUS...", help="Files, folders, or - for standard input.")
]
Method = Annotated[str | None, _choice(METHODS, "How to score.  [default: blend]")]
Engine = Annotated[str, _choice(ENGINES, "What runs the kNN query.")]
Top = Annotated[int | None, Option(metavar="K", help="The K best categories, assigned or not.")]
LinksFile = Annotated[Path | None, Option("--links", metavar="FILE", help="Source id, target id.")]
LinkModel = Annotated[str | None, _choice(LINK_MODELS, "How to use links.  [default: neighbours]")]
LinkModelToFit = Annotated[str | None, _choice(LINK_MODELS, "Fit only this link model.")]
LinkDirection = Annotated[str, _choice(LINK_DIRECTIONS, "The links that the network reads.")]
Threads = Annotated[int | None, Option(min=1, metavar="N", help="[default: all cores]")]
Encoding = Annotated[str, Option(metavar="NAME", help="The input files' encoding.")]
Language = Annotated[str | None, Option(metavar="CODE", help="Such as de or ja.  [default: en]")]
Config = Annotated[str, Option(metavar="NAME|FILE", help="An index configuration.")]
FirstRules = Annotated[str | None, Option(metavar="NAME|FILE", help="Rules to start with.")]
Vocab = Annotated[Path | None, Option(metavar="FILE", help="SKOS, a table, or paths.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the model that is there.")]
Ancestors = Annotated[bool, Option("--ancestors", help="Add the broader categories.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]


@dataclass(frozen=True)
class Reading:
    """How input files are read. `with_reading` turns each field into an option."""

    text_column: Annotated[
        list[str] | None,
        Option(
            metavar="NAME", help="The column, field or JMESPath of texts. Repeat it for several."
        ),
    ] = None
    label_column: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="That of labels; or several, as A,B or FIRST..LAST."),
    ] = None
    id_column: Annotated[str | None, Option(metavar="NAME", help="That of ids.")] = None
    title_column: Annotated[str | None, Option(metavar="NAME", help="That of titles.")] = None
    label_separator: Annotated[
        str | None, Option(metavar="TEXT", help="What parts the labels in a cell.")
    ] = None
    format: Annotated[
        str | None,
        Option(metavar="NAME", help="jsonl, csv, tsv, text, ...  [default: as the file shows]"),
    ] = None
    encoding: Encoding = "utf-8"

    def columns_with(self, fields: Sequence[str]) -> "Columns":
        """`columns`, and the text fields that a model was trained on."""
        return replace(self.columns, fields=fields)

    @property
    def columns(self) -> "Columns":
        from lucene_mles.readers.fields import Columns

        return Columns(
            self.text_column,
            ",".join(self.label_column or ()) or None,
            self.id_column,
            self.title_column,
            self.label_separator,
        )

    def corpus(
        self, sources: list[str], *, need_labels: bool, fields: Sequence[str] = ()
    ) -> "Corpus":
        from lucene_mles.readers.corpus import read_corpus

        return read_corpus(
            *sources,
            columns=self.columns_with(fields),
            format=self.format,
            encoding=self.encoding,
            need_labels=need_labels,
        )

    def links(self, file: Path | None) -> "Links | None":
        from lucene_mles.evidence.links.graph import Links

        return Links.read(file, self.encoding) if file else None


@dataclass(frozen=True)
class LabelReading(Reading):
    """With the options of the commands that learn from labels or measure by them."""

    merge_labels: Annotated[
        bool, Option("--merge-labels", help="Join labels that differ only in case or a last stop.")
    ] = False
    accept_labels: Annotated[
        bool, Option("--accept-labels", help="Take the labels even if they look misread.")
    ] = False

    @property
    def columns(self) -> "Columns":
        return replace(
            super().columns, merge_labels=self.merge_labels, accept_labels=self.accept_labels
        )


def with_reading(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of the `Reading` that its parameter `reading` asks for."""
    kind = command.__annotations__["reading"]

    @wraps(command)
    def run(**arguments: Any) -> None:
        reading = kind(*(arguments.pop(field.name) for field in fields(kind)))
        command(reading=reading, **arguments)

    own = [
        each for each in inspect.signature(command).parameters.values() if each.name != "reading"
    ]
    parameters = [*own, *inspect.signature(kind).parameters.values()]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


def open_model(path: Path) -> "Categorizer":
    from lucene_mles.categorizer import Categorizer

    return Categorizer.open(path)
