"""What segmenting gives: a batch of words, and their offsets in arrays."""

import numpy as np

cimport cython

from fasttag._sparse.arrays cimport to_array


@cython.final
cdef class Segmented:
    """The sentences of one or more texts. Offsets count code points from the start of each."""

    def __cinit__(self, source):
        self.source = source
        self.batch = TokenBatch()
        self.text_starts.push_back(0)

    @property
    def starts(self):
        return to_array(self.word_starts.data(), self.word_starts.size(), np.int64)

    @property
    def ends(self):
        return to_array(self.word_ends.data(), self.word_ends.size(), np.int64)

    @property
    def continues(self):
        """For each word, whether it belongs to the same multiword token as the word before.

        Such a token is the text from its first word's start to its last word's end.
        """
        cdef bytes flags = (<char*>self.flags.data())[:self.flags.size()]
        return np.frombuffer(flags, np.uint8) & CONTINUES != 0

    @property
    def text_offsets(self):
        """Text i is the sentences from text_offsets[i] to text_offsets[i + 1]."""
        return to_array(self.text_starts.data(), self.text_starts.size(), np.int64)
