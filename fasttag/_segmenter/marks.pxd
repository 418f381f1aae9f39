from fasttag._segmenter.chunk_reader cimport ChunkReader

cdef enum Verdict:
    NO, YES, UNDECIDED

cdef enum:  # what the rules see of a chunk
    STARTS_CAPITAL = 1  # after any opening marks
    STARTS_SMALL = 2
    OPENS_QUOTE = 4
    ENDS_IN_WORD = 8  # or in a comma
    HAS_END_MARK = 16  # last, but for closing marks
    ENDS_FIRMLY = 32  # in ? or !, or in an end mark and a closing quote, unlike any abbreviation
    IS_TRAILING = 64  # it has only closing marks, end marks and the like
    HAS_NO_WORD = 128
    STARTS_CASELESS = 256
    STARTS_NAME = 512  # with a capital, and it is no common word
    ENDS_IN_INITIAL = 1024
    ENDS_IN_ELLIPSIS = 2048
    IS_OPENING = 4096  # it is one opening bracket or quote

    # Unless a chunk has one of these, no rule applies to the space before it, or after it.
    RULES_BEFORE = HAS_NO_WORD | OPENS_QUOTE
    RULES_AFTER = HAS_NO_WORD | ENDS_FIRMLY | ENDS_IN_INITIAL | ENDS_IN_ELLIPSIS

# What is known of the run of trailing chunks that the sentence has reached.
cdef struct TrailingRun:
    bint has_end_mark  # in the run or just before it
    bint is_whole_sentence  # the sentence has nothing else so far


cdef int marks_of(ChunkReader reader) noexcept nogil
cdef Verdict judge_trailing(int left, int right, bint is_last, TrailingRun* trail) noexcept nogil
cdef Verdict judge_marks(int left, int right) noexcept nogil
cdef Verdict judge_inner_marks(ChunkReader reader, Py_ssize_t unit) noexcept nogil
