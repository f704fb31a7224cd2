"""`mles eval`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from lucene_mles.cli.classify import report_links
from lucene_mles.cli.parameters import (
    Corpora,
    Engine,
    Json,
    LabelReading,
    LinkModel,
    LinksFile,
    Model,
    Threads,
    open_model,
    with_reading,
)
from lucene_mles.cli.terminal import counted, say, show, show_json, show_table
from lucene_mles.core.options import METHODS, checked_options

if TYPE_CHECKING:
    from lucene_mles.evaluation.evaluation import Evaluation

CATEGORIES_SHOWN = 100
COVERAGES = 0.5, 0.7, 0.8, 0.9, 0.95, 1.0


@with_reading
def eval(
    reading: LabelReading,
    model: Model,
    corpora: Corpora,
    method: Annotated[
        str | None, Option(metavar="|".join((*METHODS, "all")), help="[default: blend]")
    ] = None,
    engine: Engine = "compiled",
    links_file: LinksFile = None,
    link_model: LinkModel = None,
    labelled: Annotated[
        bool, Option("--labelled", help="Skip the documents that have no label.")
    ] = False,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Also write a page of plots and errors.")
    ] = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Measure a model on labelled documents."""
    from lucene_mles.core.parallel import CORES
    from lucene_mles.model.inputs import documents_of

    asked = METHODS if method == "all" else [method]
    methods = [checked_options(each, None, engine, link_model).method for each in asked]
    if report:
        from lucene_mles.evaluation.report import require_writable, write_report

        require_writable(report, [links_file, *corpora])
    links = reading.links(links_file)
    with open_model(model) as opened:
        corpus = reading.corpus(corpora, need_labels=True, fields=opened.fields)
        found = documents_of(corpus, opened.commit, check=False)
        documents = [each for each in found if each.labels or not labelled]
        evaluations = [
            opened.evaluate(
                documents,
                method=each,
                engine=engine,
                links=links,
                link_model=link_model,
                threads=threads or CORES,
            )
            for each in methods
        ]
        if links:
            report_links(opened, links, {each.id for each in documents}, methods[0], link_model)
    if unknown := evaluations[0].unknown_labels:
        say(
            f"The model lacks {counted(len(unknown), 'label')} of this corpus, such as "
            f'"{unknown[0]}"; they count as missed.'
        )
    if report:
        names = ", ".join(Path(each).name for each in corpora[:3]) + ", …" * (len(corpora) > 3)
        write_report(report, evaluations, f"{model.resolve().name} on {names}")
        say(f"Wrote {report}.")
    if json:
        by_method = {
            each: evaluation.to_dict()
            for each, evaluation in zip(methods, evaluations, strict=True)
        }
        show_json([by_method if method == "all" else by_method[methods[0]]])
    else:
        _show(evaluations)


def _show(evaluations: list["Evaluation"]) -> None:
    first, counts = evaluations[0], evaluations[0].measures
    show(f"{counts.documents:,} documents, {counts.labelled_documents:,} with a label\n")
    columns = [each.named_measures() for each in evaluations]
    rows = ([name, *(column[name] for column in columns)] for name in columns[0])
    show_table(["measure", *(each.method for each in evaluations)], rows)
    if len(evaluations) == 1:
        if first.model.policy:
            show(f"\nPolicy: {first.model.policy}.")
        show("\nIf only the documents with the surest best guess were given it:")
        points = first.by_coverage(COVERAGES)
        show_table(["coverage", "precision", "least score"], points)
        show()
        rows = (
            [each.label, each.true, each.assigned, each.precision, each.recall, each.f1]
            for each in first.categories[:CATEGORIES_SHOWN]
        )
        show_table(["category", "true", "assigned", "precision", "recall", "F1"], rows)
        if (more := len(first.categories) - CATEGORIES_SHOWN) > 0:
            show(f"... and {more:,} smaller ones; --json lists them all.")
