from libc.stdint cimport int32_t

from fasttag._sparse.name_index cimport Name, NameIndex


cdef enum:
    MAX_LETTERS = 48
    MAX_TEXT = 4 * MAX_LETTERS


cpdef enum Capitals:
    NONE, FIRST, ALL, SOME, N_CAPITALS


# A short text as written and in lower case, with where each character starts in each.
cdef struct Letters:
    int n
    Capitals capitals
    bint is_word
    const char* text
    char lower[MAX_TEXT + 8]
    int32_t starts[MAX_LETTERS + 1]
    int32_t lower_starts[MAX_LETTERS + 1]


cdef bint read_letters(Letters* letters, const char* text, Py_ssize_t size) noexcept nogil
cdef char* write_capitalised(char* out, const char* text, Py_ssize_t size) noexcept nogil
cdef char* write_changed(
    char* out, const Name* word, NameIndex changes, int32_t change
) noexcept nogil
