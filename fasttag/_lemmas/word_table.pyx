"""Strings, each with rows of three integers: a part of speech, a value and a detail."""

from functools import partial

import numpy as np

from fasttag._formats.model_file import get_array

cimport cython


@cython.final
cdef class WordTable:
    def __init__(self, NameIndex words not None, sizes, rows):
        self.words, self.rows = words, rows
        self.starts = np.append(0, np.cumsum(sizes, dtype=np.int64))

    @classmethod
    def of(cls, dict rows_by_word):
        rows = [row for word_rows in rows_by_word.values() for row in word_rows]
        sizes = list(map(len, rows_by_word.values()))
        return cls(NameIndex(rows_by_word), sizes, np.array(rows, np.int32).reshape(-1, 3))

    def to_section(self):
        parts_of_speech, values, details = np.asarray(self.rows).T
        return {
            "words": self.words.to_section(),
            "sizes": np.diff(self.starts),
            "parts_of_speech": parts_of_speech,
            "values": values,
            "details": details,
        }

    @classmethod
    def from_section(cls, section, n_values):
        """Read a stored table. Only its values are used as indices, so only they are bounded."""
        words = NameIndex.from_section(section["words"])
        read = partial(get_array, section, dtype=np.int32, narrow=True)
        sizes = read("sizes", shape=(len(words),), below=1 << 31)
        shape = (int(sizes.sum()),)
        columns = [
            read("parts_of_speech", shape=shape),
            read("values", shape=shape, below=n_values),
            read("details", shape=shape),
        ]
        return cls(words, sizes, np.stack(columns, axis=1, dtype=np.int32))
