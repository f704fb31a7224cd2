"""`mles opensearch ...`."""

import logging
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

from lucene_mles.cli.history import say_dropped
from lucene_mles.cli.parameters import (
    Ancestors,
    Config,
    FirstRules,
    Json,
    Language,
    Method,
    Model,
    Overwrite,
    Top,
    Vocab,
    open_model,
)
from lucene_mles.cli.search import Mode, Weight, Within
from lucene_mles.cli.summary import summarise
from lucene_mles.cli.tag import TagField, TextFields
from lucene_mles.cli.terminal import counted, progress_shown, say, show, show_json, show_table
from lucene_mles.errors import InputError
from lucene_mles.readers.fields import Columns

if TYPE_CHECKING:
    from opensearchpy import OpenSearch

FAILURES_SHOWN = 10
CHARACTERS_SHOWN = 60

app = Typer(
    help="Train from, tag and query an OpenSearch index, or export a model as one.\n\n"
    "Credentials come from MLES_OPENSEARCH_USER and MLES_OPENSEARCH_PASSWORD, or "
    "MLES_OPENSEARCH_TOKEN.",
    no_args_is_help=True,
)

Index = Annotated[str, Option(metavar="NAME", help="An index, an alias or a pattern.")]
Url = Annotated[
    str | None, Option("--url", metavar="URL", help="The server.  [default: $MLES_OPENSEARCH_URL]")
]
CaCerts = Annotated[Path | None, Option(metavar="FILE", help="Trust these certificates.")]
Insecure = Annotated[bool, Option("--insecure", help="Do not verify the server's certificate.")]
Query = Annotated[
    str | None,
    Option("--query", metavar="QUERY", help="Only the documents that match, as lang:en."),
]
TitleField = Annotated[str | None, Option(metavar="NAME", help="That of titles.")]


@app.command()
def train(
    model: Model,
    index: Index,
    url: Url = None,
    query: Query = None,
    text_column: TextFields = None,
    title_column: TitleField = None,
    label_column: Annotated[str | None, Option(metavar="NAME", help="That of labels.")] = None,
    id_column: Annotated[
        str | None, Option(metavar="NAME", help="That of ids.  [default: _id]")
    ] = None,
    label_separator: Annotated[
        str | None, Option(metavar="TEXT", help="What parts the labels in a string.")
    ] = None,
    language: Language = None,
    config: Config = "default",
    rules: FirstRules = None,
    vocab: Vocab = None,
    overwrite: Overwrite = False,
    ca_certs: CaCerts = None,
    insecure: Insecure = False,
) -> None:
    """Train a model on the labelled documents of an index."""
    from lucene_mles.adapters.opensearch import read_index
    from lucene_mles.categorizer import Categorizer

    columns = Columns(text_column, label_column, id_column, title_column, label_separator)
    with _client(url, ca_certs, insecure) as client, progress_shown() as progress:
        documents = read_index(client, index, columns=columns, query=query)
        with closing(documents):
            trained = Categorizer.train(
                model,
                documents,
                language=language,
                config=config,
                rules=rules,
                vocab=vocab,
                overwrite=overwrite,
                progress=progress,
            )
    with trained:
        summarise(trained, None)
    say_dropped(trained)


@app.command()
def tag(
    model: Model,
    index: Index,
    url: Url = None,
    query: Query = None,
    text_column: TextFields = None,
    title_column: TitleField = None,
    field: TagField = "category",
    method: Method = None,
    top: Top = None,
    ancestors: Ancestors = False,
    retag: Annotated[
        bool, Option("--retag", help="Also write the tags that have not changed.")
    ] = False,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace values in the field that are not a model's.")
    ] = False,
    slices: Annotated[int, Option(metavar="N", help="Threads that read and write.")] = 2,
    batch_size: Annotated[int, Option(metavar="N", help="Documents per request.")] = 500,
    ca_certs: CaCerts = None,
    insecure: Insecure = False,
    json: Json = False,
) -> None:
    """Tag an index in place. Run it again to resume, or to catch up."""
    from lucene_mles.adapters.opensearch import tag_index

    with (
        _client(url, ca_certs, insecure) as client,
        open_model(model) as opened,
        progress_shown() as progress,
    ):
        report = tag_index(
            opened,
            client,
            index,
            columns=Columns(text_column, title=title_column),
            query=query,
            field=field,
            method=method,
            top=top,
            ancestors=ancestors,
            retag=retag,
            overwrite=overwrite,
            slices=slices,
            batch_size=batch_size,
            progress=progress,
        )
    if json:
        show_json([report])
    for failure in report.failures[:FAILURES_SHOWN]:
        say(f"Error: {failure.message}")
    say(
        f"Tagged {counted(report.tagged, 'document')}"
        + f"; the tags of {report.changed:,} changed" * bool(report.changed)
        + f"; {report.current:,} up to date" * bool(report.current)
        + f"; {report.edited:,} being edited, and left for the next run" * bool(report.edited)
        + f"; {report.failed:,} failed" * bool(report.failed)
        + "."
    )
    if report.failed:
        raise Exit(1)


