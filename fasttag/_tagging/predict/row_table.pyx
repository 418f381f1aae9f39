"""A model's templates and weights, laid out for tagging. Never changed, so threads share it.

Templates of one atom are summed once for each word, into its record; conjunctions are looked up
token by token. Either leads to a row's code: 0 for none, up to `n_dense` for a dense row of 16-bit
weights, and beyond for a sparse row.
"""

import numpy as np

from fasttag._tagging.model.chain_model import MAX_WORD_SCORE
from fasttag._tagging.features.templates import CASING, attributes_of, spans_words

cimport cython
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from fasttag._sparse.key_index cimport KeyIndex
from fasttag._sparse.name_index cimport scramble
from fasttag._sparse.platform cimport prefer_huge_pages
from fasttag._sparse.vector cimport MAX_SCREENED, round_up

cdef enum:
    HUGE_PAGE = 1 << 21
    DENSE_SHARE = 4


@cython.final
cdef class RowTable:
    def __init__(self, model):
        self.model = model
        self.n_parts = len(model.labels.parts)
        self.width = round_up(self.n_parts, 8)
        self.arenas = []
        codes = self._lay_out_rows()

        features, templates = model.features, model.features.templates
        by_offset, conjunctions = {0: []}, []
        for t, template in enumerate(templates):
            if spans_words(template):
                conjunctions.append(t)
            else:
                by_offset.setdefault(sum([offset for _, offset in template.atoms]), []).append(t)
        self.reach = max([abs(offset) for t in templates for _, offset in t.atoms], default=0)
        self.offset_starts = np.cumsum([0, *map(len, by_offset.values())]).tolist()
        self._add_singles(sum(by_offset.values(), []), codes)
        kept = [n for n in attributes_of([templates[t] for t in conjunctions]) if n != CASING]
        self.kept_attributes = [features.vocabulary.column_of(name)[0] for name in kept]
        for t in conjunctions:
            self._add_conjunction(t, codes[features.starts[t]:features.starts[t + 1]])

        largest = model.labels.depth * model.weights.largest_sum(features.starts)
        self.by_label = len(model.labels) <= MAX_SCREENED and largest <= MAX_WORD_SCORE
        self.row_length = len(model.labels) if self.by_label else self.n_parts
        self.record_size = len(kept) * sizeof(int32_t)
        for offset in by_offset:
            self.shifts.push_back(Shift(offset, self.record_size))
            self.record_size += self.row_length * sizeof(int16_t)
        self.record_size = round_up(self.record_size, sizeof(int32_t))

    cdef void* _allocate(self, Py_ssize_t size) except NULL:
        """Zeros that start on a cache line. All the tables lie together, on few huge pages."""
        cdef char[::1] arena
        size = round_up(size, 64)
        if size > self.n_free:
            self.n_free = max(size, 16 * HUGE_PAGE)
            self.arenas.append(np.zeros(self.n_free + HUGE_PAGE, np.int8))
            arena = self.arenas[len(self.arenas) - 1]
            self.free = <char*>round_up(<Py_ssize_t>&arena[0], HUGE_PAGE)
            prefer_huge_pages(self.free, self.n_free)
        self.free += size
        self.n_free -= size
        return self.free - size

    cdef _lay_out_rows(self):
        """Returns each feature's code. A row is dense where adding it whole is the quicker."""
        cdef const int64_t[::1] starts = self.model.weights.starts
        cdef const int32_t[::1] parts = self.model.weights.parts
        cdef const int32_t[::1] weights = self.model.weights.values
        cdef Py_ssize_t row, entry, size, n_rows = len(self.model.features)
        cdef int dense_from = 1 if self.width <= 32 else self.width // DENSE_SHARE
        sizes = self.model.weights.sizes[:n_rows]
        self.n_dense = np.count_nonzero(sizes >= dense_from)
        self.has_sparse = self.n_dense < n_rows
        self.stride = round_up(self.width, 32) if self.width > 16 else self.width
        self.dense = <int16_t*>self._allocate((self.n_dense + 1) * self.stride * sizeof(int16_t))
        n_entries = 1 + n_rows - self.n_dense + int(sizes[sizes < dense_from].sum())
        self.entries = <Entry*>self._allocate(n_entries * sizeof(Entry))
        result = np.empty(n_rows, np.int32)
        cdef int32_t[::1] codes = result
        cdef int16_t* dense = self.dense
        cdef Entry* sparse = self.entries + 1
        for row in range(n_rows):
            size = starts[row + 1] - starts[row]
            if size >= dense_from:
                dense += self.stride
                codes[row] = (dense - self.dense) // self.stride
                for entry in range(starts[row], starts[row + 1]):
                    dense[parts[entry]] = weights[entry]
            else:
                codes[row] = self.n_dense + (sparse - self.entries)
                sparse[0] = Entry(size, 0)
                for entry in range(starts[row], starts[row + 1]):
                    sparse += 1
                    sparse[0] = Entry(parts[entry], weights[entry])
                sparse += 1
        return result

    cdef _add_singles(self, templates, codes):
        """The codes of one value lie side by side, so that a word's offsets share a cache line."""
        features = self.model.features
        uses = {}
        for place, t in enumerate(templates):
            name = features.templates[t].atoms[0][0] if features.templates[t].atoms else None
            uses.setdefault(name, []).append((place, t))
        self.singles.resize(len(templates))
        cdef int32_t* table
        cdef int i
        for name, pairs in uses.items():
            is_bias = name is None
            size = len(pairs) * (1 if is_bias else features.vocabulary.n_values(name))
            column = 0 if is_bias else list(features.vocabulary.tables).index(name)
            table = <int32_t*>self._allocate(size * sizeof(int32_t))
            by_value = np.asarray(<int32_t[:size]>table).reshape(-1, len(pairs))
            for i, (place, t) in enumerate(pairs):
                by_value[features.keys(t), i] = codes[features.starts[t]:features.starts[t + 1]]
                self.singles[place] = Single(table + i, column, 0 if is_bias else len(pairs))

    cdef _add_conjunction(self, t, const int32_t[::1] codes):
        features = self.model.features
        cdef const int64_t[::1] keys = features.keys(t)
        cdef KeyIndex index = KeyIndex(keys.shape[0])
        cdef uint8_t* filter = <uint8_t*>self._allocate(index.slots.size())
        cdef Py_ssize_t i
        cdef uint64_t bit, casing_stride = 0
        for i in range(keys.shape[0]):
            index.put(keys[i], codes[i] - 1)
            bit = scramble(keys[i]) >> (index.shift - 3)
            filter[bit >> 3] |= 1 << (bit & 7)
        cdef KeySlot* slots = <KeySlot*>self._allocate(index.slots.size() * sizeof(KeySlot))
        memcpy(slots, index.slots.data(), index.slots.size() * sizeof(KeySlot))

        cdef int first = self.atoms.size()
        for (name, offset), stride in zip(features.templates[t].atoms, features.strides(t)):
            if name == CASING:
                casing_stride += int(stride)
            else:
                column, is_nearest = features.vocabulary.column_of(name)
                place = list(self.kept_attributes).index(column)
                self.atoms.push_back(Atom(offset, is_nearest, place, stride))
        self.conjunctions.push_back(
            Conjunction(slots, filter, index.shift, first, self.atoms.size() - first, casing_stride)
        )
