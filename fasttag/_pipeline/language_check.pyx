"""Notice that a text given to the English model is in another language."""

import warnings

from fasttag._estimator import callers_level

cimport cython

from fasttag._sparse.name_index cimport Name, NameIndex, name_at
from fasttag._text.batch cimport TokenBatch


cdef enum:
    MAX_TOKENS = 200  # of a batch, from its start
    MIN_FOREIGN = 3
    SURELY_ENGLISH = 4  # small words, before any foreign one

ENGLISH = """
    the and of to is that it for with was are you this be have not on at by from or they we he she
    his her but what how do does can will would there their has had were been my your our if I The
    It This We You He She They What How
""".split()
# Small words of other languages in Latin letters, which English text seldom has.
FOREIGN = """
    der die das und ist nicht ein eine einen einem den dem mit von zu sich auf ich sie es wir auch
    wird sind aus nach bei wie aber oder noch im Der Das Ich Sie Wir Es Ein Eine le les des du et
    est une un dans que qui pour pas sur il elle nous vous je ne ce au aux avec sont Je Il Elle Nous
    Les Une Le de la el los las del y en una por con para se su al lo como pero muy os da dos das na
    uma um em com ao mais foi di che non della sono gli nel anche het een van niet zijn dat ik voor
    op te och att det som av inte jag og er ikke til jeg af har ja ei oli ovat mutta ve bir bu ile
    nie jest jak od po za ze sa si je yang dan dengan untuk tidak ini itu yn yr mae ar ac az egy
    hogy nem cu
""".split()

cdef NameIndex WORDS = NameIndex([*ENGLISH, *FOREIGN])
cdef Py_ssize_t N_ENGLISH = len(set(ENGLISH))


@cython.final
cdef class LanguageCheck:
    """Warns once."""

    cdef bint has_warned

    def inspect(self, batch):
        if not self.has_warned and type(batch) is TokenBatch and is_foreign(batch):
            self.has_warned = True
            warnings.warn(
                "this text does not look like English, which is the model's language: choose "
                "another with --lang (in Python, lang=), after `fasttag install`",
                stacklevel=callers_level(),
            )


cdef bint is_foreign(TokenBatch batch) noexcept:
    cdef Py_ssize_t i, index, n_english = 0, n_foreign = 0
    cdef Py_ssize_t n_tokens = min(batch.count_tokens(), MAX_TOKENS)
    cdef Name word
    for i in range(n_tokens):
        word = name_at(batch.token(i), batch.token_size(i))
        index = WORDS.find(&word)
        n_english += 0 <= index < N_ENGLISH
        n_foreign += 1 if index >= N_ENGLISH else foreign_letters(word)
        if n_english == SURELY_ENGLISH and n_foreign == 0:
            return False
    return n_foreign >= MIN_FOREIGN + 5 * n_english and 6 * n_foreign >= n_tokens


cdef inline int foreign_letters(Name word) noexcept:
    """1 for a word with an accent and no capital, and more for a long one in another script."""
    cdef const unsigned char* data = <const unsigned char*>word.data
    cdef Py_ssize_t i, size = min(word.size, 64)
    if size < 4:
        return 0
    if 0xCE <= data[0] <= 0xED and data[0] != 0xE2:
        return 1 + size // 12
    for i in range(size):
        if 0xC3 <= data[i] <= 0xC6 or data[i] == 0xE1:
            return not c"A" <= data[0] <= c"Z"
    return 0
