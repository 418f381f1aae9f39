from libc.stdint cimport int32_t, int64_t

ctypedef fused Number:
    int32_t
    int64_t
    double


cdef inline object to_array(Number* data, size_t size, object dtype):
    """Return a read-only copy, as a NumPy array."""
    import numpy as np

    return np.frombuffer((<char*>data)[:size * sizeof(Number)] if size else b"", dtype)
