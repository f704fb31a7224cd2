"""`mles search`."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from lucene_mles.cli.parameters import Encoding, Json, Method, Model, open_model
from lucene_mles.cli.tag import TagField, TextFields
from lucene_mles.cli.terminal import counted, say, show, show_json, show_table
from lucene_mles.errors import InputError

if TYPE_CHECKING:
    from lucene_mles.adapters.lucene import CategorySearcher

FACETS_SHOWN = 10

Mode = Annotated[str, Option(metavar="boost|filter|none", help="What the query's categories do.")]
Within = Annotated[
    list[str] | None, Option(metavar="ID", help="Only documents with this; may be repeated.")
]
Weight = Annotated[float, Option(metavar="W", help="What a sure match adds to BM25.")]


def search(
    model: Model,
    index: Annotated[Path, Option(metavar="DIR", help="A Lucene index, tagged or not.")],
    query: Annotated[str | None, Argument(metavar="[QUERY]", help="Plain words.")] = None,
    mode: Mode = "boost",
    category: Within = None,
    hits: Annotated[
        int | None, Option(min=1, metavar="K", help="[default: 10, or 1000 for topics]")
    ] = None,
    weight: Weight = 2.0,
    topics: Annotated[
        str | None, Option(metavar="FILE", help="Queries to write a TREC run for.")
    ] = None,
    qrels: Annotated[
        str | None, Option(metavar="FILE", help="Judgments of the topics, to measure each mode by.")
    ] = None,
    output: Annotated[str, Option(metavar="FILE", help="Where the run goes.")] = "-",
    run_name: Annotated[str, Option(metavar="NAME", help="The run's last column.")] = "mles",
    field: TagField = "category",
    text_column: TextFields = None,
    language: Annotated[
        str | None, Option(metavar="CODE", help="The index's.  [default: the model's]")
    ] = None,
    method: Method = None,
    encoding: Encoding = "utf-8",
    json: Json = False,
) -> None:
    """Search an index with the query's categories, write a TREC run, or measure the modes."""
    from lucene_mles.adapters.lucene import CategorySearcher
    from lucene_mles.adapters.lucene.topics import read_topics, run_lines
    from lucene_mles.adapters.streams import output_stream
    from lucene_mles.readers.fields import Columns

    if (query is None) == (topics is None):
        raise InputError("Give either a query, or a file of them with --topics.")
    if (qrels or output != "-") and not topics:
        raise InputError("--qrels and --output go with --topics.")
    if json and topics and not qrels:
        raise InputError("--json goes with a query, or with --qrels.")
    queries = read_topics(topics, encoding) if topics else {}
    choices: dict[str, Any] = {"mode": mode, "within": category or ()}
    with (
        output_stream(output, "the run", [model, index, topics, qrels], _is_run) as run,
        open_model(model) as opened,
        CategorySearcher(
            opened,
            index,
            field=field,
            method=method,
            weight=weight,
            language=language,
            columns=Columns(text_column),
        ) as searcher,
    ):
        if not searcher.is_tagged:
            say(f"{index} has no tags, so only the best matches are categorised. See `mles tag`.")
        if query is not None:
            _show_search(searcher, query, hits or 10, choices, json)
            return
        if qrels:
            _show_measures(searcher, queries, qrels, encoding, hits or 1000, category or [], json)
            if output == "-":
                return
        for id, text in queries.items():
            found = searcher.search(text, hits or 1000, **choices)
            run.write("".join(run_lines(id, found, run_name)).encode())
    say(f"Searched for {counted(len(queries), 'topic')}.")


def _is_run(file: Path) -> bool:
    from lucene_mles.readers.sources import open_source

    with suppress(InputError), open_source(file, "utf-8") as source:
        cells = source.opening.partition("\n")[0].split()
        return len(cells) == 6 and cells[1] == "Q0"
    return False


def _show_measures(
    searcher: "CategorySearcher",
    topics: dict[str, str],
    file: str,
    encoding: str,
    k: int,
    within: list[str],
    json: bool,
) -> None:
    from lucene_mles.adapters.judgments import MEASURES, measure, read_qrels
    from lucene_mles.adapters.plan import MODES

    def ranking(mode: str, query: str) -> list[str]:
        return [hit.docid for hit in searcher.search(query, k, mode=mode, within=within)]

    qrels = read_qrels(file, topics, encoding)
    rows = [{"mode": mode, **measure(partial(ranking, mode), topics, qrels)} for mode in MODES]
    if json:
        show_json(rows)
    else:
        show_table(["mode", *MEASURES], (list(row.values()) for row in rows))
    say(f"Measured on the {len(qrels):,} judged of {counted(len(topics), 'topic')}.")


def _show_search(
    searcher: "CategorySearcher", query: str, k: int, choices: dict[str, Any], json: bool
) -> None:
    categories = searcher.categorize(query)
    hits, facets = searcher.search(query, k, **choices), searcher.facets(query, **choices)
    if json:
        found = [hit._asdict() for hit in hits]
        show_json([{"query": query, "categories": categories, "hits": found, "facets": facets}])
        return
    named = [f"{hit.id} {hit.score:.2f}" + " (assigned)" * hit.assigned for hit in categories]
    show(f"Query categories: {', '.join(named) or 'none'}")
    if not hits:
        show("No hits.")
        return
    show_table(
        ["rank", "id", "score", "categories"],
        [
            (rank, hit.docid, hit.score, ", ".join(hit.categories))
            for rank, hit in enumerate(hits, 1)
        ],
    )
    counts = [f"{id} {count:,}" for id, count in facets.items()]
    rest = [f"{len(counts) - FACETS_SHOWN:,} more"] * (len(counts) > FACETS_SHOWN)
    show(f"Facets: {', '.join(counts[:FACETS_SHOWN] + rest) or 'none'}")
