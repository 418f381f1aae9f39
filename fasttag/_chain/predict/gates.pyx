"""Rules that leave a kind of word only some labels. They are constraints inside the search."""

import numpy as np

cimport cython

from fasttag._batches.batch cimport HAS_LETTERS, IS_BRACKET, IS_HANDLE
from fasttag._sparse.vector cimport OPEN


@cython.final
cdef class Gates:
    """Each argument is a mask of the labels that such a token may have, or None for all.

    A `word` has letters and is no bracket, a `handle` is an @name, and a `foreign_word` or a
    `foreign_mark` is in a sentence of another language. A `lone_bracket` is one that would
    otherwise be in a span without its partner, where `continues_span` marks the labels that begin
    none. A user's constraints overrule them all.
    """

    def __init__(
        self, int n_labels, *, word=None, handle=None, foreign_word=None, foreign_mark=None,
        lone_bracket=None, continues_span=(),
    ):
        masks = [np.ones(n_labels, bool)]

        def number(mask):
            """A mask that would leave a token no label is no rule."""
            if mask is None or all(mask) or not any(mask):
                return 0
            masks.append(mask)
            return len(masks) - 1

        word, handle, self.lone_bracket = number(word), number(handle), number(lone_bracket)
        foreign = number(foreign_mark), number(foreign_word)
        self.has_foreign_rule, self.continues_span = any(foreign), continues_span
        cdef int flags
        for flags in range(N_FLAG_SETS):
            own = handle if flags & IS_HANDLE else 0
            usual = word if flags & (HAS_LETTERS | IS_BRACKET) == HAS_LETTERS else 0
            self.by_flags[0][flags] = own or usual
            self.by_flags[1][flags] = own or foreign[flags & HAS_LETTERS != 0] or usual
        table = np.array(masks, np.uint8)
        self.masks = table
        self.only_labels = np.where(table.sum(1) == 1, table.argmax(1), OPEN).astype(np.int32)
