"""`mles category ...`."""

from typing import Annotated

from typer import Argument, Option, Typer

from lucene_mles.cli.parameters import Json, Method, Model, open_model
from lucene_mles.cli.terminal import say, show_json, show_table

app = Typer(help="List, add, rename, move, merge and remove categories.", no_args_is_help=True)


@app.command("list")
def list_categories(model: Model, method: Method = None, json: Json = False) -> None:
    """List the categories, with cross-validated precision and recall."""
    with open_model(model) as opened:
        categories = opened.categories(method=method)
    if json:
        show_json(categories)
        return
    show_table(
        ["id", "examples", "precision", "recall", "name"],
        (
            [
                each.id,
                each.examples,
                each.precision,
                each.recall,
                each.label * (each.label != each.id) + " (retired)" * each.retired,
            ]
            for each in categories
        ),
    )


@app.command()
def add(
    model: Model,
    id: Annotated[str, Argument(metavar="ID")],
    name: Annotated[
        str | None,
        Option(
            "--name", "--label", metavar="TEXT", help="Shown in results, and looked for in texts."
        ),
    ] = None,
) -> None:
    """Add a category. With a name, it can be assigned before it has examples."""
    with open_model(model) as opened:
        opened.add_category(id, name)
    say(f"Added {id}.")


@app.command()
def rename(
    model: Model,
    old: Annotated[str, Argument(metavar="OLD")],
    new: Annotated[str, Argument(metavar="NEW")],
) -> None:
    """Change a category's id."""
    with open_model(model) as opened:
        opened.rename_category(old, new)
    say(f"Renamed {old} to {new}.")


@app.command("name")
def name_category(
    model: Model,
    id: Annotated[str, Argument(metavar="ID")],
    name: Annotated[str, Argument(metavar="NAME")],
) -> None:
    """Change the name that a category is shown by, and that is looked for in texts."""
    with open_model(model) as opened:
        opened.name_category(id, name)
    say(f'Named {id} "{name}".')


@app.command()
def move(
    model: Model,
    id: Annotated[str, Argument(metavar="ID")],
    broader: Annotated[list[str] | None, Argument(metavar="[BROADER...]")] = None,
) -> None:
    """Put a category under these broader ones alone; with none, at the top."""
    with open_model(model) as opened:
        opened.move_category(id, broader or ())
    say(f"Moved {id} {'under ' + ', '.join(broader) if broader else 'to the top'}.")


@app.command()
def merge(
    model: Model,
    sources: Annotated[list[str], Argument(metavar="SOURCE...")],
    target: Annotated[str, Argument(metavar="TARGET")],
) -> None:
    """Move the examples and rules of each SOURCE to TARGET, and remove it."""
    with open_model(model) as opened, opened.transaction():
        for source in sources:
            opened.merge_categories(source, target)
    say(f"Merged {', '.join(sources)} into {target}.")


@app.command()
def remove(model: Model, ids: Annotated[list[str], Argument(metavar="ID...")]) -> None:
    """Remove categories. Their examples stay, without these labels."""
    with open_model(model) as opened, opened.transaction():
        for id in ids:
            opened.remove_category(id)
    say(f"Removed {', '.join(ids)}.")
