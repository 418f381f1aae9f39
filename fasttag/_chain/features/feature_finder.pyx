"""Find which feature of each template fires at each token, for training and for inspection.

A feature's key has its attribute values as the digits of one mixed-radix number, so no two features
share a key.
"""

import numpy as np

from fasttag._chain.features.templates import CASING

cimport cython
from libc.stdint cimport int32_t, int64_t, uint64_t
from libcpp.vector cimport vector

from fasttag._chain.features.describer cimport BOUNDARY
from fasttag._sparse.vector cimport NO_CLASS
from fasttag._sparse.interrupts cimport count_work
from fasttag._sparse.key_index cimport KeyIndex
from fasttag._sparse.platform cimport prefetch

cdef struct Atom:
    int column, offset
    bint is_nearest
    uint64_t stride


@cython.final
cdef class FeatureFinder:
    cdef vector[vector[Atom]] atoms
    cdef readonly list indexes

    def __init__(self, features):
        """Index the features that a `TemplateFeatures` already has."""
        self.indexes = []
        self.atoms.resize(len(features.templates))
        for t, template in enumerate(features.templates):
            self.indexes.append(KeyIndex(len(features.values[t])))
            self.indexes[t].add(features.keys(t))
            for (name, offset), stride in zip(template.atoms, features.strides(t)):
                column, is_nearest = features.vocabulary.column_of(name)
                offset = 0 if name == CASING else offset  # a sentence has only one casing
                self.atoms[t].push_back(Atom(column, offset, is_nearest, stride))

    def find(self, text, bint grows):
        """Return the number of each template's feature at each token of a text, or -1."""
        cdef const int64_t[::1] offsets = text.sentence_offsets
        cdef const int32_t[::1] words = text.words
        cdef const int32_t[:, ::1] values = text.word_values
        cdef dict by_token = text.token_values
        cdef Py_ssize_t t, i, n_tokens = words.shape[0]
        result = np.empty((n_tokens, self.atoms.size()), np.int32)
        cdef int32_t[:, ::1] found = result
        cdef vector[uint64_t] keys
        cdef vector[int32_t] token_values = vector[int32_t](n_tokens)
        cdef const int32_t[::1] known_values
        cdef KeyIndex index
        cdef Atom atom
        cdef int64_t work = 0
        for t, index in enumerate(self.indexes):
            keys.assign(n_tokens + 16, 0)
            for atom in self.atoms[t]:
                if by_token and atom.column in by_token:
                    known_values = by_token[atom.column]
                    add_digits(keys.data(), offsets, &known_values[0], atom)
                else:
                    for i in range(n_tokens):
                        token_values[i] = values[atom.column, words[i]]
                    add_digits(keys.data(), offsets, token_values.data(), atom)
            for i in range(n_tokens):
                prefetch(index.home(keys[i + 16]))
                found[i, t] = index.intern(keys[i]) if grows else index.find(keys[i])
                count_work(&work, 16)
        return result


cdef void add_digits(
    uint64_t* keys, const int64_t[::1] sentence_offsets, const int32_t* values, Atom atom
) noexcept:
    """Add one atom's value, times its stride, to the key of every token."""
    cdef int64_t i, place, start, stop = 0
    cdef int step = (atom.offset > 0) - (atom.offset < 0)
    cdef int32_t value
    cdef Py_ssize_t sentence
    for sentence in range(1, sentence_offsets.shape[0]):
        start, stop = stop, sentence_offsets[sentence]
        for i in range(start, stop):
            place = i + (step if atom.is_nearest else atom.offset)
            while True:
                value = values[place] if start <= place < stop else BOUNDARY
                if value != NO_CLASS or place == i + atom.offset:
                    break
                place += step
            keys[i] += value * atom.stride
