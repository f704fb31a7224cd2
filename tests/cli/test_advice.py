import ast
import re
from pathlib import Path

import pytest

import lucene_mles
from lucene_mles.cli.advice import in_command_line_terms

PACKAGE = Path(lucene_mles.__file__).parent
SHELL_WORDS = re.compile(r"(?<![\w-])(--[a-z]|mles [a-z])")


@pytest.mark.parametrize(
    ("advice", "respelt"),
    [
        ("Give `overwrite=True`.", "Give --overwrite."),
        ("`link_model=...` or `format='annif-tsv'`", "--link-model or --format annif-tsv"),
        ("`Columns(labels=...)`, `Columns(text=...)`", "--label-column, --text-column"),
        ("`Columns(label_separator='#')`", "--label-separator '#'"),
        ("Run `refit()`.", "Run `mles refit`."),
        ("`Categorizer.train(overwrite=True)`", "`mles train --overwrite`"),
        ("`spawn`, `close()` and a=True stay", "`spawn`, `close()` and a=True stay"),
    ],
)
def test_advice_is_respelt_for_the_shell(advice, respelt):
    assert in_command_line_terms(advice) == respelt


def strings_in(path):
    """Without docstrings, which no user is shown."""
    nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    constants = (node for node in nodes if isinstance(node, ast.Constant))
    return [str(node.value) for node in constants if node not in docstrings]


def test_the_library_names_no_flag_and_no_command():
    found = [
        (path.name, text)
        for path in PACKAGE.rglob("*.py")
        if path.relative_to(PACKAGE).parts[0] not in ("cli", "service")
        for text in strings_in(path)
        if SHELL_WORDS.search(text) and not re.fullmatch(r"--[a-z-]+=\S+", text)  # Java's own.
    ]
    assert found == []
