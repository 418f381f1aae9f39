"""Adds the rows of the templates that read several words, for a list of tokens.

Each loop does one thing at every token, and has no branch that depends on the text. So the
processor runs ahead, and the cache misses of many tokens overlap.
"""

cimport cython

from fasttag._chain.features.describer cimport NO_CLASS
from fasttag._chain.predict.records cimport kept_value
from fasttag._chain.predict.template_table cimport Atom, Conjunction, KeyDigit
from fasttag._sparse.frozen_index cimport FrozenSlot, slot_for
from fasttag._sparse.platform cimport prefetch, unless_equal
from fasttag._sparse.vector cimport casing_at, index_at


@cython.final
cdef class Conjunctions:
    """Takes up to `n_tokens` at a time. Each thread needs one."""

    def __init__(self, TemplateTable table not None, int n_tokens):
        self.table = table
        self.values.resize((table.atoms.size() + 1) * n_tokens)
        self.searches.resize(table.conjunctions.size() * n_tokens)
        self.codes.resize(self.searches.size())

    cdef void add(
        self, int16_t* sums, const Record** window, const Place* places, int n
    ) noexcept nogil:
        """Add the rows at the i-th of the places to row i of the sums."""
        self._read_atoms(window, places, n)
        self._start_searches(n)
        self._finish_searches(n)
        self.table.weights.add(sums, self.codes.data(), self.table.conjunctions.size(), n)

    cdef void _start_searches(self, int n) noexcept nogil:
        cdef const KeyDigit* digits = self.table.digits.data()
        cdef const uint32_t* values = self.values.data()
        cdef Search* searches = self.searches.data()
        cdef Conjunction conjunction
        for conjunction in self.table.conjunctions:
            # A known number of digits unrolls the inner loop.
            if conjunction.n_digits == 2:
                start_searches(conjunction, digits, 2, values, n, searches)
            elif conjunction.n_digits == 3:
                start_searches(conjunction, digits, 3, values, n, searches)
            else:
                start_searches(conjunction, digits, conjunction.n_digits, values, n, searches)
            digits, searches = digits + conjunction.n_digits, searches + n

    cdef void _finish_searches(self, int n) noexcept nogil:
        cdef const Search* searches = self.searches.data()
        cdef int32_t* codes = self.codes.data()
        cdef const FrozenSlot* slot
        cdef Conjunction conjunction
        cdef int i
        for conjunction in self.table.conjunctions:
            if conjunction.codes_by_key:
                for i in range(n):
                    codes[i] = (<const int32_t*>searches[i].slot)[0]
            else:
                for i in range(n):
                    slot = <const FrozenSlot*>searches[i].slot
                    codes[i] = slot.value & -<int32_t>(slot.hash == searches[i].key)
            searches, codes = searches + n, codes + n

    cdef void _read_atoms(self, const Record** window, const Place* places, int n) noexcept nogil:
        """Write each atom's n values, and then those of the sentence's casing."""
        cdef uint32_t* values = self.values.data()
        cdef const Record** shifted
        cdef Atom atom
        cdef Py_ssize_t i
        for atom in self.table.atoms:
            if atom.step:
                for i in range(n):
                    values[i] = nearest_class(window + index_at(places[i]), atom)
            else:
                shifted = window + atom.offset
                for i in range(n):
                    values[i] = kept_value(shifted[index_at(places[i])], atom.kept)
            values += n
        for i in range(n):
            values[i] = casing_at(places[i])


cdef inline uint32_t nearest_class(const Record** token, Atom atom) noexcept nogil:
    cdef uint32_t value = NO_CLASS
    cdef const Record** other = token + atom.offset
    while other != token:
        value = unless_equal(kept_value(other[0], atom.kept), NO_CLASS, value)
        other += atom.step
    return value


cdef inline void start_searches(
    Conjunction conjunction, const KeyDigit* digits, int n_digits, const uint32_t* values, int n,
    Search* searches
) noexcept nogil:
    cdef const void* slot
    cdef uint64_t key
    cdef Py_ssize_t i, k
    for i in range(n):
        key = 0
        for k in range(n_digits):
            key += values[digits[k].atom * n + i] * digits[k].stride
        if conjunction.codes_by_key:
            slot = conjunction.codes_by_key + key
        else:
            slot = slot_for(conjunction.codes, key)
        prefetch(slot)
        searches[i] = Search(slot, key)
