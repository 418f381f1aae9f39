cdef void protect_patterns(const char* text, Py_ssize_t end, char* rules) noexcept nogil
