"""Words with their earlier tags attached, which is how a later stage reads them.

A tagged word is its UTF-8 and then a number for each layer: seven bits a byte, and a high bit where
the byte before belongs to the number too. So what a stage caches for each word, it caches for each
word with its tags, and a template that reads a layer costs what one that reads a suffix does.
"""

from libc.stdint cimport uint32_t
from libc.string cimport memcpy
from libcpp.vector cimport vector

from fasttag._text.batch cimport TokenBatch

cdef enum:
    MAX_VALUE_SIZE = 5

cdef struct Layer:
    const int32_t* ids
    const int32_t* values


def attach(TokenBatch words not None, list layers not None):
    """`layers` has pairs of arrays: token i gets the number `values[ids[i]]` of each."""
    cdef vector[Layer] pointers
    cdef const int32_t[::1] ids, values
    for ids, values in layers:
        if ids.shape[0] != words.count_tokens():
            raise ValueError("a column must have one of its tags for each token")
        pointers.push_back(Layer(&ids[0], &values[0]))
    cdef TokenBatch tagged = TokenBatch()
    cdef Py_ssize_t i, size, n_tokens = words.count_tokens()
    cdef Layer layer
    cdef char* out
    with nogil:
        tagged.sentence_starts = words.sentence_starts
        tagged.token_starts.resize(n_tokens + 1)
        tagged.text.resize(
            words.token_starts.back() + n_tokens * pointers.size() * MAX_VALUE_SIZE + 8
        )
        out = tagged.text.data()
        for i in range(n_tokens):
            size = words.token_size(i)
            memcpy(out, words.token(i), 8)  # of fixed size, so it needs no call
            if size > 8:
                memcpy(out, words.token(i), size)
            out += size
            for layer in pointers:
                out = put_value(out, layer.values[layer.ids[i]])
            tagged.token_starts[i + 1] = out - tagged.text.data()
    return tagged


cdef inline char* put_value(char* out, uint32_t value) noexcept nogil:
    cdef bint has_more = value > 0x7F
    if has_more:
        out = put_value(out, value >> 7)
    out[0] = <char>(value & 0x7F | has_more << 7)
    return out + 1
