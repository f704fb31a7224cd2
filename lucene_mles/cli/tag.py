"""`mles tag`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from lucene_mles.cli.parameters import (
    Ancestors,
    Method,
    Model,
    Reading,
    Threads,
    Top,
    open_model,
    with_reading,
)
from lucene_mles.cli.terminal import counted, progress_shown, say
from lucene_mles.errors import InputError

TagField = Annotated[str, Option(metavar="NAME", help="The field that holds the tags.")]
TextFields = Annotated[
    list[str] | None, Option(metavar="NAME", help="The field of texts. Repeat it for several.")
]


@with_reading
def tag(
    reading: Reading,
    model: Model,
    index: Annotated[
        Path | None, Option(metavar="DIR", help="A Lucene index to make a tagged copy of.")
    ] = None,
    input: Annotated[
        str | None, Option(metavar="FILE", help="JSON Lines, or - for standard input.")
    ] = None,
    output: Annotated[
        str,
        Option(metavar="DIR|FILE", help="The new index, or a file, or - for standard output."),
    ] = "-",
    field: TagField = "category",
    method: Method = None,
    top: Top = None,
    ancestors: Ancestors = False,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace the index that is at --output.")
    ] = False,
    threads: Threads = None,
) -> None:
    """Add categories to a copy of a Lucene index, or to JSON Lines."""
    from lucene_mles.adapters.json_lines import tag_json_lines
    from lucene_mles.adapters.lucene import tag_index
    from lucene_mles.core.parallel import CORES

    if (index is None) == (input is None):
        raise InputError("Give either an index with --index, or JSON Lines with --input.")
    if index and output == "-":
        raise InputError("Give a directory for the tagged copy with --output.")
    if reading.format not in (None, "json", "jsonl"):
        raise InputError("Only JSON can be tagged. For other files, use `mles classify --input`.")
    with open_model(model) as opened, progress_shown() as progress:
        choices: dict[str, Any] = {
            "field": field,
            "method": method,
            "top": top,
            "ancestors": ancestors,
            "columns": reading.columns,
            "threads": threads or CORES,
            "progress": progress,
        }
        if index:
            count = tag_index(opened, index, output, overwrite=overwrite, **choices)
        else:
            count = tag_json_lines(
                opened, input or "-", output, encoding=reading.encoding, **choices
            )
    into = f" into {output}" * (output != "-")
    changed = "" if count.changed is None else f"; the tags of {count.changed:,} changed"
    say(f"Tagged {counted(count, 'document')}{into}{changed}.")
