"""How every numba kernel here is compiled: cached on disk, and run without the GIL."""

import numba

kernel = numba.njit(cache=True, nogil=True, error_model="numpy")

# For sums that should be vectorised. Infinities keep their meaning; the order of additions may not.
fast_kernel = numba.njit(
    cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "arcp", "nsz"}
)
