"""Signs that labels were misread, whatever the format. They show only in all the labels at once."""

import re
from collections import Counter
from collections.abc import Iterable

from lucene_mles.core.documents import Document
from lucene_mles.errors import InputError
from lucene_mles.readers.labels import STEP, are_uris, split_at

# Names seldom hold the first kind of sign, and often the second: "R&D", "TCP/IP", "money market".
_SEPARATORS = ("#", ";", "|", "\n", "\t")
_SIGNS = (",", "+", "/", "&", " and ", "^", "~", " ")
_WRAPPED = re.compile(r"""\[[^\]]*\]|\{.*\}|'.*'|"[^"]*"?|[^"]*[^"\d]"|[\[({]["'].*""", re.DOTALL)
_CODE = re.compile(r"[^\W\d]{2}[._:-]+[^\W\d]{2}")  # Such as "math.CO" and "hep-ph".
_SHARE = re.compile(r"-1|[01](\.0*)?|0\.\d+")

Fault = tuple[str, str]  # A label, and what is wrong with it.


def variant_key(label: str) -> str:
    """The same for ids that differ only in case, spacing or a trailing stop. URIs are exact."""
    if "://" in label:
        return label
    key = " ".join(label.casefold().split()).rstrip(".") or label
    return key.removesuffix(".0") if key[:-2].isdecimal() else key  # As pandas writes a number.


class LabelTally:
    """How often each label was read, and where first."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.origins: dict[str, str] = {}
        self.sizes: Counter[int] = Counter()  # The documents with each number of labels.

    def add(self, document: Document) -> None:
        self.sizes[len(document.labels)] += 1
        for label in document.labels:
            self.counts[label] += 1
            if label not in self.origins:
                self.origins[label] = document.where

    def check(self, known: Iterable[str] = ()) -> None:
        """Refuse what looks misread. The `known` ids of a model or vocabulary are beyond doubt."""
        known = dict.fromkeys(known)
        new = [label for label in self.counts if label not in known]
        ids = dict.fromkeys([*known, *self.counts])
        found = new and (
            _bracketed(new) or self._marks(new) or self._joined(new, ids) or _variant(new, ids)
        )
        if found:
            raise InputError(
                f"{self.origins[found[0]]}: {found[1]} If the labels are right as they are, give "
                "`Columns(accept_labels=True)`."
            )

    def _marks(self, new: list[str]) -> Fault | None:
        if not all(map(_SHARE.fullmatch, self.counts)):
            return None
        if len(self.counts) == 2 and not self.sizes[1]:
            cause = "every example has both the categories 0 and 1, so these are marks, not ids"
        elif any("." in label for label in new) and len(self.counts) > 2:
            cause = "the labels are scores between 0 and 1, not ids"
        else:
            return None
        return new[0], (
            f"{cause}. Give each category a column of 0 and 1, or write a map such as "
            '{"billing": 1, "delivery": 0}.'
        )

    def _joined(self, new: list[str], ids: dict[str, None]) -> Fault | None:
        is_unsplit = max(self.sizes) == 1  # No example has two labels, so they may hide in one.
        for sign in (*_SEPARATORS, *_SIGNS):
            if label := _joined_by(sign, new, ids, is_unsplit):
                return label, (
                    f'the label "{label[:80]}" looks like several, joined by {sign!r}. '
                    f"Split them with `Columns(label_separator={sign!r})`."
                )
        return None


def _joined_by(sign: str, new: list[str], ids: dict[str, None], is_unsplit: bool) -> str | None:
    pieces = {}
    for label in (label for label in new if sign in label):
        parts = [part.strip() for part in split_at(label, sign)]
        if "://" in label:
            if sign != "/" and parts[1:] and all(map(are_uris, parts)):
                return label
        elif parts[1:] and all(parts) and (sign in _SEPARATORS or STEP not in label):
            pieces[label] = parts
    is_rare = sign in _SEPARATORS or (sign == "," and not any(", " in id for id in pieces))
    uses = Counter(part for parts in pieces.values() for part in set(parts))
    # Names have more words than there are names, but combinations soon outnumber their parts.
    is_likely = is_unsplit and (is_rare or len(uses) <= len(pieces))
    joined = [
        label
        for label, parts in pieces.items()
        if (all(part in ids for part in parts) and (is_rare or not _are_initials(parts)))
        or (is_likely and any(part in ids or (is_rare and uses[part] > 1) for part in parts))
        or (len(set(parts)) > 1 and sign.join(reversed(parts)) in pieces)
        or (sign == " " and all(map(_CODE.search, parts)))
    ]
    is_common = is_unsplit and 2 * len(joined) >= len(pieces)
    return joined[0] if joined and (is_rare or is_common) else None


def _are_initials(parts: list[str]) -> bool:
    return all(part.isupper() and len(part) <= 4 for part in parts)


def _bracketed(new: list[str]) -> Fault | None:
    for label in new:
        is_open = any(label.count(left) != label.count(right) for left, right in ("[]", "{}", "()"))
        if is_open and re.search(r"\w\w", label):
            return label, (
                f'the label "{label[:80]}" has half a pair of brackets. Mend the list that it was '
                "cut from, or, if it was cut from a name, keep names whole with "
                "`Columns(label_separator=';')`."
            )
        if _WRAPPED.fullmatch(label):
            return label, (
                f"the label {label[:80]} has brackets or quotes round it. Remove them, or write "
                'the whole cell as a list, such as ["billing", "delivery"].'
            )
    return None


def _variant(new: list[str], ids: dict[str, None]) -> Fault | None:
    first = {variant_key(id): id for id in reversed(ids)}
    for label in new:
        if (other := first[variant_key(label)]) != label:
            return label, (
                f'the labels "{label[:80]}" and "{other[:80]}" differ only in case, spaces or a '
                "trailing stop. Make them one category with `Columns(merge_labels=True)`."
            )
    return None
