from fasttag._segmenter.chunk_reader cimport ChunkReader


# What the model's list says of a word. An abbreviation is listed without its last stop.
cdef enum:
    STARTER = 1  # with a capital, it begins a sentence: "The", "Nobody"
    COMMON = 2  # is mostly written in lower case
    SPEECH = 4  # a verb such as "asked"
    UNIT = 8  # is cut from a number: "kg"
    TITLE = 16  # an abbreviation that ends no sentence: "Mrs.", "e.g."
    MODIFIER = 32  # one that a name may follow: "U.S.", "St."
    FINAL = 64  # one that ends its phrase: "etc.", "lbs."
    AMBIGUOUS = 128  # one that is also a word: "No.", "fig."
    CITATION = 256  # a modifier, but only with a capital: "Stat.", "Civ."
    INTERJECTION = 512  # its "!" may stand inside a sentence: "alas"
    LABEL = 1024  # a letter after it is no initial: "vitamin"
    HOMOGRAPH = 2048  # a word that is more often a contraction with no apostrophe: "wont"
    SIGNAL = 4096  # after it, a homograph is the word: "his"
    ABBREVIATION = TITLE | MODIFIER | FINAL | AMBIGUOUS

cdef enum:
    MAX_ABBREVIATION = 5  # letters, in one that is not listed


cdef void mark_english_cuts(ChunkReader reader) noexcept nogil
cdef int classes_before_stop(ChunkReader reader, Py_ssize_t stop, Py_ssize_t* start) noexcept nogil
cdef Py_ssize_t footnote_start(ChunkReader reader) noexcept nogil


cdef inline bint is_alphanumeric(char kind) noexcept nogil:
    return kind in b"Xxd"


cdef inline bint is_markup(char symbol) noexcept nogil:
    return symbol in b"*_`~"
