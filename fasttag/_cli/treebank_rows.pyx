"""Read and retag CoNLL-U without a Python object for each row.

Only text that is plainly right is taken. `_formats.conllu` reads the rest, and explains its faults.
"""

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memchr, memcpy
from libcpp.vector cimport vector

from fasttag._text.batch cimport TokenBatch

cdef enum:
    N_COLUMNS = 10
    FORM = 1
    LEMMA = 2
    N_LAYERS = 4  # LEMMA, UPOS, XPOS and FEATS

cdef struct LayerCells:
    int32_t starts[N_LAYERS + 1]

cdef struct NewCells:
    int layer
    const int32_t* ids
    const char* text
    const int64_t* starts


def plain_rows(str text not None):
    """None if anything in these sentences is wrong or unusual."""
    cdef TreebankRows rows = TreebankRows()
    rows.data = text.encode("utf-8", "surrogatepass")
    cdef const char* data = rows.data
    cdef Py_ssize_t size = len(rows.data)
    cdef bint is_plain
    with nogil:
        is_plain = rows.read(data, data + size)
    return rows if is_plain else None


@cython.final
cdef class TreebankRows:
    cdef readonly bytes data
    cdef readonly TokenBatch words
    cdef readonly Py_ssize_t n_lines
    cdef vector[LayerCells] cells
    cdef int64_t n_words, last_fused  # in the sentence so far

    def __init__(self):
        self.words = TokenBatch()

    def retagged(self, changes):
        """Each change is (column, an id for each word, a batch of the ids' tags), left to right."""
        cdef vector[NewCells] news
        cdef const int32_t[::1] ids
        cdef TokenBatch tags
        cdef Py_ssize_t i, size = len(self.data)
        changes = list(changes)  # whose items own what `news` points to
        for column, ids, tags in changes:
            news.push_back(
                NewCells(column - LEMMA, &ids[0], tags.text.data(), tags.token_starts.data())
            )
            for i in range(<Py_ssize_t>self.cells.size()):
                size += tags.token_size(ids[i])
        cdef vector[char] out = vector[char](size)
        cdef const char* data = self.data
        cdef Py_ssize_t data_size = len(self.data)
        with nogil:
            size = self.write(out.data(), data, data_size, news) - out.data()
        return PyBytes_FromStringAndSize(out.data(), size)

    cdef char* write(
        self, char* out, const char* data, Py_ssize_t size, const vector[NewCells]& news
    ) noexcept nogil:
        cdef Py_ssize_t i, copied = 0
        cdef const int64_t* tag
        cdef const int32_t* cell
        cdef size_t k
        for i in range(<Py_ssize_t>self.cells.size()):
            for k in range(news.size()):
                cell, tag = &self.cells[i].starts[news[k].layer], news[k].starts + news[k].ids[i]
                out = put(out, data + copied, cell[0] - copied)
                out = put(out, news[k].text + tag[0], tag[1] - tag[0])
                copied = cell[1] - 1
        return put(out, data + copied, size - copied)

    cdef bint read(self, const char* data, const char* end) except -1 nogil:
        cdef const char* line = data
        cdef const char* newline
        cdef const char* stop
        while line < end:
            newline = <const char*>memchr(line, c'\n', end - line)
            if newline == NULL:
                return False
            stop = newline - (newline > line and (newline - 1)[0] == c'\r')
            if stop == line:
                if not self.end_sentence():
                    return False
            elif line[0] == c'#':
                if memchr(line, c'\r', stop - line):
                    return False
            elif not self.read_row(data, line, stop):
                return False
            line = newline + 1
            self.n_lines += 1
        return self.end_sentence()

    cdef bint read_row(self, const char* data, const char* line, const char* stop) except -1 nogil:
        cdef const char* starts[N_COLUMNS + 1]
        if not find_cells(starts, line, stop):
            return False
        cdef const char* cursor = line
        cdef int64_t last, number = read_number(&cursor)
        cdef char mark = cursor[0]
        cdef LayerCells cells
        cdef int i
        if mark == c'\t' and number == self.n_words + 1:
            self.words.add_token(starts[FORM], starts[FORM + 1] - 1 - starts[FORM])
            for i in range(N_LAYERS + 1):
                cells.starts[i] = starts[LEMMA + i] - data
            self.cells.push_back(cells)
            self.n_words += 1
            return True
        if mark != c'-' and mark != c'.':
            return False
        cursor += 1
        last = read_number(&cursor)
        if mark == c'-':
            if not self.last_fused < number == self.n_words + 1 <= last:
                return False
            self.last_fused = last
        return number > 0 and last > 0 and cursor[0] == c'\t'

    cdef bint end_sentence(self) except -1 nogil:
        if self.last_fused > self.n_words:
            return False
        if self.n_words:
            self.words.end_sentence()
        self.n_words = self.last_fused = 0
        return True


cdef inline bint find_cells(const char** starts, const char* line, const char* stop) noexcept nogil:
    """Whether there are ten, and none is empty or has a space at an edge."""
    cdef int i, n_cells = 1
    cdef bint has_return = False
    starts[0] = line
    while line < stop and n_cells <= N_COLUMNS:
        starts[n_cells] = line + 1
        n_cells += line[0] == c'\t'
        has_return |= line[0] == c'\r'
        line += 1
    if n_cells != N_COLUMNS or has_return:
        return False
    starts[N_COLUMNS] = stop + 1
    for i in range(N_COLUMNS):
        if starts[i + 1] == starts[i] + 1 or c' ' in (starts[i][0], (starts[i + 1] - 2)[0]):
            return False
    return True


cdef inline int64_t read_number(const char** cursor) noexcept nogil:
    """0 for none, or for one that starts with a zero. Stops at a million."""
    cdef int64_t number = 0
    while c'0' + (number == 0) <= cursor[0][0] <= c'9' and number < 1000000:
        number = 10 * number + cursor[0][0] - c'0'
        cursor[0] += 1
    return number


cdef inline char* put(char* out, const char* data, Py_ssize_t size) noexcept nogil:
    return <char*>memcpy(out, data, size) + size
