"""A model's templates and weights, laid out for tagging. Never changed, so threads share it.

A template whose atoms all look at one word is "of a word": the scorer sums those once for each
word, into a row for each offset. The others are looked up at every token. A key leads to a row's
code: 0 for none, up to `n_dense` for a dense row of 16-bit weights, and beyond for a sparse row.
"""

import numpy as np

from fasttag._tagging.templates import CASING, attributes_of

cimport cython
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from fasttag._sparse.huge_pages cimport prefer_huge_pages
from fasttag._sparse.key_index cimport KeyIndex
from fasttag._sparse.name_index cimport scramble
from fasttag._sparse.vector cimport round_up

cdef enum:
    HUGE_PAGE = 1 << 21
    DENSE_SHARE = 4


@cython.final
cdef class Lookups:
    pass


@cython.final
cdef class RowTable:
    def __init__(self, model):
        self.model = model
        self.n_parts = len(model.labels.parts)
        self.width = round_up(self.n_parts, 8)
        self.arenas = []
        codes = self._lay_out_rows()

        templates = model.features.templates
        attributes = list(model.features.vocabulary.tables)
        by_offset, across = {0: []}, []
        for t, template in enumerate(templates):
            offsets = {offset for _, offset in template.atoms} or {0}
            if len(offsets) == 1 and CASING not in attributes_of([template]):
                by_offset.setdefault(offsets.pop(), []).append(t)
            else:
                across.append(t)
        self.reach = max([abs(offset) for t in templates for _, offset in t.atoms], default=0)
        self.offsets = list(by_offset)
        self.offset_starts = np.cumsum([0, *map(len, by_offset.values())]).tolist()
        self.of_word = self._lookups(
            sum(by_offset.values(), []), lambda name, offset: attributes.index(name), codes
        )

        # A word keeps only the values that templates across words read; casing comes last.
        shared = [name for name in attributes_of([templates[t] for t in across]) if name != CASING]
        self.shared_attributes = [attributes.index(name) for name in shared]
        self.casing_column = len(shared)
        self.n_shared = round_up(len(shared) + 1, 4)

        def place_of(name, offset):
            return len(shared) if name == CASING else offset * self.n_shared + shared.index(name)

        self.across_words = self._lookups(across, place_of, codes)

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

    cdef Lookups _lookups(self, templates, place_of, codes):
        features = self.model.features
        cdef Lookups lookups = Lookups()
        cdef KeyIndex index
        cdef const int64_t[::1] keys
        cdef const int32_t[::1] own_codes
        cdef Py_ssize_t i
        cdef uint64_t bit
        cdef uint8_t* filter
        cdef KeySlot* slots
        for t in templates:
            keys, own_codes = features.keys(t), codes[features.starts[t]:features.starts[t + 1]]
            index = KeyIndex(keys.shape[0])
            filter = <uint8_t*>self._allocate(index.slots.size())
            for i in range(keys.shape[0]):
                index.put(keys[i], own_codes[i] - 1)
                bit = scramble(keys[i]) >> (index.shift - 3)
                filter[bit >> 3] |= 1 << (bit & 7)
            slots = <KeySlot*>self._allocate(index.slots.size() * sizeof(KeySlot))
            memcpy(slots, index.slots.data(), index.slots.size() * sizeof(KeySlot))
            atoms = features.templates[t].atoms
            n_atoms = max(2, round_up(len(atoms), 2))
            lookups.templates.push_back(Lookup(slots, filter, index.shift, n_atoms))
            for (name, offset), stride in zip(atoms, features.strides(t)):
                lookups.atoms.push_back(Atom(place_of(name, offset), stride))
            lookups.atoms.resize(lookups.atoms.size() + n_atoms - len(atoms), Atom(0, 0))
        return lookups
