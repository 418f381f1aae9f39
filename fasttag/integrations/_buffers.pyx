"""Convert between a `TokenBatch` and Arrow's strings: their bytes end to end, and offsets."""

import numpy as np

from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t
from libc.string cimport memcpy
from libcpp.algorithm cimport copy_n, fill_n

from fasttag._batches.batch cimport Column, TokenBatch
from fasttag._sparse.arrays cimport to_array
from fasttag._sparse.platform cimport prefault

cdef enum:
    # Bytes that are copied at once, of words and of longer strings such as features.
    SHORT_STEP = 16
    LONG_STEP = 64


def read_buffers(const uint8_t[::1] data, const int64_t[::1] sizes, const int64_t[::1] lengths):
    """Return a batch of tokens of these sizes in bytes, in sentences of these lengths."""
    if not (_adds_up_to(sizes, data.shape[0]) and _adds_up_to(lengths, sizes.shape[0])):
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
    """Return the tokens' offsets and bytes."""
    return (
        to_array(batch.token_starts.data(), batch.token_starts.size(), np.int64),
        np.frombuffer(batch.text.data()[:batch.token_starts.back()], np.uint8),
    )


def take_buffers(TokenBatch strings not None, Column column, allocate):
    """Return the 32-bit offsets and the bytes of `strings[column.ids]`, or with None of them all.

    `allocate` makes a writable buffer of so many bytes.
    """
    cdef const int64_t* starts = strings.token_starts.data()
    cdef Py_ssize_t i, n = strings.count_tokens() if column is None else column.size
    if column is not None and len(column.tags) != strings.count_tokens():
        raise ValueError("there must be a string for each of the column's tags")
    offset_buffer = allocate((n + 1) * sizeof(int32_t))
    cdef char[::1] offset_memory = offset_buffer
    cdef int32_t* offsets = <int32_t*>&offset_memory[0]
    cdef const int32_t* ids = NULL
    if column is not None:
        ids = column.values
    cdef int64_t size = 0
    with nogil:
        prefault(offsets, n * sizeof(int32_t))
        if column is None:
            copy_n(starts, n, offsets)
            size = starts[n]
        for i in range(n if ids else 0):
            offsets[i], size = size, size + starts[ids[i] + 1] - starts[ids[i]]
    if size > INT32_MAX:
        raise ValueError("a row's tokens or tags take over 2 GB, which an Arrow array cannot hold")
    offsets[n], text_buffer = size, allocate(size + LONG_STEP)
    cdef char[::1] text = text_buffer
    with nogil:
        prefault(&text[0], size)
        if column is None:
            memcpy(&text[0], strings.text.data(), size)
        elif size < n * SHORT_STEP // 2:
            copy_each(&text[0], offsets, strings, ids, n, SHORT_STEP)
        else:
            copy_each(&text[0], offsets, strings, ids, n, LONG_STEP)
    return offset_buffer, text_buffer


def repeated(const int64_t[::1] values, const int64_t[::1] lengths):
    """Return `np.repeat(values, lengths)`, made without the GIL."""
    result = np.empty(np.sum(lengths), np.int64)
    cdef int64_t[::1] items = result
    if values.shape[0] != lengths.shape[0] or not _adds_up_to(lengths, items.shape[0]):
        raise ValueError("there must be a length for each value")
    cdef int64_t* out = &items[0]
    cdef Py_ssize_t i
    with nogil:
        prefault(out, items.shape[0] * sizeof(int64_t))
        for i in range(values.shape[0]):
            out = fill_n(out, lengths[i], values[i])
    return result


cdef inline int copy_each(
    char* out, const int32_t* offsets, TokenBatch strings, const int32_t* ids, Py_ssize_t n,
    int step
) except -1 nogil:
    """A copy of fixed size needs no call. The next string overwrites the excess."""
    strings.room(step)
    cdef const char* text = strings.text.data()
    cdef const int64_t* starts = strings.token_starts.data()
    cdef Py_ssize_t i, start, stop = 0
    for i in range(n):
        start, stop = stop, offsets[i + 1]
        if stop - start > step:
            memcpy(out + start, text + starts[ids[i]], stop - start)
        else:
            memcpy(out + start, text + starts[ids[i]], step)
    return 0


cdef bint _adds_up_to(const int64_t[::1] parts, int64_t whole) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(parts.shape[0]):
        if not 0 <= parts[i] <= whole:
            return False
        whole -= parts[i]
    return whole == 0
