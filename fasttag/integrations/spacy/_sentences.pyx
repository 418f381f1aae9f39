"""Split a spaCy document into sentences, by its own boundaries or else by punctuation."""

from libc.stdint cimport int64_t, uint64_t

COLUMNS = ("ORTH", "SENT_START", "IS_SPACE", "IS_PUNCT", "SPACY")
cdef enum:
    ORTH, SENT_START, IS_SPACE, IS_PUNCT, HAS_SPACE


def split_sentences(const uint64_t[:, :] tokens, strings):
    """Return each sentence's words, given `doc.to_array(COLUMNS)`. Whitespace is left out.

    Unless spaCy knows, a sentence ends at a blank line, or after a full stop and its quotes.
    """
    if tokens.shape[1] != len(COLUMNS):
        raise ValueError(f"expected the columns {COLUMNS}")
    cdef list sentences = [], words = None
    cdef bint has_stopped = False, is_attached, is_start
    cdef Py_ssize_t i
    cdef str text
    for i in range(tokens.shape[0]):
        text = strings[tokens[i, ORTH]]
        is_attached = i > 0 and tokens[i, IS_PUNCT] and not tokens[i - 1, HAS_SPACE]
        if tokens[i, SENT_START]:  # 1 or -1 where spaCy knows
            is_start = <int64_t>tokens[i, SENT_START] == 1
        elif tokens[i, IS_SPACE]:
            is_start = has_stopped or text.count("\n") > 1
        else:
            is_start = has_stopped and not is_attached
        if is_start or i == 0:
            words = []
            sentences.append(words)
        if not tokens[i, IS_SPACE]:
            words.append(text)
        has_stopped = (has_stopped and is_attached) or (len(text) == 1 and text[0] in ".!?。！？؟।")
    return sentences
