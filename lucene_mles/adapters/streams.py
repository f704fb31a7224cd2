"""Where tagged lines and runs go: standard output, or a file that may be gzipped."""

import gzip
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from lucene_mles.core.outputs import Location, require_output, written


@contextmanager
def output_stream(
    output: Location,
    what: str,
    inputs: Iterable[Location | None],
    is_earlier: Callable[[Path], bool],
) -> Iterator[Any]:
    """For bytes. The arguments are those of `require_output`, and "-" is standard output."""
    if os.fspath(output) == "-":
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    require_output(output, what, inputs=inputs, is_earlier=is_earlier)
    is_gzip = Path(output).suffix.lower() == ".gz"
    with (
        written(output, what) as file,
        gzip.GzipFile("", "wb", 1, file, 0) if is_gzip else nullcontext(file) as stream,
    ):
        yield stream
