cimport cython
from libc.stdint cimport int32_t, uint8_t
from libcpp.vector cimport vector

from fasttag._batches.batch cimport N_FLAG_SETS, TokenBatch


@cython.final
cdef class Gates:
    cdef const uint8_t[:, ::1] masks  # row 0 allows every label
    cdef const int32_t[::1] only_labels  # of each mask, or OPEN if it allows several
    cdef int32_t by_flags[2][N_FLAG_SETS]  # in the model's language, and in another
    cdef int32_t lone_bracket
    cdef vector[uint8_t] continues_span  # by label
    cdef bint has_foreign_rule

    cdef inline int32_t mask_number(
        self, TokenBatch batch, Py_ssize_t sentence, Py_ssize_t token
    ) noexcept nogil:
        return self.by_flags[batch.sentence_info[sentence].is_foreign][batch.lexemes[token].flags]

    cdef inline const uint8_t* mask(self, int32_t number) noexcept nogil:
        return &self.masks[number, 0] if number else <const uint8_t*>NULL
