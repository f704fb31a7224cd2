"""How every numba kernel here is compiled: cached on disk, and run without the GIL."""

from typing import Any

import numba

kernel: Any = numba.njit(cache=True, nogil=True, error_model="numpy")

# For a step of an inner loop, where passing arrays would cost more than the step.
inlined_kernel: Any = numba.njit(inline="always", error_model="numpy")

# For sums that should be vectorised. Infinities keep their meaning; the order of additions may not.
fast_kernel: Any = numba.njit(
    cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "arcp", "nsz"}
)

# An unsigned index spares numba its check for negative ones.
uint64: Any = numba.uint64
int64: Any = numba.int64
