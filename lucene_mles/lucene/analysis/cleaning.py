"""Character filters that make text legible, in stages that each have a quick test of their need.

The filters cost more than the rest of an answer, and most texts need none of them. A pattern that a
test uses too is in the syntax that Java and Python share.
"""

import re
import string
import unicodedata
from collections.abc import Callable

import numpy as np

from lucene_mles.core.compiled import int64, kernel, uint64
from lucene_mles.core.intrinsics import matches, trailing_zeros
from lucene_mles.lucene.analysis.chain import Step, step

_ELEMENTS = (
    "abbr|address|article|aside|audio|big|blockquote|body|br|button|caption|center|cite|code|"
    "colgroup|dd|del|details|dfn|div|dl|dt|em|fieldset|figcaption|figure|font|footer|form|h[1-6]|"
    "head|header|hr|html|iframe|img|input|ins|kbd|label|legend|li|main|mark|nav|noscript|o:p|ol|"
    "option|picture|pre|samp|section|select|small|span|strike|strong|sub|summary|sup|svg|table|"
    "tbody|td|template|textarea|tfoot|th|thead|time|title|tr|tt|ul|var|video|wbr"
)
# In capitals, other names may be share symbols.
_OLD_ELEMENTS = "BLOCKQUOTE|BODY|BR|CENTER|DIV|H[1-6]|HEAD|HR|HTML|LI|OL|P|TABLE|TD|TH|TR|UL"
_NAME = r"[a-zA-Z][\w:-]{0,40}+"
_TAG = "|".join(  # What follows the < of markup, and not of <IBM>, a < b or vector<int>.
    [
        rf"/{_NAME}\s*+>",
        rf"{_NAME}(?:\s*+/>|(?:\s++{_NAME}){{1,8}}+\s*+=)",
        rf"(?:{_ELEMENTS})(?:\s++[a-z-]++){{0,8}}+\s*+>",
        rf"(?:[abipqsu]|{_OLD_ELEMENTS})>",
        rf"({_NAME})>[^<]*+</\1>",
        # Unless it is closed, it is being spoken of, and would swallow the rest of the text.
        r"(?i:(script|style)(?: async| defer)?>(?:[^<]++|<(?!/?\2[ >]))*+</\2)",
        r"!--|!\[CDATA\[|(?i:!doctype|\?xml)",
    ]
)

BREAK = "\u2027"  # Stands for a hyphen and the end of its line. The tokenizer keeps it in a word.
_LINE_END = r"[ \t]*+\r?\n[ \t]*+"

_SKIN_TONES = "".join(map(chr, range(0x1F3FB, 0x1F400)))
# Soft hyphens, joiners, marks of direction, and emoji's variation selectors.
_INVISIBLE = (
    "\u00ad\u200d\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\u2066\u2067\u2068\u2069"
    "\ufe0e\ufe0f\ufeff"
)
# These two do part words, in the scripts of South-East Asia and in Persian.
_ZERO_WIDTH = r"[\u200b\u200c](?<![\u0e00-\u109f\u1780-\u17ff]\u200b)(?<![\u0600-\u06ff]\u200c)"
_WIDE = [chr(ord(each) + 0xFEE0) for each in string.ascii_letters + string.digits + "<+#&"]
_PLAIN = {each: unicodedata.normalize("NFKC", each) for each in [*_WIDE, *"ﬀﬁﬂﬃﬄﬅﬆĳĲ"]}
_PLAIN |= dict.fromkeys([*_INVISIBLE, *_SKIN_TONES, f"\u00ad{BREAK}"], "")


# The tokenizer drops signs, so one that is part of a name becomes a letter that looks like it.
_PLUS, _SHARP, _AND, _DOT = "\u1429", "\u2d4c", "\ua778", "\ua4f8"
_ALONE = r"(?<![\p{L}\p{N}])"
_SIGNS = {
    r"\+(?<=[A-Za-z]\+)\+(?![+\p{L}])\d*+": _PLUS * 2,  # C++, and C++17.
    rf"\+(?<={_ALONE}[A-Z]\+)(?![+\p{{L}}\p{{N}}])": _PLUS,  # A+
    rf"#(?<={_ALONE}[A-Za-z]#)(?!\p{{L}})\d{{0,2}}+(?!\d)": _SHARP,  # C#
    rf"&(?<={_ALONE}[A-Za-z]{{1,2}}&)(?=[A-Za-z]{{1,2}}(?!\p{{L}}))": _AND,  # AT&T
    r"\.(?<![\p{L}\p{N}.]\.)(?=(?i:net)(?!\p{L}))": _DOT,  # .NET
}


class Stage:
    """The filters change no text in which no trigger is found.

    With a `reach`, they change only what a trigger matches, and look that far before it.
    """

    def __init__(self, filters: tuple[Step, ...], triggers: list[str], reach: int = 0) -> None:
        self.filters, self._reach = filters, reach
        self.trigger = re.compile("|".join(triggers), re.ASCII)
        self._each = [re.compile(trigger, re.ASCII) for trigger in triggers]
        self._each_for_ascii = [each for each in self._each if each.pattern.isascii()]

    def applies_to(self, text: str) -> bool:
        if len(text) < 60:
            return bool(self.trigger.search(text))
        return any(pattern.search(text) for pattern in self._patterns(text))

    def apply(self, filtered: Callable[[str], str], text: str) -> str:
        """`filtered` runs the filters. A call costs as much as a few hundred characters."""
        if not self._reach or len(self.places(text)) > len(text) // 500:
            return filtered(text)

        def replacement(found: re.Match[str]) -> str:
            start = max(found.start() - self._reach, 0)
            return filtered(found.string[start : found.end()])[found.start() - start :]

        for pattern in self._patterns(text):
            text = pattern.sub(replacement, text)
        return text

    def places(self, text: str) -> list[int]:
        return sorted(
            at.start() for pattern in self._patterns(text) for at in pattern.finditer(text)
        )

    def _patterns(self, text: str) -> list[re.Pattern[str]]:
        """A pattern that begins with one character is searched for ten times as fast."""
        return self._each_for_ascii if text.isascii() else self._each


