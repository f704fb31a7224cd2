"""A seeded corpus whose categories overlap, so that no method gets it all right."""

import numpy as np

from lucene_mles import Document

CATEGORIES, WORDS = 40, 3000


def generated(count, length, seed):
    """Categories and words are Zipfian, and a third of a text's words come from its categories."""
    topics = np.random.default_rng(0).integers(50, 700, (CATEGORIES, 25))
    chance = np.random.default_rng(seed)

    def zipf(size, draws):
        weights = 1 / np.arange(2, size + 2)
        return chance.choice(size, draws, p=weights / weights.sum())

    for number in range(count):
        labels = np.unique(zipf(CATEGORIES, chance.choice([1, 1, 2, 3])))
        topical = topics[chance.choice(labels, length), zipf(25, length)]
        words = np.where(chance.random(length) < 1 / 3, topical, zipf(WORDS, length))
        yield Document(
            f"{seed}-{number}", " ".join(f"w{word}" for word in words), [f"c{at}" for at in labels]
        )
