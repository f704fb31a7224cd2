"""The `mles` command. Handlers import what they need when they run, so that `--help` is quick."""

import logging
import os
import sys
from typing import Annotated

import typer

from lucene_mles.cli import (
    categories,
    classify,
    demo,
    diff,
    edit,
    evaluate,
    history,
    inspect,
    labelling,
    opensearch,
    policy,
    rules,
    search,
    serve,
    tag,
    train,
)
from lucene_mles.cli.terminal import Messages, say
from lucene_mles.errors import MlesError

app = typer.Typer(
    help="Multi-label text categorisation on Lucene. Start with `mles demo`.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    demo.demo,
    train.train,
    classify.classify,
    evaluate.eval,
    tag.tag,
    search.search,
    serve.serve,
    edit.learn,
    edit.unlearn,
    edit.forget,
    edit.vocab,
    train.refit,
    policy.policy,
    labelling.audit,
    labelling.queue,
    history.log,
    diff.diff,
    history.rollback,
    history.promote,
    history.export,
    inspect.info,
    inspect.check,
    inspect.network,
):
    app.command()(command)
app.add_typer(categories.app, name="category")
app.add_typer(rules.app, name="rules")
app.add_typer(opensearch.app, name="opensearch")


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("lucene-mles"))
        raise typer.Exit


@app.callback()
def _global_options(
    heap: Annotated[
        str | None, typer.Option(metavar="SIZE", help="Java's heap, such as 2g.")
    ] = None,
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    if heap:
        os.environ["MLES_HEAP"] = heap


def main() -> None:
    logging.basicConfig(format="%(message)s", handlers=[Messages()])
    try:
        app()
    except MlesError as error:
        say(f"Error: {error}")
        sys.exit(1)
    except OSError as error:
        say(f"Error: {error.filename or 'output'}: {error.strerror or error}.")
        sys.exit(1)
