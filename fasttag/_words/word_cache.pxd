cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t
from libcpp.vector cimport vector

from fasttag._batches.batch cimport TokenBatch
from fasttag._batches.column cimport Column
from fasttag._sparse.buffer cimport Table
from fasttag._sparse.key_index cimport KeyIndex
from fasttag._words.vocab cimport MAX_BLOCK, Vocab

cdef enum:
    N_COLUMNS = 5

# For each of several caches: the first tags that a word was met with, and where their record is.
cdef struct FirstRecords:
    int32_t offsets[N_COLUMNS]  # among the vocabulary's records, or if odd, among the ready ones
    uint16_t tags[N_COLUMNS]  # their number plus 1, or 0 for none

# A record that its owner has yet to write.
cdef struct NewRecord:
    char* record
    int32_t word
    const int32_t* values  # of its tags


@cython.final
cdef class Directory:
    cdef Table[FirstRecords] rows  # by word
    cdef int n_columns  # that caches have taken


@cython.final
cdef class WordCache:
    cdef Vocab vocab
    cdef int64_t epoch
    cdef Py_ssize_t record_size, alignment, extra_bytes
    cdef Directory directory
    cdef int own  # its column there
    cdef KeyIndex others  # by word and tags

    cdef char* ready_memory
    cdef const int32_t[::1] ready_offsets
    cdef const uint8_t[::1] n_ready_labels
    cdef const uint16_t[::1] ready_labels
    cdef list ready_tags  # by label, and numbered before any others
    cdef vector[int32_t] ready_numbers

    cdef tuple layers
    cdef object values_of
    cdef int n_values
    cdef dict tag_numbers  # by tuple of values
    cdef vector[int32_t] values  # n_values for each number

    cdef TokenBatch batch
    cdef Column column
    cdef list tag_lists  # those that `numbers` was made from
    cdef vector[int32_t] numbers  # by id in the column

    cdef NewRecord new_records[MAX_BLOCK]

    cdef int set_batch(self, TokenBatch batch) except -1
    cdef int find(self, Py_ssize_t start, int n, char** records) except -1 nogil
    cdef int find_some(
        self, Py_ssize_t start, const int32_t* chosen, int n, char** records
    ) except -1 nogil
    cdef const int32_t* _words_at(
        self, Py_ssize_t start, int n, int32_t* scratch
    ) except NULL nogil
    cdef int _find(
        self, const int32_t* words, const int32_t* ids, Py_ssize_t n, char** records
    ) except -1 nogil
    cdef int set_ready(self, char* memory, offsets) except -1
    cdef int _start_epoch(self) except -1 nogil
    cdef int _number_tags(self, tag_tuples) except -1
    cdef int32_t _add(self, int32_t word, int32_t tags, int* n_new) except -1 nogil
    cdef int _put(self, int32_t word, int32_t tags, int32_t offset) except -1 nogil
