from fasttag._batches.batch cimport Batch


cdef class Annotator:
    cdef object stage

    cdef int run(self, Batch batch, Py_ssize_t first_index) except -1
