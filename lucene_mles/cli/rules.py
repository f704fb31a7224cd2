"""`mles rules ...`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

from lucene_mles.cli.parameters import Model, open_model
from lucene_mles.cli.terminal import counted, say

if TYPE_CHECKING:
    from lucene_mles.categorizer import Categorizer
    from lucene_mles.rules.rule_set import RuleSet

app = Typer(help="Set, check, show, test and suggest rules.", no_args_is_help=True)

RulesFile = Annotated[
    str, Argument(metavar="FILE", help="TOML, a spreadsheet, or a shipped set's name.")
]
Output = Annotated[Path | None, Option(metavar="FILE", help="Write TOML, CSV, TSV or xlsx there.")]


@app.command("set")
def set_rules(model: Model, file: RulesFile) -> None:
    """Replace the model's rules with a file's."""
    with open_model(model) as opened:
        rules = checked_rules(opened, file)
        dropped = opened.rules.rules.keys() - rules.rules.keys()
        opened.set_rules(rules)
    say(
        f"Set {counted(len(rules.rules), 'rule')}"
        + f", and dropped {len(dropped):,} that the file lacks" * bool(dropped)
        + "."
    )


@app.command()
def check(model: Model, file: RulesFile) -> None:
    """Find unknown categories, terms that cannot match, and contradictions."""
    with open_model(model) as opened:
        rules = checked_rules(opened, file)
    say(f"{file}: {counted(len(rules.rules), 'rule')}, no errors.")


@app.command()
def show(model: Model, output: Output = None) -> None:
    """Print the model's rules, or export them."""
    with open_model(model) as opened:
        rules = opened.rules
    if not rules.rules:
        say("The model has no rules.")
    put_rules(rules, output)


def checked_rules(model: "Categorizer", file: str) -> "RuleSet":
    """Print every problem, and exit if one is an error."""
    from lucene_mles.rules.files import read_rules

    rules = read_rules(file)
    problems = model.check_rules(rules, origin=file)
    for problem in problems:
        say(f"{'Error' if problem.is_error else 'Warning'}: {problem.message}")
    if any(problem.is_error for problem in problems):
        raise Exit(1)
    return rules


def put_rules(
    rules: "RuleSet", output: Path | None, comments: dict[str, str] | None = None, header: str = ""
) -> None:
    from lucene_mles.rules.files import format_rules, write_rules

    if output:
        write_rules(output, rules, comments or {}, header)
    else:
        sys.stdout.buffer.write(format_rules(rules, comments or {}, header).encode())
