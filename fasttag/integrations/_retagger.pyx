# cython: boundscheck=True
"""The inner loop of `pos_tag`: from the treebank's tags to NLTK's tags."""

cimport cython


@cython.final
cdef class Retagger:
    """A word tagged t gets `tags_by_word.get(word, tags)[t]`."""

    cdef dict tags, tags_by_word
    cdef Py_ssize_t longest

    def __init__(self, dict tags not None, dict tags_by_word not None):
        self.tags, self.tags_by_word = tags, tags_by_word
        self.longest = max(map(len, tags_by_word))

    def retag(self, list sentences not None, list label_lists not None):
        """Put each token's tag in place of its label, and return those lists."""
        cdef list words, labels
        cdef dict tags
        cdef Py_ssize_t s, i
        for s in range(len(sentences)):
            words, labels = sentences[s], label_lists[s]
            for i in range(len(labels)):
                tags = self.tags
                if len(words[i]) <= self.longest:
                    tags = self.tags_by_word.get(words[i], tags)
                labels[i] = tags[labels[i]]
        return label_lists
