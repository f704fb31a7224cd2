"""Labelled documents in any quantity, whose vocabulary never stops growing."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from lucene_mles import Document

COMMON_WORDS = 50_000
WORDS_PER_CATEGORY = 20
TOPICAL_SHARE = 0.3
NEW_SHARE = 0.02  # Of words that no earlier document has, as names and numbers are in real text.
BLOCK = 1000


def documents(
    count: int, categories: int = 100, words_per_document: int = 100, seed: int = 0
) -> Iterator[Document]:
    """Each has one to three labels, and Zipf's law holds for categories and for common words.

    A category has the same words under every seed, so one seed can train and another test.
    A smaller count gives the first documents of a larger one.
    """
    random, shape = np.random.default_rng(seed), (BLOCK, words_per_document)
    vocabulary = _vocabulary(COMMON_WORDS + categories * WORDS_PER_CATEGORY)
    for start in range(0, count, BLOCK):
        labels, sizes = _zipf(random, categories, (BLOCK, 3)), random.integers(1, 4, (BLOCK, 1))
        topics = np.take_along_axis(labels, random.integers(0, sizes, shape), axis=1)
        topical = topics * WORDS_PER_CATEGORY + _zipf(random, WORDS_PER_CATEGORY, shape)
        kinds = random.random(shape)
        common = _zipf(random, COMMON_WORDS, shape)
        words = vocabulary[np.where(kinds < TOPICAL_SHARE, COMMON_WORDS + topical, common)]
        new = np.flatnonzero(kinds > 1 - NEW_SHARE)
        words.flat[new] = [f"n{seed}x{start:x}x{place:x}" for place in new.tolist()]
        rows = zip(words.tolist(), labels.tolist(), sizes.ravel().tolist(), strict=True)
        for number, (row, chosen, size) in zip(range(start, count), rows, strict=False):
            yield Document(f"{seed}-{number}", " ".join(row), [f"c{n}" for n in chosen[:size]])


def with_new_words(texts: list[str], count: int) -> Iterator[str]:
    """The texts over and over, each time with one word in twenty-five never seen before."""
    for number in range(count):
        words = texts[number % len(texts)].split(" ")
        words[24::25] = [f"n{number:x}x{place}" for place in range(len(words) // 25)]
        yield " ".join(words)


def _zipf(random: np.random.Generator, size: int, shape: tuple[int, int]) -> np.ndarray:
    """Ranks from 0 to `size - 1`, each about as likely as one over its rank plus one."""
    return np.minimum(((size + 1) ** random.random(shape)).astype(np.int64) - 1, size - 1)


@cache
def _vocabulary(size: int) -> np.ndarray:
    return np.array([f"w{number:x}" for number in range(size)], object)
