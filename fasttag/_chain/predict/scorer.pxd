cimport cython
from libc.stdint cimport int16_t, int32_t, int64_t
from libcpp.vector cimport vector

from fasttag._batches.batch cimport Batch, TokenBatch
from fasttag._chain.labels.label_tree cimport LabelTree
from fasttag._chain.predict.template_table cimport TemplateTable
from fasttag._chain.predict.ready_records cimport ReadyRecords
from fasttag._chain.predict.records cimport Records
from fasttag._sparse.frozen_index cimport Search
from fasttag._sparse.vector cimport Neighbours, Record

cdef enum:
    BLOCK = 256

# Some tokens, by their numbers in the batch, and the sentence of the first.
cdef struct Stretch:
    Py_ssize_t sentence, start, stop

# A token whose label only a search of its neighbours' labels can decide.
cdef struct Doubt:
    Py_ssize_t token, first_candidate
    int n_candidates

cdef struct Scored:
    int32_t label, score


cdef class Scorer:
    cdef int set_batch(self, Batch batch) except -1
    cdef int score(self, Stretch stretch, double* scores, Py_ssize_t width) except -1 nogil


@cython.final
cdef class WordScorer(Scorer):
    cdef TokenBatch batch
    cdef TemplateTable table
    cdef LabelTree tree
    cdef readonly Records records
    cdef ReadyRecords ready
    cdef Neighbours neighbours
    cdef int lead
    cdef readonly int64_t n_scored, n_open, n_doubted  # of all the tokens so far

    # What `propose` leaves in doubt.
    cdef vector[Doubt] doubts
    cdef vector[Scored] candidates
    cdef Py_ssize_t n_doubts, n_candidates

    # The block's i-th token has the record window[places[i]], between those of its neighbours or of
    # the boundary. `tokens` and `casings` go the other way, by place.
    cdef vector[const Record*] window
    cdef vector[int32_t] tokens, casings
    cdef int32_t places[BLOCK + 1]

    cdef vector[int32_t] values  # of each atom, at one token
    cdef vector[Search] searches  # of each conjunction, at each open token
    cdef vector[int32_t] codes  # of the rows that the searches find
    cdef vector[const char*] rows
    cdef vector[int16_t] sums
    cdef vector[int32_t] part_scores, nodes, label_scores

    cdef int propose(self, Stretch stretch, int32_t beam, int32_t* path) except -1 nogil
    cdef int _fill_window(self, Stretch* block) except -1 nogil
    cdef int _settle(self, int n, int32_t* labels) noexcept nogil
    cdef void _look_up_conjunctions(self, int n_open) noexcept nogil
    cdef void _read_atoms(self, int32_t place) noexcept nogil
    cdef const int16_t* _sum_context(self, int rank) noexcept nogil
    cdef const int32_t* _score_every_label(self, const int16_t* sums) noexcept nogil
    cdef int _keep_best(self, int rank, int32_t beam, Scored* kept) noexcept nogil
