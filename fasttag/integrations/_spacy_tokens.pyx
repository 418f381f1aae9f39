"""From fasttag's words to spaCy's tokens, which spell the text exactly."""

import numpy as np

from libc.stdint cimport int32_t
from libcpp.vector cimport vector

from fasttag._segmenter.segmented cimport Segmented
from fasttag._sparse.arrays cimport to_array


def spacy_tokens(Segmented words not None):
    """The tokens' texts, whether one space follows each, and each one's word, or -1.

    Any other whitespace is a token. A fused form is one token, which stands for its first word.
    """
    cdef str text = words.source
    cdef list texts = [], spaces = []
    cdef vector[int32_t] rows
    cdef Py_ssize_t i, start, end, position = 0, n_words = words.word_starts.size()
    cdef bint has_space
    for i in range(n_words + 1):
        start = words.word_starts[i] if i < n_words else len(text)
        if start > position:
            texts.append(text[position:start])
            spaces.append(False)
            rows.push_back(-1)
        if i < n_words and start >= position:
            end = words.word_ends[i]
            has_space = end < len(text) and text[end] == " "
            texts.append(text[start:end])
            spaces.append(has_space)
            rows.push_back(i)
            position = end + has_space
    return texts, spaces, to_array(rows.data(), rows.size(), np.int32)
