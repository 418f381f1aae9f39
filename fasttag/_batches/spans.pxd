cimport cython
from libc.stdint cimport int32_t, int64_t
from libcpp.vector cimport vector

from fasttag._batches.column cimport Column
from fasttag._sparse.buffer cimport Buffer

# A token goes on with the span before it if its `follows` is the last token's `leads`.
cdef struct Role:
    int32_t kind, is_inside, follows, leads


@cython.final
cdef class Spans:
    cdef Buffer[int64_t] first_tokens, stop_tokens
    cdef vector[int64_t] sentence_starts  # into spans, with one more for the end
    cdef readonly Column kinds


@cython.final
cdef class SpanFinder:
    cdef list tags, kinds
    cdef vector[Role] roles

    cdef Spans find(self, Column column, const int64_t* sentence_starts, Py_ssize_t n_sentences)
