"""A word's record: all that depends on that word alone, with its rows summed for each offset."""

cimport cython
from libc.stdint cimport int16_t
from libc.string cimport memset

from fasttag._linear_chain.features.describer cimport BOUNDARY, TaggedWord
from fasttag._linear_chain.predict.row_table cimport WordTemplate
from fasttag._sparse.name_index cimport Name
from fasttag._sparse.vector cimport kernels
from fasttag._words.vocab cimport Vocab

cdef enum:
    GROUP = 32  # new words whose cache misses overlap
    PADDING = 128  # kernels reach past a row's end


@cython.final
cdef class WordRecords:
    """Finds each token's record, and writes those of new words. Each thread needs one."""

    def __init__(self, RowTable table, Vocab vocab):
        features = table.model.features
        self.table = table
        self.cache = WordCache(
            vocab, table.record_size, features.layers, features.layer_values, len(features.layers)
        )
        self.describer = Describer(features.vocabulary)
        self.adder = RowAdder(table.weights)
        self.values.resize(GROUP * self.describer.n_attributes, BOUNDARY)
        self.codes.resize(GROUP * table.word_templates.size() + 1)
        self.boundary.resize(table.record_size + PADDING)
        self._write(self.boundary.data(), 1)

    cdef int find(self, Py_ssize_t start, int n, char** records) except -1 nogil:
        """Point at the records of n tokens of the cache's batch. They last until the next call."""
        cdef int first = 0, n_new = self.cache.find(start, n, records)
        while first < n_new:
            self._add(self.cache.new_records + first, min(n_new - first, GROUP))
            first += GROUP
        return 0

    cdef int _add(self, const NewRecord* words, int n) except -1 nogil:
        cdef TaggedWord[GROUP] tagged
        cdef Name text
        cdef Py_ssize_t i
        for i in range(n):
            text = self.cache.vocab.word(words[i].word)
            tagged[i] = TaggedWord(text.data, text.size, words[i].values)
        self.describer.describe(tagged, n, self.values.data())
        return self._write(words[0].record, n)

    cdef int _write(self, char* records, int n) except -1 nogil:
        """Write, end to end, the records of the n words in `values`."""
        cdef Py_ssize_t size = self.table.record_size, n_values = self.describer.n_attributes
        cdef const int32_t* values = self.values.data()
        cdef const int* starts = self.table.offset_starts.data()
        cdef int word, offset, k
        self._find_rows(n)
        memset(records, 0, n * size)
        for k in range(<int>self.table.kept_attributes.size()):
            for word in range(n):
                (<int32_t*>(records + word * size))[self.table.first_kept + k] = (
                    values[word * n_values + self.table.kept_attributes[k]]
                )
        for offset in range(<int>self.table.offset_rows.size()):
            self.adder.add(
                <int16_t*>(records + self.table.offset_rows[offset].bytes), size // sizeof(int16_t),
                &self.codes[n * starts[offset]], starts[offset + 1] - starts[offset], n
            )
        cdef const char* record
        cdef int32_t place = 0
        for word in range(n if self.table.settled_column >= 0 else 0):
            record = records + word * size
            kernels.settle(
                <int32_t*>record + self.table.settled_column, &record, &place, 1,
                self.table.offset_rows.data(), 1, self.table.weights.n_columns, self.table.lead
            )
        return 0

    cdef void _find_rows(self, int n) noexcept nogil:
        """Write the codes of the n words' rows, by offset and then by word, and prefetch them."""
        cdef const int32_t* values = self.values.data()
        cdef const int* starts = self.table.offset_starts.data()
        cdef Py_ssize_t n_values = self.describer.n_attributes
        cdef int32_t* codes = self.codes.data()
        cdef WordTemplate entry
        cdef int word, offset, k, n_templates
        for offset in range(<int>self.table.offset_rows.size()):
            n_templates = starts[offset + 1] - starts[offset]
            for k in range(n_templates):
                entry = self.table.word_templates[starts[offset] + k]
                for word in range(n):
                    codes[word * n_templates + k] = entry.codes[
                        <Py_ssize_t>values[word * n_values + entry.column] * entry.stride
                    ]
            codes += n * n_templates
        self.adder.prefetch_rows(self.codes.data(), n * self.table.word_templates.size())
