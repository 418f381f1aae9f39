"""The parser of CoNLL-U. It checks rows and finds their cells, with no Python object for each."""

import numpy as np

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memcmp, memcpy
from libcpp.string cimport string
from libcpp.vector cimport vector

cdef enum:
    N_COLUMNS = 10

cdef struct Cell:
    int32_t start, end

cdef struct WordRow:
    Cell cells[N_COLUMNS]


@cython.final
cdef class ConlluRows:
    """The word rows of whole sentences. If `has_fault`, parsing stopped after `n_lines` lines."""

    cdef readonly bytes data
    cdef readonly Py_ssize_t n_lines
    cdef readonly bint has_fault
    cdef readonly vector[int64_t] lengths  # of the sentences that have words
    cdef readonly vector[int32_t] word_lines
    cdef vector[WordRow] rows
    cdef const char* text
    cdef int64_t n_words, range_end, range_line  # in the sentence so far

    def __init__(self, str text not None):
        self.data = text.encode("utf-8", "replace")
        self.text = self.data
        cdef Py_ssize_t size = len(self.data)
        if size >> 31:
            raise ValueError("a sentence of CoNLL-U must be shorter than 2 GB")
        with nogil:
            self.has_fault = not self.parse(self.text + size)

    def column(self, int index):
        """Return each word's cell in a column."""
        return [
            self.text[self.rows[i].cells[index].start:self.rows[i].cells[index].end].decode()
            for i in range(self.rows.size())
        ]

    def column_buffers(self, int index):
        """Return the bytes of a column's cells end to end, and the size of each."""
        data, sizes = np.empty(len(self.data) + 1, np.uint8), np.empty(self.rows.size(), np.int64)
        cdef uint8_t[::1] out = data
        cdef int64_t[::1] size_view = sizes
        cdef size_t i, n_bytes = 0
        cdef Cell cell
        with nogil:
            for i in range(self.rows.size()):
                cell = self.rows[i].cells[index]
                size_view[i] = cell.end - cell.start
                memcpy(&out[n_bytes], self.text + cell.start, size_view[i])
                n_bytes += size_view[i]
        return data[:n_bytes], sizes

    def replaced(self, changes):
        """Return the data with new columns, each given as (index, an id for each word, tags)."""
        cdef vector[int] indices
        cdef vector[const int32_t*] all_ids
        cdef vector[vector[string]] all_tags
        cdef const int32_t[::1] ids
        changes = sorted(changes)  # keeps alive the arrays that `all_ids` points into
        for index, ids, tags in changes:
            indices.push_back(index)
            all_ids.push_back(&ids[0])
            all_tags.push_back([tag.encode() for tag in tags])
        cdef string out
        cdef size_t i, k, copied = 0, size = len(self.data)
        cdef Cell cell
        with nogil:
            out.reserve(2 * size)
            for i in range(self.rows.size()):
                for k in range(indices.size()):
                    cell = self.rows[i].cells[indices[k]]
                    out.append(self.text + copied, cell.start - copied)
                    out.append(all_tags[k][all_ids[k][i]])
                    copied = cell.end
            out.append(self.text + copied, size - copied)
        return out

    cdef bint parse(self, const char* end) except -1 nogil:
        cdef const char* line = self.text
        cdef const char* stop
        cdef const char* following
        while line < end:
            stop = line
            while stop < end and stop[0] != c'\n' and stop[0] != c'\r':
                stop += 1
            following = stop + 1 + (stop[0] == c'\r' and stop[1] == c'\n')
            while line[0] == c' ' or stop - line >= 3 and memcmp(line, b"\xef\xbb\xbf", 3) == 0:
                line += 1 if line[0] == c' ' else 3
            while stop > line and (stop - 1)[0] in b" \t\v\f":
                stop -= 1
            if not (self.end_sentence() if stop == line else self.parse_row(line, stop)):
                return False
            line = following
            self.n_lines += 1
        return self.end_sentence()

    cdef bint parse_row(self, const char* line, const char* stop) except -1 nogil:
        if line[0] == c'#':
            return True
        cdef WordRow row
        if not find_cells(row.cells, self.text, line, stop):
            return False
        cdef const char* id_end = self.text + row.cells[0].end
        cdef int64_t last, number = read_number(&line)
        if number == self.n_words + 1 and line == id_end:
            self.rows.push_back(row)
            self.word_lines.push_back(self.n_lines)
            self.n_words += 1
            return True
        cdef char mark = line[0]
        if number < 0 or mark not in b"-.":
            return False
        line += 1
        last = read_number(&line)
        if mark == c'-':
            if not self.range_end < number == self.n_words + 1 <= last:
                return False
            self.range_end, self.range_line = last, self.n_lines
        return last >= 0 and line == id_end

    cdef bint end_sentence(self) except -1 nogil:
        if self.range_end > self.n_words:
            self.n_lines = self.range_line
            return False
        if self.n_words:
            self.lengths.push_back(self.n_words)
        self.n_words = self.range_end = 0
        return True


cdef inline bint find_cells(
    Cell* cells, const char* text, const char* line, const char* stop
) noexcept nogil:
    """Return whether there are ten cells and none is empty. Spaces around each are left out."""
    cdef int32_t[N_COLUMNS + 1] starts
    cdef int32_t i, start, end, n_cells = 1
    starts[0] = line - text
    while line < stop and n_cells <= N_COLUMNS:
        starts[n_cells] = line + 1 - text
        n_cells += line[0] == c'\t'
        line += 1
    if n_cells != N_COLUMNS:
        return False
    starts[N_COLUMNS] = stop + 1 - text
    for i in range(N_COLUMNS):
        start, end = starts[i], starts[i + 1] - 1
        while start < end and text[start] == c' ':
            start += 1
        while start < end and text[end - 1] == c' ':
            end -= 1
        if start == end:
            return False
        cells[i] = Cell(start, end)
    return True


cdef inline int64_t read_number(const char** cursor) noexcept nogil:
    """Return the number of up to nine digits at the cursor, or -1 if there is none."""
    cdef const char* start = cursor[0]
    cdef int64_t number = 0
    while c'0' <= cursor[0][0] <= c'9' and cursor[0] - start < 9:
        number = 10 * number + cursor[0][0] - c'0'
        cursor[0] += 1
    return number if cursor[0] > start else -1
