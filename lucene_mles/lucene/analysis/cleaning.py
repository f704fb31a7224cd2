"""Character filters that make text legible, and the quick test of whether a text needs them.

They see whole texts, before these are split into words. The patterns are in the syntax that Java
and Python share, wherever the test uses them too.
"""

import re
import string
import unicodedata

import numpy as np

from lucene_mles.core.compiled import kernel, uint64
from lucene_mles.lucene.analysis.chain import Step, step

_ELEMENTS = (
    "abbr|address|article|aside|audio|big|blockquote|body|br|button|caption|center|cite|code|"
    "colgroup|dd|del|details|dfn|div|dl|dt|em|fieldset|figcaption|figure|font|footer|form|h[1-6]|"
    "head|header|hr|html|iframe|img|input|ins|kbd|label|legend|li|main|mark|nav|noscript|o:p|ol|"
    "option|picture|pre|samp|section|select|small|span|strike|strong|sub|summary|sup|svg|table|"
    "tbody|td|template|textarea|tfoot|th|thead|time|title|tr|tt|ul|var|video|wbr"
)
# In capitals, other names are more often share symbols.
_OLD_ELEMENTS = (
    "B|BLOCKQUOTE|BODY|BR|CENTER|DIV|EM|H[1-6]|HEAD|HR|HTML|I|LI|OL|P|PRE|SPAN|STRONG|TABLE|TD|"
    "TH|TITLE|TR|U|UL"
)
_NAME = r"[a-zA-Z][\w:-]{0,40}+"
_TAG = "|".join(  # What follows the < of markup, and not of <IBM>, a < b or vector<int>.
    [
        rf"/{_NAME}\s*+>",
        rf"{_NAME}(?:\s*+/>|(?:\s++{_NAME}){{1,8}}+\s*+=)",
        rf"(?:{_ELEMENTS})(?:\s++[a-z-]++){{0,8}}+\s*+>",
        rf"(?:[abipqsu]|{_OLD_ELEMENTS})>",
        # Unless it is closed, it is being spoken of, and would swallow the rest of the text.
        r"(?i:(script|style)(?: async| defer)?>(?:[^<]++|<(?!/?\1[ >]))*+</\1)",
        r"!--|!\[CDATA\[|(?i:!doctype|\?xml)",
    ]
)

# Soft hyphens, zero widths, marks of direction, and emoji's variation selectors and skin tones.
_INVISIBLE = (
    "\u00ad\u200b\u200c\u200d\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\u2066\u2067\u2068"
    "\u2069\ufe0e\ufe0f\ufeff\U0001f3fb\U0001f3fc\U0001f3fd\U0001f3fe\U0001f3ff"
)
_LINE_END = r"[ \t]*+\r?\n[ \t]*+"
_HIDING = (
    rf"[-\u2010{_INVISIBLE}](?:(?<=\p{{L}}{{2}}[-\u2010\u00ad]){_LINE_END}(?=\p{{Ll}})"
    # Two of them part words, in Persian and in the scripts of South-East Asia.
    r"|(?<![-\u2010])(?<![\u0600-\u06ff]\u200c)(?<![\u0e00-\u109f\u1780-\u17ff]\u200b))"
)
_WIDE = [chr(ord(each) + 0xFEE0) for each in string.ascii_letters + string.digits + "<+#&"]
_PLAIN = {each: unicodedata.normalize("NFKC", each) for each in [*_WIDE, *"ﬀﬁﬂﬃﬄﬅﬆĳĲ"]}

# The tokenizer drops signs, so one that is part of a name becomes a letter that looks like it.
PLUS, SHARP, AND, DOT = "\u1429", "\u2d4c", "\ua778", "\ua4f8"
_ALONE = r"(?<![\p{L}\p{N}])"
_SIGNS = {
    r"\+(?<=[A-Za-z]\+)\+(?![+\p{L}])\d*+": PLUS * 2,  # C++, and C++17.
    rf"\+(?<={_ALONE}[A-Z]\+)(?![+\p{{L}}\p{{N}}])": PLUS,  # A+
    rf"#(?<={_ALONE}[A-Za-z]#)(?!\p{{L}})\d{{0,2}}+(?!\d)": SHARP,  # C#
    rf"&(?<={_ALONE}[A-Za-z]{{1,2}}&)(?=[A-Za-z]{{1,2}}(?!\p{{L}}))": AND,  # AT&T
    r"\.(?<![\p{L}\p{N}.]\.)(?=(?i:net)(?!\p{L}))": DOT,  # .NET
}


