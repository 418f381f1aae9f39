"""A list from forms to lemmas, as a minimal acyclic automaton over the forms' bytes in lower case.

Forms that inflect alike share their states, so a million take two or three megabytes, and the array
is searched as it lies in the file. A state is a run of arcs, each `target << 9 | LAST | byte`.
Arc 0 leads to the start. An arc whose byte cannot occur in UTF-8 ends a word, and holds a value.
"""

import numpy as np

from fasttag._formats.model_file import get_array, require
from fasttag._lemmas.changes import change_between, read_changes
from fasttag._lemmas.letters import describe
from fasttag._words.spelling import normalise

cimport cython
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

cdef enum:
    LAST = 0x100
    FORM = 0xFC  # with a spelling added
    LEMMA = 0xFE
    MAX_ARCS = 1 << 22


@cython.final
cdef class WordGraph:
    def __init__(self, arcs, NameIndex changes not None):
        self.arcs, self.changes = arcs, changes

    def __bool__(self):
        return self.arcs.shape[0] > 1

    @classmethod
    def of(cls, lemma_by_form):
        """Build the automaton from a mapping of forms to lemmas."""
        paths, changes, arcs = [], NameIndex(), [0]
        lemmas = {text: describe(normalise(text)) for text in set(lemma_by_form.values()) if text}
        for form, lemma in lemma_by_form.items():
            spelled = describe(normalise(form))
            if spelled and spelled[2] and lemmas.get(lemma):
                change = changes.add(change_between(spelled[0], lemmas[lemma][0]))
                paths.append(path_of(spelled, FORM, change))
        paths += [path_of(spelled, LEMMA, 0) for spelled in lemmas.values() if spelled]
        arcs[0] = add_state(sorted(paths), 0, len(paths), 0, arcs, {(): 0}) << 9 | LAST
        if max(len(arcs), len(changes)) > MAX_ARCS:
            raise ValueError(f"a dictionary of {len(lemma_by_form):,} forms is too large")
        return cls(np.array(arcs, np.int32), changes)

    def to_section(self):
        return {"arcs": np.asarray(self.arcs), "changes": self.changes.to_section()}

    @classmethod
    def from_section(cls, section):
        arcs = get_array(section, "arcs", np.int32, below=1 << 31)
        changes = read_changes(section["changes"])
        is_form = arcs & 0xFE == FORM
        fits = (arcs >> 9 < np.where(is_form, np.int32(len(changes)), np.int32(len(arcs)))).all()
        require(fits and arcs[len(arcs) - 1] & LAST, "an arc leads out of the word list")
        return cls(arcs, changes)

    cdef Listing find(self, const char* lower, Py_ssize_t size) noexcept nogil:
        cdef Listing listing
        listing.changes[SMALL], listing.changes[CAPITAL], listing.lemma_spellings = -1, -1, 0
        cdef const int32_t* arc = &self.arcs[0]
        cdef Py_ssize_t i
        cdef int byte
        for i in range(size + 1):
            if arc[0] & 0xFF >= FORM:
                return listing
            arc = &self.arcs[arc[0] >> 9]
            byte = <unsigned char>lower[i] if i < size else FORM
            while arc[0] & (LAST | 0xFF) < byte:
                arc += 1
            if i < size and arc[0] & 0xFF != byte:
                return listing
        while arc[0] & 0xFF >= FORM:
            if arc[0] & 0xFF >= LEMMA:
                listing.lemma_spellings |= 1 << (arc[0] & 1)
            else:
                listing.changes[arc[0] & 1] = arc[0] >> 9
            if arc[0] & LAST:
                break
            arc += 1
        return listing


cdef bytes path_of(tuple spelled, int end, int value):
    """Return a word's bytes in lower case, then the byte that ends it, then its value."""
    cdef int64_t tail = <int64_t>(end + (spelled[1] != 0)) << 32 | value
    return spelled[0].encode("utf-8", "surrogatepass") + int.to_bytes(tail, 5, "big")


cdef int add_state(list paths, int start, int stop, int depth, list arcs, dict known) except -1:
    """Add the state that these sorted paths reach after `depth` bytes, and return its first arc."""
    cdef vector[int32_t] state
    cdef int end, target
    cdef unsigned char byte
    while start < stop:
        byte, end = (<bytes>paths[start])[depth], start + 1
        while end < stop and <unsigned char>(<bytes>paths[end])[depth] == byte:
            end += 1
        if byte >= FORM:
            target = int.from_bytes(paths[start][depth + 1:], "big")
        else:
            target = add_state(paths, start, end, depth + 1, arcs, known)
        state.push_back(target % MAX_ARCS << 9 | LAST * (end == stop) | byte)
        start = end
    key = tuple(state)
    if key not in known:
        known[key] = len(arcs)
        arcs.extend(key)
    return known[key]
