cdef void protect_patterns(const char* text, Py_ssize_t end, char* rules) noexcept nogil
cdef Py_ssize_t match_emoticon(const char* text, Py_ssize_t start, Py_ssize_t end) noexcept nogil
