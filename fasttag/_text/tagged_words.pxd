from libc.stdint cimport int32_t


cdef inline Py_ssize_t take_value(const char* data, Py_ssize_t size, int32_t* value) noexcept nogil:
    """Read the last value of a tagged word, and return the size of what comes before it."""
    cdef unsigned char byte = 0x80
    cdef int shift = 0
    value[0] = 0
    while byte & 0x80:
        size -= 1
        byte = data[size]
        value[0] |= (byte & 0x7F) << shift
        shift += 7
    return size
