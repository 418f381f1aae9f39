cimport cython

from fasttag._text.batch cimport Batch, Column, SpanFinder, Spans, TokenBatch
from fasttag._text.segmenter.cutter cimport Cutter
from fasttag._text.segmenter.segmented cimport Segmented
from fasttag._text.vocab cimport ReadyWords, Vocab


cdef class Annotator:
    cdef object stage

    cdef int run(self, Batch batch, Py_ssize_t first_index) except -1
    cdef TokenBatch spell(self, TokenBatch batch)


@cython.final
cdef class Step:
    cdef object stage
    cdef Annotator annotator
    cdef tuple reads


@cython.final
cdef class Workspace:
    cdef readonly Vocab vocab
    cdef Cutter cutter
    cdef dict steps  # by layer
    cdef long thread  # that gave it back


@cython.final
cdef class Runner:
    cdef readonly object segmenter
    cdef object english
    cdef ReadyWords ready_words
    cdef dict ready_sections, part_names
    cdef readonly object lang
    cdef readonly dict stages  # by layer, in order
    cdef dict span_finders
    cdef object first_layer
    cdef Workspace last_idle  # or None. An empty list would free its memory after each call
    cdef list idle  # the others
    cdef bint is_retired
    cdef object __weakref__
    cdef tuple known_entity_layers

    cpdef stage_of(self, layer)
    cpdef Segmented segment(self, source, bint line_sentences)
    cpdef Column column(self, Batch batch, layer, Py_ssize_t first_index=*)
    cpdef Spans spans(self, TokenBatch batch, layer)
    cpdef Workspace borrow(self)
    cpdef give_back(self, Workspace workspace)
    cdef Workspace _take_idle(self)
    cdef Step _step(self, Workspace workspace, layer)
    cdef int _run(self, Workspace workspace, Batch batch, layer, Py_ssize_t first_index) except -1


cdef SpanFinder span_finder(layer, list tags)