def _replacing(pattern: str, replacement: str) -> Step:
    return step("patternReplace", pattern=pattern, replacement=replacement)


FILTERS = (
    _replacing(f"<(?!{_TAG})", "\uff1c"),  # Out of the stripper's sight, until the mapping.
    Step("htmlStrip"),
    _replacing(_HIDING, ""),
    step("mapping", mapping=[f'"{each}" => "{plain}"' for each, plain in _PLAIN.items()]),
    *(_replacing(pattern, letters) for pattern, letters in _SIGNS.items()),
)

# One character of a cleaned text, as it was written.
WRITTEN = re.compile(r"(?s)(?:&#?\w{1,32};|.)[\u0300-\u036f\ufe0e\ufe0f\U0001f3fb-\U0001f3ff]*")

_ODD = [each.encode() for each in (*_INVISIBLE, *_PLAIN)]
_LETTERS, _BLANKS = string.ascii_letters.encode(), b" \t\r\n"
# Wherever a filter may act, in UTF-8: the first byte, the bytes that may follow it, and the rest.
_TRIGGERS = [
    (b"<", _LETTERS + b"/!?", f"(?:{_TAG})".encode()),
    (b"&", _LETTERS + b"#", rb"(?:#|\w{1,32}+;|\w{2,32}+(?!\S)|(?<=[A-Za-z]&)[A-Za-z]{1,2}+(?![A-Za-z]))"),
    (b"-", _BLANKS, rf"(?<=[A-Za-z\x80-\xff]-){_LINE_END}[a-z\x80-\xff]".encode()),
    (b"+", range(256), rb"(?:(?<=[A-Za-z]\+)\+|(?<=(?<![A-Za-z])[A-Z]\+))"),
    (b"#", range(256), rb"(?<=(?<![A-Za-z])[A-Za-z]#)"),
    (b".", b"Nn", rb"(?<![A-Za-z]\.)(?i:net)"),
    (b"\xe2", b"\x80", rb"\x80\x90" + _LINE_END.encode()),
    *((each[:1], each[1:2], re.escape(each[1:])) for each in _ODD),
]  # fmt: skip
_PAIRS = np.zeros((256, 256), np.bool_)
for _first, _seconds, _ in _TRIGGERS:
    _PAIRS[_first[0], list(_seconds)] = True
_CONFIRMATIONS = {
    first[0]: re.compile(b"|".join(rest for byte, _, rest in _TRIGGERS if byte == first)).match
    for first in dict.fromkeys(first for first, _, _ in _TRIGGERS)
}


def unclean(data: bytes, lengths: np.ndarray) -> list[int]:
    """Which texts the filters may change. They lie in `data`, with one space after each."""
    found: list[int] = []
    at = 0
    while len(suspects := _suspects(data, lengths, _PAIRS, at)):
        for text, at, end in suspects.tolist():
            if (not found or found[-1] != text) and _CONFIRMATIONS[data[at]](data, at + 1, end):
                found.append(text)
        if len(suspects) < _MOST_SUSPECTS:
            break
        at = end if found and found[-1] == text else at + 1
    return found


_MOST_SUSPECTS = 256  # At a time, so that the rest of a page of tags is never listed.


@kernel
def _suspects(data: bytes, lengths: np.ndarray, pairs: np.ndarray, since: int) -> np.ndarray:
    """Rows of text, place and end of the text, for each pair of bytes that is in `pairs`."""
    rows, count, start = np.empty((_MOST_SUSPECTS, 3), np.int64), 0, 0
    for text in range(len(lengths)):
        end = start + lengths[text]
        for at in range(max(start, since), end):
            if pairs[uint64(data[uint64(at)]), uint64(data[uint64(at + 1)])]:
                rows[count, 0], rows[count, 1], rows[count, 2] = text, at, end
                count += 1
                if count == _MOST_SUSPECTS:
                    return rows
        start = end + 1
    return rows[:count]
