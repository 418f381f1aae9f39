from libc.stdint cimport int64_t

cdef enum:
    WORK_BETWEEN_CHECKS = 1 << 25  # in additions, about: some hundredths of a second
    TOKEN_WORK = 1 << 9
    # Work on fewer keeps the GIL. Beside a busy thread, getting it back takes milliseconds.
    MANY_TOKENS = 128

cdef int check_interrupts() except -1 nogil


cdef inline int count_work(int64_t* done, int64_t work) except -1 nogil:
    """Check for Ctrl-C now and then. Every loop whose length the input decides calls this."""
    done[0] += work
    if done[0] > WORK_BETWEEN_CHECKS:
        done[0] = 0
        check_interrupts()
    return 0
