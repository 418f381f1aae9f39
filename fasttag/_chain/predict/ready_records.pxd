cimport cython

from fasttag._chain.predict.records cimport Records
from fasttag._sparse.arena cimport Arena


@cython.final
cdef class ReadyRecords:
    cdef Arena arena
    cdef char* memory
    cdef object offsets  # of each ready word's record