@app.command()
def query(
    model: Model,
    text: Annotated[str, Argument(metavar="TEXT", help="What a user searches for.")],
    mode: Mode = "boost",
    category: Within = None,
    weight: Weight = 2.0,
    method: Method = None,
    top: Top = None,
    field: TagField = "category",
    index: Annotated[
        str | None, Option(metavar="NAME", help="Search this index with the clause.")
    ] = None,
    url: Url = None,
    hits: Annotated[int, Option(min=1, metavar="N", help="How many documents to show.")] = 10,
    text_column: TextFields = None,
    title_column: TitleField = None,
    ca_certs: CaCerts = None,
    insecure: Insecure = False,
    json: Json = False,
) -> None:
    """Print the boost or filter clause for a query; or with --index, search with it."""
    from lucene_mles.adapters.opensearch import category_filter
    from lucene_mles.adapters.opensearch.queries import boost_clause
    from lucene_mles.adapters.opensearch.searching import search
    from lucene_mles.adapters.plan import plan_query
    from lucene_mles.adapters.tagger import Tagger

    with open_model(model) as opened:
        plan = plan_query(opened, text, mode, category or (), weight, method, top)
        tagger = Tagger.of(opened, field, columns=Columns(text_column, title=title_column))
    categories = plan.categories
    named = ", ".join(f"{hit.id} {hit.score:.3f}" for hit in categories)
    say(f"The query's categories: {named or 'none'}.")
    if index is None:
        if category:
            raise InputError("--category keeps a search to some documents: add --index.")
        boost = boost_clause(plan.boosts, field)
        show_json([category_filter(categories, field=field) if mode == "filter" else boost])
        return
    with _client(url, ca_certs, insecure) as client:
        matches, facets = search(client, index, text, plan, tagger, hits)
    if json:
        show_json([{"categories": categories, "hits": matches, "facets": facets}])
    elif not matches:
        show("No document matches.")
    else:
        rows = (
            [each.id, each.score, ", ".join(each.categories), each.text[:CHARACTERS_SHOWN]]
            for each in matches
        )
        show_table(["id", "score", "categories", "text"], rows)
        show(f"\nFacets: {', '.join(f'{id} {count:,}' for id, count in facets.items()) or 'none'}")


@app.command()
def export(
    model: Model,
    index: Annotated[str, Option(metavar="NAME", help="For the alias and the search template.")],
    url: Url = None,
    ca_certs: CaCerts = None,
    insecure: Insecure = False,
) -> None:
    """Write the model as an index, so that one search request categorises a query."""
    from lucene_mles.adapters.opensearch import export_model

    with _client(url, ca_certs, insecure) as client, open_model(model) as opened:
        done = export_model(opened, client, index)
    categories = counted(done.categories, "category", "categories")
    say(
        f"Exported version {done.version}, with {categories}. Ask it: "
        f'POST /{index}/_search/template {{"id": "{index}", "params": {{"query": "TEXT"}}}}'
    )


def _client(url: str | None, ca_certs: Path | None, insecure: bool) -> "closing[OpenSearch]":
    from lucene_mles.adapters.opensearch import connect

    # The client logs each failed request with a traceback; one message of ours says enough.
    logging.getLogger("opensearch").setLevel(logging.ERROR)
    return closing(connect(url, ca_certs=ca_certs, verify=not insecure))
