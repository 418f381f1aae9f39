"""Between a `TokenBatch` and Arrow's layout of strings: their bytes end to end, and offsets."""

import numpy as np

from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memcpy

from fasttag._sparse.arrays cimport to_array
from fasttag._text.batch cimport TokenBatch


def read_buffers(const uint8_t[::1] data, const int64_t[::1] sizes, const int64_t[::1] lengths):
    """Tokens of these sizes in bytes, as sentences of these lengths in tokens."""
    if not (_divides(sizes, data.shape[0]) and _divides(lengths, sizes.shape[0])):
        raise ValueError("the column's offsets do not fit its data")
    cdef TokenBatch batch = TokenBatch()
    cdef Py_ssize_t i
    with nogil:
        if data.shape[0]:
            memcpy(batch.room(data.shape[0]), &data[0], data.shape[0])
        batch.token_starts.resize(sizes.shape[0] + 1)
        for i in range(sizes.shape[0]):
            batch.token_starts[i + 1] = batch.token_starts[i] + sizes[i]
        for i in range(lengths.shape[0]):
            batch.sentence_starts.push_back(batch.sentence_starts.back() + lengths[i])
    return batch


def write_buffers(TokenBatch batch not None):
    """The tokens' offsets and bytes."""
    return (
        to_array(batch.token_starts.data(), batch.token_starts.size(), np.int64),
        np.frombuffer(batch.text.data()[:batch.token_starts.back()], np.uint8),
    )


cdef bint _divides(const int64_t[::1] parts, int64_t whole) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(parts.shape[0]):
        if not 0 <= parts[i] <= whole:
            return False
        whole -= parts[i]
    return whole == 0
