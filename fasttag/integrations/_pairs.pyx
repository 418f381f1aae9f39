# cython: boundscheck=True
"""The inner loop of `pos_tag`: (token, tag) pairs, where a few words have tags of their own."""

cimport cython

cdef extern from "Python.h":
    int PyGC_Disable()
    int PyGC_Enable()
    void PyObject_GC_UnTrack(void*)


@cython.final
cdef class Pairer:
    """A word with label i has the tag `tags_by_word.get(word, tags)[i]`."""

    cdef list tags
    cdef dict tags_by_word
    cdef Py_ssize_t longest

    def __init__(self, list tags not None, dict tags_by_word not None):
        self.tags, self.tags_by_word = tags, tags_by_word
        self.longest = max(map(len, tags_by_word))

    def pair(self, list sentences not None, list labels not None):
        """The pairs of each sentence, given a list of labels for each."""
        # Each few hundred new pairs would have the collector walk the caller's objects for nothing.
        cdef bint was_collecting = PyGC_Disable()
        try:
            return [self._pair(words, labels[s]) for s, words in enumerate(sentences)]
        finally:
            if was_collecting:
                PyGC_Enable()

    cdef list _pair(self, list words, list labels):
        cdef list tags, pairs = [None] * len(labels)
        cdef Py_ssize_t i
        for i in range(len(labels)):
            word = words[i]
            # Most words are spared being hashed.
            tags = self.tags if len(word) > self.longest else self.tags_by_word.get(word, self.tags)
            pairs[i] = pair = (word, tags[<Py_ssize_t>labels[i]])
            if type(word) is str:  # as the collector would, on its first visit
                PyObject_GC_UnTrack(<void*>pair)
        return pairs
