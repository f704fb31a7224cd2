"""The library's advice names Python's calls and arguments. This respells it for the shell."""

import re

_COMMANDS = {
    "Categorizer.train": "train",
    "learn": "learn",
    "refit": "refit",
    "log": "log",
    "export_sources": "export",
    "rollback": "rollback",
    "promote": "promote",
    "tag_index": "tag",
    "opensearch.tag_index": "opensearch tag",
}
_COLUMNS = {
    "text": "text-column",
    "title": "title-column",
    "id": "id-column",
    "labels": "label-column",
}
_ARGUMENT = r"""(\w+)=(\.\.\.|True|'[^'`]*'|"[^"`]*")"""
_ADVICE = re.compile(rf"`(?:{_ARGUMENT}|([\w.]+)\((?:{_ARGUMENT})?\))`")


def in_command_line_terms(message: str) -> str:
    """`a_b=...` becomes --a-b, `Columns(id=...)` --id-column, and `refit()` `mles refit`."""
    return _ADVICE.sub(_respelt, message)


def _respelt(advice: re.Match[str]) -> str:
    call, name, value = advice[3], advice[1] or advice[4], advice[2] or advice[5]
    if call in _COMMANDS:
        return f"`mles {_COMMANDS[call]}{' ' + _option(name, value) if name else ''}`"
    if name and call in (None, "Columns"):
        return _option(_COLUMNS.get(name, name) if call else name, value)
    return advice[0]


def _option(name: str, value: str) -> str:
    value = re.sub(r"""^['"]([\w.-]+)['"]$""", r"\1", value)
    return f"--{name.replace('_', '-')}" + f" {value}" * (value not in ("...", "True"))
