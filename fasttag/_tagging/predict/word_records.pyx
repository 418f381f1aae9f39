"""A cache of all that depends on one word alone: the sum of its rows for each offset."""

import numpy as np

cimport cython
from libc.stdint cimport int16_t

from fasttag._sparse.name_index cimport name_at
from fasttag._sparse.platform cimport prefetch
from fasttag._tagging.features.describer cimport BOUNDARY
from fasttag._tagging.labels.label_tree cimport score_labels
from fasttag._tagging.predict.row_table cimport Single

cdef enum:
    # The cache is emptied when it reaches any of these sizes.
    MAX_WORDS = 1 << 18
    MAX_RECORD_BYTES = 1 << 26
    MAX_TEXT_BYTES = 1 << 23


@cython.final
cdef class WordRecords:
    """Scratch space: one for each thread. Record 0 is the boundary's, and the words' follow."""

    def __init__(self, RowTable table):
        self.table = table
        self.tree = table.model.labels.tree
        self.describer = Describer(table.model.features.vocabulary)
        self.adder = RowAdder(table)
        self.words = NameIndex()
        self.capacity = min(MAX_WORDS, max(MAX_RECORD_BYTES // table.record_size, MAX_FOUND))
        # Kernels read past a row's end.
        self.records = np.empty((self.capacity + 1) * table.record_size + 32, np.int8)
        self.nodes.resize(self.tree.inner.size())
        self.label_scores.resize(self.tree.n_labels)
        self.values.resize(MAX_FOUND * self.describer.n_attributes, BOUNDARY)
        self._write(&self.records[0], 1)

    cdef int find(
        self, TokenBatch batch, Py_ssize_t start, int n, const char** found
    ) except -1 nogil:
        """Point at the records of n tokens. They last until the next call."""
        if (
            self.n_written + n > self.capacity
            or self.words.starts.back() > MAX_TEXT_BYTES
            or self.words.size() > self.n_written  # a user's function failed halfway
        ):
            self.words.reset(self.words.size())
            self.n_written = 0
        cdef Py_ssize_t line, size = self.table.record_size
        cdef char* records = &self.records[size]
        cdef int32_t* values = self.values.data()
        cdef int32_t word
        cdef int i
        for i in range(n):
            self.names[i] = name_at(batch.token(start + i), batch.token_size(start + i))
            self.words.expect(&self.names[i])
        for i in range(n):
            self.words.expect_text(&self.names[i])
        for i in range(n):
            word = self.words.find(&self.names[i])
            if word < 0:
                self.describer.describe(self.names[i].data, self.names[i].size, values)
                values += self.describer.n_attributes
                word = self.words.intern(&self.names[i])
            found[i] = records + word * size
            for line in range(0, min(size, 768) + 32, 64):
                prefetch(found[i] + line)
        if self.words.size() > self.n_written:
            self._write(records + self.n_written * size, self.words.size() - self.n_written)
            self.n_written = self.words.size()
        return 0

    cdef int _write(self, char* records, int n) except -1 nogil:
        """Write the records of the n words in `values`."""
        cdef Py_ssize_t size = self.table.record_size, n_values = self.describer.n_attributes
        cdef int row_length = self.table.row_length
        cdef const int32_t* values = self.values.data()
        cdef const Single* singles
        cdef int32_t* codes
        cdef int32_t* sums
        cdef int32_t* scores
        cdef int16_t* row
        cdef int word, offset, k, n_singles
        for k in range(<int>self.table.kept_attributes.size()):
            for word in range(n):
                (<int32_t*>(records + word * size))[k] = (
                    values[word * n_values + self.table.kept_attributes[k]]
                )
        for offset in range(<int>self.table.shifts.size()):
            singles = self.table.singles.data() + self.table.offset_starts[offset]
            n_singles = self.table.offset_starts[offset + 1] - self.table.offset_starts[offset]
            codes = self.adder.make_codes(n_singles, n)
            for word in range(n):
                for k in range(n_singles):
                    codes[word * n_singles + k] = singles[k].codes[
                        <Py_ssize_t>values[word * n_values + singles[k].column] * singles[k].stride
                    ]
            sums = self.adder.add(n_singles, n)
            for word in range(n):
                scores = sums + word * self.table.width
                if self.table.by_label and not self.tree.is_flat:
                    score_labels(self.tree, scores, self.nodes.data(), self.label_scores.data())
                    scores = self.label_scores.data()
                row = <int16_t*>(records + word * size + self.table.shifts[offset].bytes)
                for k in range(row_length):
                    row[k] = scores[k]
        return 0
