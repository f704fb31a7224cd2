"""Binary variables as rows of bits, one bit per document, so that counting is a popcount."""

import numpy as np

from lucene_mles.core.compiled import kernel


def pack_variables(
    variables: np.ndarray, documents: np.ndarray, shape: tuple[int, int]
) -> np.ndarray:
    """Variables x documents, in uint64 words, with the given pairs set."""
    bits = np.zeros((shape[0], -(-shape[1] // 64)), np.uint64)
    masks = np.uint64(1) << (documents % 64).astype(np.uint64)
    np.bitwise_or.at(bits, (variables, documents // 64), masks)
    return bits


def split_documents(bits: np.ndarray, variables: np.ndarray, documents: int) -> np.ndarray:
    """The documents in each joint state of `variables`; variable k is bit k of the state."""
    cells = np.full((1, bits.shape[1]), 2**64 - 1, np.uint64)
    cells[:, -1:] >>= np.uint64(-documents % 64)
    for variable in variables:
        cells = np.concatenate([cells & ~bits[variable], cells & bits[variable]])
    return cells


def count(bits: np.ndarray) -> np.ndarray:
    """The number of documents in each row."""
    return np.bitwise_count(bits).sum(axis=-1, dtype=np.int64)


@kernel
def overlaps(bits: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Variables x cells: the number of documents in both."""
    counts = np.empty((len(bits), len(cells)), np.int64)
    for variable in range(len(bits)):
        for cell in range(len(cells)):
            total = np.int64(0)
            for word in range(bits.shape[1]):
                total += _popcount(bits[variable, word] & cells[cell, word])
            counts[variable, cell] = total
    return counts


@kernel
def _popcount(word: np.uint64) -> np.int64:
    """LLVM recognises this loop, and emits the processor's instruction for it."""
    ones = np.int64(0)
    while word:
        word &= word - np.uint64(1)
        ones += 1
    return ones
