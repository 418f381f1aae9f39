"""A cache of all that depends on one word alone: the sum of its rows for each offset."""

import numpy as np

cimport cython
from libc.stdint cimport int16_t
from libc.string cimport memset

from fasttag._sparse.name_index cimport name_at
from fasttag._sparse.vector cimport round_up
from fasttag._tagging.features.describer cimport BOUNDARY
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
        self.describer = Describer(table.model.features.vocabulary)
        self.adder = RowAdder(table.weights)
        self.words = NameIndex()
        self.capacity = min(MAX_WORDS, max(MAX_RECORD_BYTES // table.record_size, MAX_FOUND))
        # Records start on a cache line, and kernels reach past a row's end.
        self.memory = np.empty((self.capacity + 1) * table.record_size + 128, np.int8)
        self.records = <char*>round_up(<Py_ssize_t>&self.memory[0], 64)
        self.values.resize(MAX_FOUND * self.describer.n_attributes, BOUNDARY)
        self._write(self.records, 1)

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
        cdef Py_ssize_t size = self.table.record_size
        cdef char* records = self.records + size
        cdef int32_t word
        cdef int i, n_new = 0
        for i in range(n):
            self.names[i] = name_at(batch.token(start + i), batch.token_size(start + i))
            self.words.expect(&self.names[i])
        for i in range(n):
            self.words.expect_text(&self.names[i])
        for i in range(n):
            word = self.words.find(&self.names[i])
            if word < 0:
                self.new_words[n_new] = self.names[i]
                n_new += 1
                word = self.words.intern(&self.names[i])
            found[i] = records + word * size
        if n_new:
            self.describer.describe(self.new_words, n_new, self.values.data())
            self._write(records + self.n_written * size, n_new)
            self.n_written += n_new
        return 0

    cdef int _write(self, char* records, int n) except -1 nogil:
        """Write the records of the n words in `values`."""
        cdef Py_ssize_t size = self.table.record_size, n_values = self.describer.n_attributes
        cdef const int32_t* values = self.values.data()
        cdef const Single* singles
        cdef Single single
        cdef int32_t* codes
        cdef int word, offset, k, n_singles
        memset(records, 0, n * size)
        for k in range(<int>self.table.kept_attributes.size()):
            for word in range(n):
                (<int32_t*>(records + word * size))[self.table.first_kept + k] = (
                    values[word * n_values + self.table.kept_attributes[k]]
                )
        for offset in range(<int>self.table.shifts.size()):
            singles = self.table.singles.data() + self.table.offset_starts[offset]
            n_singles = self.table.offset_starts[offset + 1] - self.table.offset_starts[offset]
            codes = self.adder.make_codes(n_singles, n)
            for k in range(n_singles):
                single = singles[k]
                for word in range(n):
                    codes[word * n_singles + k] = single.codes[
                        <Py_ssize_t>values[word * n_values + single.column] * single.stride
                    ]
            self.adder.add(
                <int16_t*>(records + self.table.shifts[offset].bytes), size // sizeof(int16_t),
                n_singles, n
            )
        return 0
