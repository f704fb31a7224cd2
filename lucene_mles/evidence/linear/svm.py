"""One category's linear SVM (squared hinge), by dual coordinate descent (Hsieh et al., 2008).

It reads a subset of shared example vectors in place and scales their terms as it goes. liblinear
would need a scaled copy of the examples for every category, which takes longer than solving.
"""

import numpy as np

from lucene_mles.core.compiled import fast_kernel, uint64

# The bias is fixed at the negative margin. A text with none of a category's terms is then a plain
# negative, so a category can be trained against its near examples alone.
BIAS = -1.0
COST = 1.2
TOLERANCE = 0.1
MOST_EPOCHS = 30


@fast_kernel
def solve(
    indptr: np.ndarray,
    terms: np.ndarray,
    values: np.ndarray,
    examples: np.ndarray,
    positives: int,
    squared_scales: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Add the solution to `weights`, which start at zero.

    The first `positives` of `examples` are in the category. The weights apply to unscaled vectors.
    """
    size = len(examples)
    alphas = np.zeros(size, np.float32)
    diagonal = np.zeros(size, np.float32)
    order = np.arange(size)
    ridge, active, random = 0.5 / COST, size, uint64(88172645463325252)
    for epoch in range(MOST_EPOCHS):
        is_full_pass, worst, place = active == size, 0.0, 0
        while place < active:
            if epoch or place >= positives:  # Positives first: they decide which negatives matter.
                random = random * uint64(6364136223846793005) + uint64(1442695040888963407)
                other = place + np.int64((random >> uint64(33)) % uint64(active - place))
                order[place], order[other] = order[other], order[place]
            at = order[place]
            start, stop = uint64(indptr[examples[at]]), uint64(indptr[examples[at] + 1])
            sign = 1.0 if at < positives else -1.0
            margin = np.float32(0)
            for entry in range(start, stop):
                margin += weights[uint64(terms[entry])] * values[entry]
            gradient = sign * (margin + BIAS) - 1 + ridge * alphas[at]
            if alphas[at] == 0 and gradient >= 0:
                if epoch and gradient > TOLERANCE:  # Set aside until the next full pass.
                    active -= 1
                    order[place], order[active] = order[active], at
                else:
                    place += 1
                continue
            place += 1
            worst = max(worst, abs(gradient))
            if diagonal[at] == 0:
                length = np.float32(0)
                for entry in range(start, stop):
                    length += squared_scales[uint64(terms[entry])] * values[entry] * values[entry]
                diagonal[at] = length + ridge
            change = max(-gradient / diagonal[at], -alphas[at])
            alphas[at] += change
            step = np.float32(sign * change)
            for entry in range(start, stop):
                term = uint64(terms[entry])
                weights[term] += step * squared_scales[term] * values[entry]
        if worst < TOLERANCE:
            if is_full_pass:
                break
            active = size
