"""Split a token file, one sentence a line, without making a Python object for each token."""

import numpy as np

from cpython.unicode cimport PyUnicode_DATA, PyUnicode_GET_LENGTH, PyUnicode_KIND
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t

from fasttag._batches.batch cimport TokenBatch
from fasttag._sparse.utf8 cimport max_utf8_size, write_character

ctypedef fused character:
    uint8_t
    uint16_t
    uint32_t


def split_token_lines(str text not None):
    """Return a batch with a sentence for each line, and its tokens' starts and ends in `text`."""
    cdef TokenBatch batch = TokenBatch()
    cdef Py_ssize_t length = PyUnicode_GET_LENGTH(text), most_bytes = max_utf8_size(text)
    cdef const void* data = PyUnicode_DATA(text)
    cdef int kind = PyUnicode_KIND(text)
    edges = np.empty(length + 1, np.int64)
    cdef int64_t[::1] edge_view = edges, byte_ends = np.empty(length // 2 + 1, np.int64)
    with nogil:
        batch.room(most_bytes)
        if kind == 1:
            _split(<const uint8_t*>data, length, batch, &edge_view[0], &byte_ends[0])
        elif kind == 2:
            _split(<const uint16_t*>data, length, batch, &edge_view[0], &byte_ends[0])
        else:
            _split(<const uint32_t*>data, length, batch, &edge_view[0], &byte_ends[0])
    spans = edges[:2 * batch.count_tokens()]
    return batch, spans[0::2], spans[1::2]


cdef int _split(
    const character* text, Py_ssize_t length, TokenBatch batch, int64_t* edges, int64_t* byte_ends
) except -1 nogil:
    """Fill the batch with the tokens, and `edges` with each token's start and end in turn.

    A word's end cannot be predicted, so there is no branch on it: each character is stored as if
    it were wanted, and the cursors advance only if it was.
    """
    cdef char* out = batch.text.data()
    cdef size_t i, n_edges = 0, n_bytes = 0, in_token
    cdef uint32_t code
    for i in range(<size_t>length):
        code = text[i]
        edges[n_edges] = i
        byte_ends[n_edges >> 1] = n_bytes
        if 0x20 <= code < 0x80:
            in_token = code != c' '
            out[n_bytes] = <char>code
            n_bytes += in_token
        else:
            in_token = not c'\t' <= code <= c'\r'
            if in_token:
                n_bytes = write_character(out + n_bytes, code) - out
            elif code == c'\r' or code == c'\n' and not (i and text[i - 1] == c'\r'):
                batch.sentence_starts.push_back((n_edges + 1) >> 1)
        n_edges += (n_edges ^ in_token) & 1

    edges[n_edges] = length
    byte_ends[n_edges >> 1] = n_bytes
    batch.token_starts.insert(batch.token_starts.end(), byte_ends, byte_ends + (n_edges + 1) // 2)
    if length and text[length - 1] != c'\n' and text[length - 1] != c'\r':
        batch.end_sentence()
    return 0
