# cython: boundscheck=True
"""The inner loop of `pos_tag`: from the treebank's tags to NLTK's tags."""

cimport cython


@cython.final
cdef class Retagger:
    """A word tagged t gets `tags_by_word.get(word, tags)[t]`, or keeps a tag that is not there."""

    cdef dict tags, tags_by_word, escapes
    cdef Py_ssize_t longest

    def __init__(self, dict tags not None, dict tags_by_word not None, dict escapes not None):
        self.tags, self.tags_by_word, self.escapes = tags, tags_by_word, escapes
        self.longest = max(map(len, tags_by_word), default=0)

    def unescaped(self, list sentences not None):
        """Return the same lists, unless they have a word such as -LRB-."""
        cdef list words
        for words in sentences:
            for word in words:
                if type(word) is str and len(<str>word) == 5 and (<str>word)[0] == "-":
                    return [[self._unescaped(word) for word in words] for words in sentences]
        return sentences

    cdef _unescaped(self, word):
        return self.escapes.get(word, word) if isinstance(word, str) else word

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
                labels[i] = tags.get(labels[i], labels[i])
        return label_lists