def _replacing(pattern: str, replacement: str) -> Step:
    return step("patternReplace", pattern=pattern, replacement=replacement)


MARKUP = Stage(
    # A < that opens no tag is out of the stripper's sight, until the mapping puts it back.
    (_replacing(f"<(?!{_TAG})", "\uff1c"), Step("htmlStrip")),
    [f"<(?:{_TAG})", r"&(?:#|\w{1,32}+(?:;|\Z))"],
)
HYPHENS = Stage(
    (
        _replacing(
            rf"(?:[-\u2010]|(\u00ad))(?<=\p{{L}}{{2}}.){_LINE_END}(?=\p{{Ll}})", f"$1{BREAK}"
        ),
    ),
    [f"{hyphen}{_LINE_END}[^\\0-`]" for hyphen in (r"-(?<=[^\0-@]-)", "\u2010", "\u00ad")],
    reach=2,
)
# The hyphen may be the typesetter's, in infla-tion, or the writer's, in oil-producing. So the parts
# are terms as well as the whole.
BREAK_FILTERS = (
    step("patternCaptureGroup", pattern=f"(?:^(?=.*{BREAK})|{BREAK})([^{BREAK}]{{3,}})"),
    _replacing(BREAK, ""),
)
# Unlike those above, this stage looks no further than the word, and makes no whitespace.
SPELLING = Stage(
    (
        _replacing(_ZERO_WIDTH, ""),
        step("mapping", mapping=[f'"{each}" => "{plain}"' for each, plain in _PLAIN.items()]),
        *(_replacing(pattern, letters) for pattern, letters in _SIGNS.items()),
    ),
    [
        *(r"\+", "#", "&", r"\.(?<![A-Za-z]\.)(?i:net)", f"[{_SKIN_TONES}]"),
        # Without the skin tones, this set is a table, which is far quicker.
        f"[\u200b\u200c{''.join(key[0] for key in _PLAIN if key not in _SKIN_TONES)}]",
    ],
)
STAGES = MARKUP, HYPHENS, SPELLING
FILTERS = tuple(each for stage in STAGES for each in stage.filters)

# One character of a cleaned text, as it was written.
WRITTEN = re.compile(r"(?s)(?:&#?\w{1,32};|.)[\u0300-\u036f\ufe0e\ufe0f\U0001f3fb-\U0001f3ff]*")

# The triggers of the first two stages for UTF-8, and the pairs of bytes that they can begin with.
_TRIGGER = re.compile(f"{MARKUP.trigger.pattern}|{HYPHENS.trigger.pattern}".encode())
_PAIRS = np.zeros((256, 256), np.bool_)
_PAIRS[np.ix_(list(b"<&"), list(f"{string.ascii_letters}{string.digits}/!?#".encode()))] = True
_PAIRS[ord("-"), list(b" \t\r\n")] = _PAIRS[0xC2, 0xAD] = _PAIRS[0xE2, 0x80] = True
_FIRSTS = tuple(np.flatnonzero(_PAIRS.any(axis=1)).tolist())


def needed_whole(data: bytes, lengths: np.ndarray) -> list[int]:
    """The texts that trigger `MARKUP` or `HYPHENS`. In `data`, each has one space after it,
    and the last the padding of `word_kernels`."""
    found: list[int] = []
    at, array = 0, np.frombuffer(data, np.uint8)
    while len(suspects := _suspects(array, lengths, _PAIRS, at)):
        for text, at, end in suspects.tolist():
            if (not found or found[-1] != text) and _TRIGGER.match(data, at, end):
                found.append(text)
        if len(suspects) < _MOST_SUSPECTS:
            break
        at = end if found and found[-1] == text else at + 1
    return found


_MOST_SUSPECTS = 256  # At a time, so that the rest of a page of tags is never listed.


@kernel
def _suspects(data: np.ndarray, lengths: np.ndarray, pairs: np.ndarray, since: int) -> np.ndarray:
    """Rows of text, place and end of the text, for each pair of bytes that is in `pairs`."""
    rows, count, start = np.empty((_MOST_SUSPECTS, 3), np.int64), 0, 0
    for text in range(len(lengths)):
        end = start + lengths[text]
        for block in range(max(start, since), end, 64):
            firsts = matches(data, block, _FIRSTS)
            while firsts:
                at = block + int64(trailing_zeros(firsts))
                firsts &= firsts - uint64(1)
                if at < end and pairs[data[at], data[at + 1]]:
                    rows[count, 0], rows[count, 1], rows[count, 2] = text, at, end
                    count += 1
                    if count == _MOST_SUSPECTS:
                        return rows
        start = end + 1
    return rows[:count]
