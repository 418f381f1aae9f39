cimport cython
from libc.stdint cimport int16_t, int32_t, int64_t, uint8_t, uint32_t
from libcpp.vector cimport vector

from fasttag._chain.features.describer cimport Describer
from fasttag._chain.predict.gates cimport Gates
from fasttag._chain.predict.template_table cimport KeptAttribute, TemplateTable
from fasttag._sparse.arena cimport Arena
from fasttag._sparse.name_index cimport NameIndex
from fasttag._sparse.vector cimport LANES, SHORTS, Record
from fasttag._words.vocab cimport Vocab
from fasttag._words.word_cache cimport NewRecord, WordCache

cdef enum:
    GROUP = 32  # new words whose cache misses overlap

# Some of the table's groups, whose rows lie together and are shared by words with the same codes.
cdef struct Bundle:
    int first, stop


@cython.final
cdef class Records:
    cdef TemplateTable table
    cdef Gates gates
    cdef Vocab vocab
    cdef WordCache cache
    cdef Describer describer
    cdef int32_t beam
    cdef const int32_t[:, ::1] leads
    cdef bint has_candidates
    cdef int n_neighbours
    cdef bint has_byte_rows
    cdef Py_ssize_t row_size  # of a class, in bytes
    cdef vector[Bundle] bundles

    cdef int64_t epoch
    cdef NameIndex summed  # the codes of each bundle that has been met
    cdef vector[char*] sums  # and its rows

    cdef Record* boundary  # the record of what lies outside a sentence
    cdef Arena arena
    # For each of a group of words: its attributes' values, its rows' codes, and its own scores.
    cdef vector[int32_t] values, codes
    cdef vector[int16_t] own_scores, wide_rows
    cdef vector[int32_t] candidates
    cdef vector[int32_t] terms  # those codes that are being added, by template

    cdef int find(self, Py_ssize_t start, int n, Record** records) except -1 nogil
    cdef int find_some(
        self, Py_ssize_t start, const int32_t* chosen, int n, Record** records
    ) except -1 nogil
    cdef int _add_new(self, int n) except -1 nogil
    cdef int _add(self, const NewRecord* words, int n) except -1 nogil
    cdef void _find_codes(self, int n, int first) noexcept nogil
    cdef int _find_rows(self, const NewRecord* words, int n, Bundle bundle) except -1 nogil
    cdef void _point_at(self, Record* record, const char* rows, Bundle bundle) noexcept nogil
    cdef void _sum_classes(self, char* rows, int n, Bundle bundle) noexcept nogil
    cdef void _write_rows(
        self, char* rows, const int32_t* words, int n, Bundle bundle
    ) noexcept nogil
    cdef void _sum_rows(
        self, int16_t* sums, const int32_t* words, int n, Bundle bundle
    ) noexcept nogil
    cdef void _find_candidates(self, const NewRecord* words, int n) noexcept nogil
    cdef int _keep_best(self, int word, int32_t beam, const uint8_t* mask) noexcept nogil
    cdef void _write_candidates(
        self, Record* record, const int32_t* candidates, int n, char* overflow
    ) noexcept nogil
    cdef void _write_kept(self, Record* record, const int32_t* values) noexcept nogil

    cdef inline Py_ssize_t class_size(self) noexcept nogil:
        return self.n_neighbours * self.row_size

    cdef inline Py_ssize_t overflow_size(self, int n_candidates) noexcept nogil:
        """Return the bytes that a word's candidates need outside its record."""
        return (n_candidates > LANES and self.table.weights.width > SHORTS) * (
            self.table.weights.width * sizeof(int16_t)
        )


cdef inline void keep(Record* record, KeptAttribute kept, uint32_t value) noexcept nogil:
    """Write an attribute's value into its bytes of one of a record's fields."""
    cdef uint32_t* field = <uint32_t*>record + kept.first_byte // 4
    cdef int shift = 8 * (kept.first_byte % 4)
    field[0] = field[0] & ~(kept.mask << shift) | value << shift
