"""Results go to standard output, and progress and messages to standard error."""

import logging
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from lucene_mles.cli.advice import in_command_line_terms

# Controls, line separators, and the marks that change the direction of what follows.
_STEERING = r"\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u206f\ufff9-\ufffb"
_CONTROLS = re.compile(rf"[\x00-\x09\x0b-\x1f\ud800-\udfff{_STEERING}]")
_CONTROLS_IN_DATA = re.compile(f"[{_STEERING}]")


def visible(text: str) -> str:
    """Users' text must not steer the terminal, nor fail on one with a small character set."""
    text = _CONTROLS.sub(lambda control: ascii(control[0])[1:-1], text)
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def show(text: str = "") -> None:
    print(visible(text))


def say(message: str) -> None:
    print(visible(in_command_line_terms(message)), file=sys.stderr)


class Messages(logging.Handler):
    """Says what the library logs."""

    def emit(self, record: logging.LogRecord) -> None:
        say(self.format(record))


def show_json(records: Iterable[object]) -> None:
    """One line each."""
    import msgspec

    show_data(msgspec.json.Encoder().encode_lines(records))


def show_data(data: bytes) -> None:
    """JSON or TOML, in UTF-8. Controls occur only in strings, where an escape means the same."""
    if not data.isascii() or b"\x7f" in data:
        data = _CONTROLS_IN_DATA.sub(lambda at: f"\\u{ord(at[0]):04x}", data.decode()).encode()
    sys.stdout.flush()
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Columns of text go left and all others right. None is shown as a dash."""
    from rich.cells import cell_len

    body = list(rows)
    cells = [list(map(_cell, row)) for row in (header, *body)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    is_text = [isinstance(value, str) for value in (body[0] if body else header)]
    for row in cells:
        gaps = (" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        padded = (
            cell + gap if left else gap + cell
            for cell, gap, left in zip(row, gaps, is_text, strict=True)
        )
        print("  ".join(padded).rstrip())


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


@contextmanager
def progress_shown() -> Iterator[Callable[[str, int, int | None], None]]:
    """Bars on a terminal; elsewhere a line as each stage begins."""
    stages: dict[str, int] = {}
    if not sys.stderr.isatty():

        def announce(stage: str, done: int, total: int | None) -> None:
            if stage not in stages:
                stages[stage] = 0
                say(f"{stage}...")

        yield announce
        return
    from rich import progress
    from rich.console import Console

    columns = (
        "{task.description}",
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bars:

        def advance(stage: str, done: int, total: int | None) -> None:
            if stage not in stages:
                stages[stage] = bars.add_task(stage, total=total)
            bars.update(progress.TaskID(stages[stage]), completed=done, total=total)

        yield advance


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    if isinstance(value, int):
        return f"{value:,}"
    return "-" if value is None else visible(str(value).replace("\n", " "))
