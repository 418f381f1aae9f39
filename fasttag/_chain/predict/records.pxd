cimport cython
from libc.stdint cimport int16_t, int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memcpy
from libcpp.vector cimport vector

from fasttag._chain.features.describer cimport Describer
from fasttag._chain.predict.gates cimport Gates
from fasttag._chain.predict.template_table cimport KeptAttribute, TemplateTable
from fasttag._sparse.arena cimport Arena
from fasttag._sparse.name_index cimport NameIndex
from fasttag._sparse.vector cimport KEPT_BYTES, LANES, Record
from fasttag._words.vocab cimport Vocab
from fasttag._words.word_cache cimport NewRecord, WordCache


@cython.final
cdef class Records:
    cdef TemplateTable table
    cdef Gates gates
    cdef Vocab vocab
    cdef WordCache cache
    cdef Describer describer
    cdef int32_t beam, limit, lead
    cdef int first_shared  # the first of the table's groups whose sums belong to the class
    cdef Py_ssize_t class_size  # in bytes

    cdef int64_t epoch
    cdef NameIndex classes  # by the codes of their rows
    cdef vector[const int16_t*] class_rows

    cdef Record* boundary  # the record of what lies outside a sentence
    cdef Arena arena
    # For each of a group of words: its attributes' values, its rows' codes, and its own scores.
    cdef vector[int32_t] values, codes
    cdef vector[int16_t] own_scores
    cdef vector[int32_t] candidates, ranked
    cdef vector[int32_t] terms  # those codes that are being added, by template

    cdef int find(self, Py_ssize_t start, int n, Record** records) except -1 nogil
    cdef int _add(self, const NewRecord* words, int n) except -1 nogil
    cdef void _find_codes(self, int n) noexcept nogil
    cdef int _find_classes(self, const NewRecord* words, int n) except -1 nogil
    cdef void _sum_class(self, int16_t* rows) noexcept nogil
    cdef void _sum_rows(
        self, int16_t* sums, const int32_t* words, int n, int first_group, int stop_group
    ) noexcept nogil
    cdef void _find_candidates(self, const NewRecord* words, int n) noexcept nogil
    cdef int _keep_best(self, int word, int32_t beam, const uint8_t* mask) noexcept nogil
    cdef void _write_candidates(self, Record* record, int n, char* overflow) noexcept nogil
    cdef void _write_kept(self, Record* record, const int32_t* values) noexcept nogil

    cdef inline Py_ssize_t overflow_size(self, int n_candidates) noexcept nogil:
        """Return the bytes that a word's candidates need outside its record."""
        return (n_candidates > LANES) * self.table.weights.width * sizeof(int16_t)


cdef inline int32_t kept_value(const Record* record, KeptAttribute kept) noexcept nogil:
    cdef uint32_t value
    memcpy(&value, <const char*>record + sizeof(Record) - KEPT_BYTES + kept.first_byte, sizeof(value))
    return value & kept.mask
