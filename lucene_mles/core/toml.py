"""TOML, within limits: the parser's memory grows with the square of a dotted key's length."""

import re
import tomllib
from typing import Any

from lucene_mles.core import limits
from lucene_mles.errors import InputError

# An unclosed string matches too, so that no text is scanned twice.
_STRING_OR_COMMENT = re.compile(
    r'"""(?:[^"\\]++|\\[\s\S]|"(?!""))*+"{0,5}'
    r"|'''(?:[^']++|'(?!''))*+'{0,5}"
    r'|"(?:[^"\\\n]++|\\.)*+"?'
    r"|'[^'\n]*+'?|#.*"
)
_DOTTED_KEY = re.compile(r"\.(?:[\w \t-]++\.)++")


def parse_toml(text: str, origin: str) -> dict[str, Any]:
    """A mistake of syntax is left as tomllib's `ValueError`, for the caller to explain."""
    outline = _STRING_OR_COMMENT.sub(lambda found: "x" + "\n" * found[0].count("\n"), text)
    most = limits.KEY_PARTS.value
    for key in _DOTTED_KEY.finditer(outline):
        if (parts := key[0].count(".") + 1) > most:
            line = outline.count("\n", 0, key.start()) + 1
            limits.KEY_PARTS.check(parts, f"{origin}, line {line}")
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise InputError(f"{origin}: brackets are nested too deep.") from None
