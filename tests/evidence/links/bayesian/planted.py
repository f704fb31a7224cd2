"""Made-up documents whose dependencies are known."""

import numpy as np
from scipy.sparse import csr_array

from lucene_mles.core.ragged import Rows


def rows(states):
    return Rows.from_csr(csr_array(np.asarray(states, np.float32)))


def tangled(categories, documents=1500, seed=0):
    """(labels, linked) as booleans, with each variable depending on up to three earlier ones."""
    random = np.random.default_rng(seed)
    states = np.zeros((documents, 2 * categories), bool)
    order = random.permutation(2 * categories)
    for done, variable in enumerate(order):
        parents = random.permutation(order[:done])[:3]
        table = random.beta(0.7, 1.5, 8).clip(0.03, 0.97)
        chances = table[states[:, parents] @ (1 << np.arange(len(parents)))]
        states[:, variable] = random.random(documents) < chances
    return states[:, :categories], states[:, categories:]
