"""Let Ctrl-C stop compiled loops, which Python cannot interrupt by itself."""

from fasttag._threads import stop_if_abandoned

from cpython.exc cimport PyErr_CheckSignals


cdef int check_interrupts() except -1 nogil:
    with gil:
        PyErr_CheckSignals()
        stop_if_abandoned()
    return 0
