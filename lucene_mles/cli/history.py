"""`mles log`, `mles rollback`, `mles promote` and `mles export`; and what an edit dropped."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from lucene_mles.cli.parameters import Json, Model, open_model
from lucene_mles.cli.summary import summarise
from lucene_mles.cli.terminal import counted, progress_shown, say, show, show_json

if TYPE_CHECKING:
    from lucene_mles.categorizer import Categorizer
    from lucene_mles.model.differences import Difference
    from lucene_mles.model.log import Entry

NAMES_SHOWN, DROPPED_SHOWN = 10, 30
_NOUNS = {"categories": "category"}


def log(
    model: Model,
    count: Annotated[int | None, Option(min=1, metavar="N", help="Only the newest N.")] = None,
    json: Json = False,
) -> None:
    """Show who changed what, and when; newest first."""
    with open_model(model) as opened:
        entries = opened.log()[:count]
    if json:
        show_json(entries)
        return
    for entry in entries:
        show(entry.summary() + "  (not kept)" * (not entry.kept))
        for line in described(entry.changes):
            show(f"    {line}")


def rollback(
    model: Model,
    version: Annotated[str, Argument(metavar="VERSION", help="From `mles log`, or its start.")],
) -> None:
    """Make a new commit that answers exactly as an earlier version did."""
    with open_model(model) as opened:
        opened.rollback(version)
        entry = opened.last_edit
    assert entry is not None
    say(f"{model} answers as version {entry.origin} did. It is now version {entry.version}.")
    _say_changes(model, entry)


def promote(
    source: Annotated[Path, Argument(metavar="SOURCE", help="A model, or MODEL@VERSION.")],
    target: Annotated[Path, Argument(metavar="TARGET", help="A model, which may be serving.")],
    force: Annotated[
        bool,
        Option("--force", help="Undo the target's own edits, or replace a damaged target."),
    ] = False,
) -> None:
    """Make one model's state a commit of another; or make or restore a backup."""
    with open_model(source) as opened:
        entry, erased = opened.promote(target, force=force)
    if entry is None:
        say(f"{target} has this state already.")
        return
    say(f"Promoted {source} to {target}, which is now version {entry.version}.")
    _say_changes(target, entry, erased)
    say_erased(erased)


def export(
    model: Model,
    sources: Annotated[Path, Option(metavar="DIR", help="A new folder, or an earlier export.")],
) -> None:
    """Write what a model is made from as sorted text files, for `mles train --sources`."""
    with open_model(model) as opened:
        files = opened.export_sources(sources)
    say(f"Wrote {', '.join(file.name for file in files)} to {sources}.")


def train_from_sources(model: Path, sources: Path, overwrite: bool) -> None:
    from lucene_mles.categorizer import Categorizer

    with progress_shown() as progress:
        trained = Categorizer.from_sources(model, sources, overwrite=overwrite, progress=progress)
    with trained:
        summarise(trained, None)
    say_dropped(trained)


def say_dropped(model: "Categorizer") -> None:
    """After a command that replaces things: which went or were written over, and the way back."""
    if (entry := model.last_edit) is None:
        return
    lines = [
        f"{verb} {_named(kind, names, DROPPED_SHOWN)}."
        for kind, all_names in entry.changes.by_kind().items()
        for verb, names in (("Dropped", all_names.removed), ("Replaced", all_names.changed))
        if names
    ]
    if entry.changes.links_removed:
        lines.append(f"Dropped {counted(entry.changes.links_removed, 'link')}.")
    if lines:
        say("\n".join(lines))
        _say_way_back(model.path, entry)


def say_erased(versions: Sequence[str]) -> None:
    if versions:
        say(
            f"{counted(len(versions), 'earlier version')} held what was forgotten, and can no "
            f"longer be opened or rolled back to: {listed(versions)}."
        )


def described(changes: "Difference") -> Iterator[str]:
    for kind, names in changes.by_kind().items():
        for verb in names.__struct_fields__:
            if own := getattr(names, verb):
                yield f"{verb} {_named(kind, own, NAMES_SHOWN)}"
    for verb, count in (("added", changes.links_added), ("removed", changes.links_removed)):
        if count:
            yield f"{verb} {counted(count, 'link')}"


def listed(names: Sequence[str], most: int = NAMES_SHOWN) -> str:
    shown = (name.replace("\n", " ") or "(forgotten)" for name in names[:most])
    return ", ".join(shown) + f" and {len(names) - most:,} more" * (len(names) > most)


def _named(kind: str, names: Sequence[str], most: int) -> str:
    return f"{counted(len(names), _NOUNS.get(kind, kind[:-1]), kind)}: {listed(names, most)}"


def _say_changes(model: Path, entry: "Entry", erased: Sequence[str] = ()) -> None:
    for line in described(entry.changes):
        say(f"  {line}")
    if entry.parent not in erased:
        _say_way_back(model, entry)


def _say_way_back(model: Path, entry: "Entry") -> None:
    from lucene_mles.lucene.index.layout import kept_commits

    if entry.parent in kept_commits(model):
        say(f"To undo this: mles rollback {shlex.quote(str(model))} {entry.parent}")
