"""`mles info`, `mles check` and `mles network`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lucene_mles.cli.parameters import Json, Model, open_model
from lucene_mles.cli.terminal import counted, say, show, show_json
from lucene_mles.core.outputs import require_output
from lucene_mles.errors import InputError


def info(model: Model, json: Json = False) -> None:
    """Show what a model holds, and how much has changed since it was fitted."""
    with open_model(model) as opened:
        about = opened.info()
    if json:
        show_json([about])
        return
    config, changes = about.config, about.changes_since_fit
    lines = {
        "categories": f"{about.categories:,}",
        "examples": f"{about.examples:,} ({about.cross_validated:,} cross-validated)",
        "terms": f"{about.terms:,}",
        "fields": ", ".join(("title", *about.fields, "contents")),
        "evidence": ", ".join(about.evidence),
        "encoder": f"{about.encoder.name}, for {about.encoder.share_encoded:.0%} of texts"
        if about.encoder
        else "none",
        "unlabelled": f"{about.unlabelled:,} ({about.guessed:,} with guessed labels)",
        "concepts": f"{about.concepts:,}",
        "rules": f"{about.rules:,}",
        "links": f"{about.links:,}",
        "policy": str(about.policy),
        "language": about.language,
        "settings": ", ".join(
            f"{key} {getattr(config, key)}" for key in config.__struct_fields__[1:]
        ),
        "fitted": f"{about.fitted_at}, on {counted(about.fitted_examples, 'example')}",
        "since then": f"{changes.learned:,} learned, {changes.forgotten:,} forgotten, "
        f"{counted(changes.categories, 'category edit')}",
        "on disk": f"{about.bytes / 1e6:.1f} MB, format {about.format}",
    }
    for variant, gain in about.link_models.items():
        lines[variant] = (
            f"micro-F1 {gain.text_f1:.3f} -> {gain.linked_f1:.3f}"
            + " (no sure gain: not used)" * (not gain.used)
        )
    width = max(map(len, lines))
    show("\n".join(f"{name:{width}}  {value}" for name, value in lines.items()))


def check(model: Model) -> None:
    """Verify checksums, and that postings, packed counts and examples agree."""
    with open_model(model) as opened:
        postings = opened.check()
    show(
        f"{model} is sound: its checksums hold, and {postings:,} postings agree with the examples."
    )


def network(
    model: Model,
    file: Annotated[Path, Argument(metavar="FILE.bif|FILE.svg", help="Where to write it.")],
    around: Annotated[
        str | None, Option(metavar="ID", help="Draw this category's surroundings.")
    ] = None,
) -> None:
    """Export the Bayesian network over links as BIF, or draw it."""
    from lucene_mles.evidence.links.bayesian.export import write_bif, write_picture
    from lucene_mles.model.overview import network as network_of

    if file.suffix.lower() not in (".bif", ".svg"):
        raise InputError(f"{file}: the name must end in .bif or .svg.")
    require_output(file, "the network")
    with open_model(model) as opened:
        learnt, ids = network_of(opened.commit)
    if file.suffix.lower() == ".bif":
        write_bif(learnt, ids, file)
    else:
        write_picture(learnt, ids, file, around)
    say(f"Wrote {file}.")
