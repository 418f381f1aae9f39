cimport cython
from libc.stdint cimport int32_t, uint32_t, uint64_t, uint8_t
from libcpp.vector cimport vector

from fasttag._core.indexes cimport KeyIndex, Name
from fasttag._text.vocab cimport Spelling

cdef enum NameTrait:
    IS_CONNECTOR = 1
    IS_HYPHEN = 2
    IS_COMMA = 4
    IS_SUFFIX = 8
    IN_CAPITALS = 16

# A word as names are compared: without its case and its stops.
cdef struct NameWord:
    uint32_t hash
    char initial  # in lower case, or 0 if that is not ASCII
    uint8_t traits

# How a form is related to the name that it stands for. The order is that of LINKS.
cdef enum Link:
    SAME, WITHOUT_SUFFIX, SURNAME, ACRONYM, GIVEN_NAME, PART, N_LINKS

# Which short forms a type of name has.
cdef enum Bearer:
    PERSON, ORGANISATION, OTHER_BEARER

cdef struct Antecedent:
    int32_t name, kind
    Link link
    float lead  # of its type over the next best, at its clearest mention


cdef NameWord name_word(Spelling spelling) noexcept nogil
cdef uint32_t stable_hash(Name text) noexcept nogil
cdef Bearer bearer_of(label)


cdef inline uint32_t extended(uint32_t key, uint32_t value) noexcept nogil:
    """Return the key of a sequence with one more value. The key of none is 0."""
    cdef uint64_t product = (<uint64_t>key << 32 | value ^ 0x5BD1E995U) * 0x9E3779B97F4A7C15ULL
    return <uint32_t>(product >> 32) ^ <uint32_t>product


@cython.final
cdef class EarlierNames:
    cdef KeyIndex forms
    cdef vector[Antecedent] antecedents
    cdef uint64_t text  # the high bits of this text's keys
    cdef Py_ssize_t n_forms  # in this text
    cdef int32_t n_names
    cdef list full_names

    cdef int start_text(self) except -1 nogil
    cdef int32_t remember(
        self, const NameWord* words, Py_ssize_t n, int32_t kind, Bearer bearer, float lead
    ) except -1 nogil
    cdef int _add_short_forms(
        self, const NameWord* words, Py_ssize_t n, Antecedent name, Bearer bearer
    ) except -1 nogil
    cdef int _add_acronyms(
        self, const NameWord* words, Py_ssize_t n, Antecedent name
    ) except -1 nogil
    cdef int _add(self, uint32_t key, Antecedent name, Link link) except -1 nogil

    cdef inline Antecedent* recall(self, uint32_t key, bint in_capitals) noexcept nogil:
        """Return what the words with this key stand for, or NULL."""
        cdef int32_t index = self.forms.find(self.text | key)
        if index < 0 or self.antecedents[index].link == ACRONYM and not in_capitals:
            return NULL
        return &self.antecedents[index]
