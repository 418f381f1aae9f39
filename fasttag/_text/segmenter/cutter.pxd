cimport cython
from libc.stdint cimport int32_t, int64_t
from libcpp.string cimport string
from libcpp.vector cimport vector

from fasttag._core.indexes cimport NameIndex
from fasttag._text.batch cimport TokenBatch
from fasttag._text.english cimport rules as english
from fasttag._text.segmenter.chunk_cache cimport VIEW_ROOM, Chunk, ChunkCache, CutWord, Site
from fasttag._text.segmenter.chunk_reader cimport Offsets, Place, Scanner, TrailingRun, Verdict
from fasttag._text.segmenter.segmented cimport Segmented
from fasttag._text.segmenter.sites cimport N_NEIGHBOURS, View
from fasttag._text.vocab cimport Vocab

ctypedef const char* TextPointer

cdef enum EditKind:
    SPELLED  # an entity or a ligature
    HIDDEN  # what is invisible, or the break inside a word
    OPENING_TAG  # between two sentences, it goes with the second
    CLOSING_TAG  # between two sentences, it goes with the first
    OPENING_MARK  # of emphasis, or of a quoted line
    CLOSING_MARK

# The plain form of the first `size` bytes of a string. If `size` is 0, they are plain already.
cdef struct Reading:
    EditKind kind
    Py_ssize_t size
    string plain

# Offsets count code points, from the start of the paragraph.
cdef struct Replacement:
    EditKind kind
    int64_t start, end
    int64_t plain_start, plain_end

# What is known of a paragraph's lines so far.
cdef struct LineState:
    int depth  # of the last line's quotation
    bint is_table, is_dialogue
    bint has_row, has_speaker  # the last line has

# A paragraph's emphasis with one kind of mark.
cdef struct Emphasis:
    Py_ssize_t n_open
    const char* searched  # to the next closing marks, or else to the paragraph's end
    bint is_closed  # there


@cython.final
cdef class WebText:
    cdef const char* start  # of the paragraph that was found last
    cdef const char* end
    cdef int64_t length  # in code points
    cdef string plain
    cdef Segmented plain_words  # for the caller to fill
    cdef vector[Py_ssize_t] marks  # the restored tokens that are marks, for the caller to clear
    cdef vector[TextPointer] breaks  # after each tab or line of a list, for the caller to clear

    cdef object words
    cdef string emphasis_marks
    cdef bint by_line
    cdef LineState layout
    cdef Emphasis emphases[3]  # by mark
    cdef Scanner spaces
    cdef NameIndex candidates
    cdef vector[Reading] readings
    cdef vector[Replacement] edits
    cdef const char* cursor  # how far the paragraph has been copied, or restored
    cdef int64_t position  # of the cursor
    cdef int64_t origin  # of the paragraph in its text
    cdef const Replacement* edit  # the next to restore
    cdef int64_t shift  # turns a plain offset before that edit into an offset in the original
    cdef bint has_ended  # the sentence is over, though closing tags may still join it

    cdef bint find_paragraph(self, const char* text, const char* end, bint by_line) except -1 nogil
    cdef int restore(self, Segmented out, int64_t origin) except -1 nogil
    cdef bint _is_blank_line(self, const char* text) noexcept nogil
    cdef const char* _read_markup(self, const char* text) except NULL nogil
    cdef const char* _candidate_end(self, const char* text) noexcept nogil
    cdef const char* _start_paragraph(self, const char* text) except NULL nogil
    cdef const char* _read_emphasis(self, const char* text) except NULL nogil
    cdef const char* _read_line(self, const char* space, const char* text) except NULL nogil
    cdef bint _read_line_break(self, const char* start, const char* end) except -1 nogil
    cdef int _replace(
        self, const char* start, const char* end, EditKind kind, const string& plain
    ) except -1 nogil
    cdef int _restore_word(self, Segmented out, Py_ssize_t index) except -1 nogil
    cdef int _pass_edit(self, Segmented out) except -1 nogil
    cdef int _write(self, Segmented out, int64_t start, int64_t end, int flags) except -1 nogil


# A token whose id is still to be found, and the piece of a chunk that will remember it, if any.
cdef struct Unnumbered:
    Py_ssize_t token
    CutWord* piece
    int32_t start


@cython.final
cdef class Cutter:
    cdef ChunkCache cache
    cdef Vocab vocab
    cdef TokenBatch fused_words  # for each form: in lower case, capitalised and in capitals
    cdef int32_t sure
    cdef bint has_joins, has_affixes, is_english

    cdef vector[char] utf8
    cdef Chunk* chunks  # the cache's, until it is next looked in
    cdef vector[Unnumbered] unnumbered
    cdef WebText web_text
    cdef Segmented out
    cdef int64_t work
    cdef bint by_line
    cdef int boundary  # before the next word
    cdef const Scanner* scanner
    cdef TrailingRun trail
    cdef english.SentenceState sentence
    cdef bint needs_rules  # at the next gap, whatever its chunks, as early in a sentence
    cdef bint is_ending  # the sentence, after this chunk and any trailing marks or emoji
    cdef View views[N_NEIGHBOURS]
    cdef char rooms[N_NEIGHBOURS][VIEW_ROOM]

    cpdef Segmented cut(self, source, bint by_line=*)
    cdef bint is_oversized(self) noexcept
    cdef int start(self, source, Py_ssize_t size, bint by_line) except -1
    cdef int cut_string(self, Py_ssize_t size) except -1 nogil
    cdef int finish(self) except -1 nogil
    cdef int cut_text(self, const char* text, Py_ssize_t size) except -1 nogil
    cdef int list_breaks(self, const char* text, Py_ssize_t first_token) except -1 nogil
    cdef int cut_plain_copy(self) except -1 nogil
    cdef int64_t cut_plain(self, const char* text, Py_ssize_t size, int64_t start) except -1 nogil
    cdef void start_sentence(self) noexcept nogil
    cdef int gap_boundary(self, const Place* place, const int32_t* ids) except -1 nogil
    cdef int weigh_gap(
        self, const Place* place, const int32_t* ids, int32_t stop, int32_t join
    ) except -1 nogil
    cdef english.Gap gap_at(self, const int32_t* ids) noexcept nogil
    cdef Verdict judge_gap(self, const Place* place, const int32_t* ids) noexcept nogil
    cdef int site_boundary(
        self, const Place* place, const int32_t* ids, const Site* site, bint is_last
    ) except -1 nogil
    cdef Py_ssize_t expansion(
        self, const Place* place, const int32_t* ids, Offsets start, Offsets end, int after
    ) except -2 nogil
    cdef const View* neighbours(self, const Place* place, const int32_t* ids) except NULL nogil
    cdef int write_plain(self, const Place* place, const int32_t* ids, int n) except -1 nogil
    cdef int write_chunk(self, const Place* place, const int32_t* ids) except -1 nogil
    cdef int write_piece(
        self, const Place* place, const int32_t* ids, Offsets start, Offsets end, int after,
        CutWord* piece
    ) except -1 nogil
    cdef int write_word(self, const char* data, Py_ssize_t size) except -1 nogil
    cdef int extend_word(self, const char* data, Py_ssize_t size) except -1 nogil
    cdef int add_id(self, CutWord* piece, int32_t start) except -1 nogil
    cdef int number_words(self) except -1 nogil
    cdef int write_fused(self, Py_ssize_t expansion, int64_t start, int64_t end) except -1 nogil
