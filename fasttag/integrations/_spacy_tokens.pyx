"""From fasttag's words to spaCy's tokens, which spell the text exactly."""

import numpy as np

from libc.stdint cimport int32_t, int64_t
from libcpp.vector cimport vector

from fasttag._segmenter.segmented cimport Segmented
from fasttag._sparse.arrays cimport to_array


def spacy_tokens(Segmented words not None, list texts not None):
    """Each text's tokens and whether one space follows each; and every token's word, or -1.

    Any other whitespace is a token. A fused form is one token, which stands for its first word.
    """
    cdef const int64_t[::1] first_words = words.batch.sentence_offsets()[words.text_offsets]
    if len(texts) != first_words.shape[0] - 1:
        raise ValueError("these are not the texts that were segmented")
    cdef vector[int32_t] rows
    cdef list spelled = []
    cdef Py_ssize_t i
    for i in range(len(texts)):
        spelled.append(spell(texts[i], words, first_words[i], first_words[i + 1], rows))
    return spelled, to_array(rows.data(), rows.size(), np.int32)


cdef tuple spell(
    str text, Segmented words, Py_ssize_t first, Py_ssize_t stop, vector[int32_t]& rows
):
    cdef list tokens = [], spaces = []
    cdef Py_ssize_t i, start, end, position = 0
    cdef bint has_space
    for i in range(first, stop + 1):
        start = words.word_starts[i] if i < stop else len(text)
        if start > position:
            tokens.append(text[position:start])
            spaces.append(False)
            rows.push_back(-1)
        if i < stop and start >= position:
            end = words.word_ends[i]
            has_space = end < len(text) and text[end] == " "
            tokens.append(text[start:end])
            spaces.append(has_space)
            rows.push_back(i)
            position = end + has_space
    return tokens, spaces
