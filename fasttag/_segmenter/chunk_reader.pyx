"""Read a chunk, a run of text without whitespace, and find where it might be cut.

A unit is what a reader takes for one character: a letter with its marks, or an emoji sequence.
Most boundaries between units lie inside a word and need no scoring. Between two letters of a
script with spaces, the weights are asked only before an ending that the treebank often cuts
off, and inside the few other words that it cuts.
"""

from fasttag._segmenter import characters

cimport cython
from libc.string cimport memcpy, memset

from fasttag._segmenter.english.cuts cimport COMMON, STARTER, mark_english_cuts
from fasttag._segmenter.patterns cimport protect_patterns
from fasttag._sparse.name_index cimport Name, name_at
from fasttag._sparse.utf8 cimport read_character

cdef enum:
    MAX_CHUNK_SIZE = 1 << 28  # keeps offsets within 32 bits, though folding can triple a text
    MAX_ENDING = 8  # units
    MAX_KNOWN_WORD = 10
    KNOWN_COST = 2
    UNKNOWN_COST = 3  # for a unit that no known word covers


cdef Character describe(uint32_t code) except *:
    cdef Character character
    cdef bytes folded = characters.fold(chr(code)).encode("utf-8", "surrogatepass")
    character.kind = ord(characters.kind(chr(code)))
    character.size = len(folded)
    memcpy(character.folded, <const char*>folded, len(folded))
    return character


cdef Character[128] ASCII
cdef char[128] ASCII_SYMBOLS
for code in range(128):
    ASCII[code] = describe(code)
    ASCII_SYMBOLS[code] = symbol(code, &ASCII[<int>code])


@cython.final
cdef class ChunkReader:
    """Describes the chunk that it read last. Each thread needs one."""

    def __init__(self, tables):
        cdef NameIndex endings = tables.endings
        self.endings, self.dictionary = endings, tables.dictionary
        self.is_first_version, self.is_english = tables.is_first_version, tables.is_english
        self.classified_words = tables.classes.words
        self.word_classes = tables.classes.bits.tolist()
        ends = tables.exceptions.ends
        self.exceptions, self.exception_ends = NameIndex(ends), list(ends.values())
        self.exception_sizes = sorted({max(cuts) for cuts in ends.values()}, reverse=True)
        self.codes = KeyIndex()
        cdef Py_ssize_t i, size
        for i in range(endings.size()):
            size = endings.starts[i + 1] - endings.starts[i]
            self.ending_sizes[<unsigned char>endings.text[endings.starts[i]]] |= 1U << size % 32
        for code in range(128):
            self.is_unspaced[code] = chr(code) in tables.unspaced_kinds
            self.is_learned_mark[code] = chr(code) in tables.learned_marks
        self.has_unspaced_script = not set(tables.unspaced_kinds).isdisjoint(characters.UNSPACED)

    cdef int read(self, const char* data, Py_ssize_t size) except -1 nogil:
        self.read_characters(data, size)
        self._find_first_word()
        self._find_word_class()
        self._set_rules()
        self._open_listed_words()
        if self.is_english:
            mark_english_cuts(self)
        if self.first_word_end <= self.n_units:
            protect_patterns(self.symbols.data(), self.n_units + 1, self.rules.data())
        if self.exceptions.size():
            self._obey_exceptions(data, size)
        if self.dictionary.size():
            self._find_covers()
        return 0

    cdef int read_characters(self, const char* data, Py_ssize_t size) except -1 nogil:
        """Find a chunk's units, folded text and shape, and nothing of its cuts."""
        if size > MAX_CHUNK_SIZE:
            with gil:
                raise ValueError("the text has more than 256 MB in a row without whitespace")
        if <Py_ssize_t>self.starts.size() < size + 3:
            self.starts.resize(size + 3)
            self.kinds.resize(size + 3 + MAX_SPAN)
            self.symbols.resize(size + 3)
            self.rules.resize(size + 3)
            self.shape.resize(size + 3 + MAX_SPAN)
            self.folded.resize(3 * size + 3 + MAX_SPAN)
        self.data = data
        self._find_units(data, size)
        self._find_shape()
        return 0

    cdef int _find_units(self, const char* data, Py_ssize_t size) except -1 nogil:
        """Group the characters into units, and note each unit's kind, symbol and folded text."""
        cdef const char* cursor
        cdef const Character* character
        cdef Offsets* starts = self.starts.data()
        cdef char* kinds = self.kinds.data()
        cdef char* symbols = self.symbols.data()
        cdef char* folded = self.folded.data()
        cdef Offsets here
        cdef Py_ssize_t n = 0
        cdef uint32_t code
        cdef char kind, previous
        folded[0] = kinds[0] = symbols[0] = c" "
        # Printable ASCII, as most chunks are from start to end, has one unit for each byte.
        while n < size and c" " < data[n] < 0x7F:
            code, n = data[n], n + 1
            starts[n], kinds[n] = Offsets(n - 1, n - 1, n, 0), ASCII[code].kind
            folded[n] = ASCII[code].folded[0]
            symbols[n] = c"`" if code == c"`" and self.is_english else ASCII_SYMBOLS[code]
        cursor, here, previous = data + n, Offsets(n, n, n + 1, 0), kinds[n]
        while cursor < data + size:
            code = read_character(&cursor, data + size)
            character = self._character(code)
            kind = character.kind
            if kind == c"r" and previous == c"r":
                kind = c"m"
            if n and (kind in b"mj" or previous == c"j" and kinds[n] == c"e" and kind in b"e*"):
                if character.size:
                    symbols[n] = c"a" if kinds[n] in b"Xx" else c"\x7f"
                if code == 0x20E3:  # a keycap
                    kinds[n] = c"e"
                elif code == 0xFE0F and kinds[n] in b"*!?" and not self.is_first_version:
                    kinds[n] = c"e"  # a symbol that is to be shown as an emoji
            else:
                # Marks with nothing before them, such as a byte order mark, join what follows.
                if not (n == 1 and kinds[n] in b"mj"):
                    n += 1
                    starts[n] = here
                kinds[n] = c"e" if kind == c"r" else kind
                symbols[n] = c"`" if code == c"`" and self.is_english else symbol(code, character)
            previous = kind
            # Only malformed UTF-8 can fold to more than three times its size.
            if here.folded + character.size <= 3 * size + 1:
                memcpy(folded + here.folded, character.folded, sizeof(character.folded))
                here.folded += character.size
            here.byte = cursor - data
            here.character += 1
        folded[here.folded] = kinds[n + 1] = symbols[n + 1] = c" "
        starts[n + 1] = here
        here.folded += 1
        starts[n + 2] = here
        self.n_units = n
        while n and not (is_letter(kinds[n]) or kinds[n] in b"de"):
            n -= 1
        self.last_word_unit = n
        return 0

    cdef void _find_shape(self) noexcept nogil:
        cdef const char* kinds = self.kinds.data()
        cdef Offsets* starts = self.starts.data()
        cdef char* shape = self.shape.data()
        cdef char kind, last = 0, last_but_one = 0
        cdef Py_ssize_t i, size = 0, n = self.n_units + 2
        for i in range(n):
            kind = kinds[i]
            starts[i].shape, shape[size] = size, kind
            size += (kind ^ last) | (kind ^ last_but_one) != 0
            last_but_one, last = last, kind
        starts[n].shape = size

    cdef inline void _find_first_word(self) noexcept nogil:
        cdef const char* kinds = self.kinds.data()
        cdef Py_ssize_t end = 1 + (kinds[1] == c"X")
        while kinds[end] == c"x":
            end += 1
        cdef bint goes_on = is_letter(kinds[end]) or kinds[end] == c"d"
        self.first_word_end = 1 if goes_on or self.is_unspaced[<int>c"x"] else end

    cdef void _find_word_class(self) noexcept nogil:
        cdef Py_ssize_t start = 1 + (self.kinds[1] in b"\"'(")
        cdef Py_ssize_t end = max(start, self.first_word_end)
        while self.kinds[end] in b"Xx":
            end += 1
        cdef int classes = self.classes_of(start, end) if end > start else 0
        self.word_class = 2 if classes & STARTER else 1 if classes & COMMON else 0

    cdef void _set_rules(self) noexcept nogil:
        """Give each boundary between units the `Rule` that holds in every language."""
        cdef Py_ssize_t i, word_end = self.n_units + 1
        cdef char before, after
        self._set_first_word_rules()
        for i in range(self.n_units, max(self.first_word_end - 1, 1), -1):
            before, after = self.kinds[i - 1], self.kinds[i]
            if not is_letter(after):
                word_end = i
            if before in b"Xx" and after in b"Xx" and (
                self.has_unspaced_script or before == c"x" and after == c"X"
            ):
                self.rules[i] = KEEP  # "YouTube"
            elif before == c"e" or after == c"e":
                self.rules[i] = BREAK
            elif before != after and (self._stands_alone(i - 1) or self._stands_alone(i)):
                self.rules[i] = BREAK
            elif (before == c"-") != (after == c"-"):
                is_dash = self._is_dash(i, 1) if after == c"-" else self._is_dash(i - 1, -1)
                self.rules[i] = BREAK if is_dash else ASK
            elif before == c"." and after == c"x" and self.kinds[i - 2] in b"Xxd":
                self.rules[i] = KEEP  # more often a name such as notes.txt than a lost space
            elif not is_letter(after) or self.is_unspaced[<int>after]:
                self.rules[i] = ASK
            elif before != after and not (before == c"X" and after == c"x"):
                self.rules[i] = ASK
            else:
                self.rules[i] = ASK if self._may_start_ending(i, word_end) else KEEP

    cdef inline void _set_first_word_rules(self) noexcept nogil:
        cdef Py_ssize_t i, end = self.first_word_end
        memset(self.rules.data(), KEEP, end)
        for i in range(max(end - MAX_ENDING, 2), 0 if self.has_unspaced_script else end):
            if self._may_start_ending(i, end):
                self.rules[i] = ASK

    cdef inline bint _may_start_ending(self, Py_ssize_t unit, Py_ssize_t word_end) noexcept nogil:
        return word_end - unit <= MAX_ENDING and (
            self.kinds[word_end] == c"'" and self._is_ending(unit, word_end + 1)
            or self._is_ending(unit, word_end)
        )

    cdef inline bint _stands_alone(self, Py_ssize_t unit) noexcept nogil:
        """Return whether a unit is a mark that belongs to no word, in any language."""
        if self.kinds[unit] not in b'.!?()"':
            return False
        if self.kinds[unit] in b"!?":
            return self.kinds[unit - 1] not in b".!?" and self.kinds[unit + 1] not in b".!?"
        if self.kinds[unit] == c".":
            return self.is_wide_end_mark(unit) or not self.is_english and (
                self.kinds[unit - 1] in b"xo" and self.kinds[unit + 1] == c'"'
            )
        # Hebrew has quotes inside its acronyms.
        return self.is_wide(unit) and not self.kinds[unit - 1] == self.kinds[unit + 1] == c"o"

    cdef void _open_listed_words(self) noexcept nogil:
        """Let a word that is itself among the endings be cut anywhere."""
        cdef Py_ssize_t i, start = 1
        cdef bint is_latin
        for i in range(self.first_word_end, self.n_units + 2):
            if not is_letter(self.kinds[i]):
                is_latin = self.has_unspaced_script and self.kinds[start] in b"Xx"
                if i - start > 1 and not is_latin and self._is_ending(start, i):
                    memset(&self.rules[start + 1], ASK, i - start - 1)
                start = i + 1

    cdef int _find_covers(self) except -1 nogil:
        """Find the dictionary's words in the chunk, and the cut into the fewest of them."""
        cdef Py_ssize_t start, end, i
        self.covers.assign(self.n_units + 2, Cover(0, 0, 0, 1, 1 << 30, False, False))
        cdef Cover* covers = self.covers.data()
        covers[1].cost = 0
        for start in range(1, self.n_units + 1):
            for end in range(start + 1, min(start + MAX_KNOWN_WORD, self.n_units + 1) + 1):
                if self._find(self.dictionary, start, end) >= 0:
                    covers[start].starting = end - start
                    covers[start].fills_run = not is_letter(self.kinds[end])
                    covers[end].ending = max(covers[end].ending, end - start)
                    for i in range(start + 1, end):
                        covers[i].spanning = max(covers[i].spanning, end - start)
                    if covers[start].cost + KNOWN_COST <= covers[end].cost:
                        covers[end].cost = covers[start].cost + KNOWN_COST
                        covers[end].last = end - start
            if covers[start].cost + UNKNOWN_COST < covers[start + 1].cost:
                covers[start + 1].cost = covers[start].cost + UNKNOWN_COST
                covers[start + 1].last = 1
        end = self.n_units + 1
        while end > 1:
            covers[end].is_on_fewest = True
            end -= covers[end].last
        return 0

    cdef void _obey_exceptions(self, const char* data, Py_ssize_t size) noexcept nogil:
        """Apply, from the left, the longest exceptions that start and end outside words."""
        cdef Py_ssize_t end, start = 1
        cdef int32_t n_bytes
        self.has_exception = self.ends_in_exception = False
        while start <= self.n_units:
            end = start
            for n_bytes in self.exception_sizes:
                if end == start and self.starts[start].byte + n_bytes <= size:
                    end = self._obey_exception(data, start, n_bytes)
            if end > start:
                self.has_exception = True
                self.ends_in_exception = end > self.n_units and self.kinds[end - 1] in b".!?"
            start = max(end, start + 1)

    cdef Py_ssize_t _obey_exception(
        self, const char* data, Py_ssize_t start, int32_t size
    ) noexcept nogil:
        """Apply any exception of this size here, and return the unit after it, or else `start`."""
        cdef int32_t cut, first = self.starts[start].byte
        cdef Name name = name_at(data + first, size)
        cdef int32_t index = -1 if self._is_inside_word(start) else self.exceptions.find(&name)
        cdef Py_ssize_t i, end = start
        while index >= 0 and self.starts[end].byte < first + size:
            end += 1
        if index < 0 or self.starts[end].byte != first + size or self._is_inside_word(end):
            return start
        for i in range(start, end + 1):
            self.rules[i] = BREAK if i == start else KEEP
            for cut in self.exception_ends[index]:
                if self.starts[i].byte == first + cut:
                    self.rules[i] = BREAK
        return end

    cdef bint _is_inside_word(self, Py_ssize_t unit) noexcept nogil:
        return self.kinds[unit - 1] in b"Xxod" and self.kinds[unit] in b"Xxod"

    cdef int classes_of(self, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
        cdef int32_t index = self._find(self.classified_words, start, end)
        return self.word_classes[index] if index >= 0 else 0

    cdef int32_t _find(self, NameIndex words, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
        cdef int32_t first = self.starts[start].folded
        cdef Name name = name_at(&self.folded[first], self.starts[end].folded - first)
        return words.find(&name)

    cdef bint _is_dash(self, Py_ssize_t unit, int step) noexcept nogil:
        """Return whether the hyphens from this unit on fold to just two, as an em dash does."""
        cdef Py_ssize_t size = 0
        while self.kinds[unit] == c"-" and size <= 2:
            size += self.starts[unit + 1].folded - self.starts[unit].folded
            unit += step
        return size == 2

    cdef inline bint _is_ending(self, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
        cdef int32_t first = self.starts[start].folded
        return self.is_ending(&self.folded[first], self.starts[end].folded - first)

    cdef const Character* _character(self, uint32_t code) except NULL nogil:
        if code < 128:
            return &ASCII[code]
        cdef int32_t index = self.codes.find(code)
        if index < 0:
            with gil:
                self.characters.push_back(describe(code))
            index = self.characters.size() - 1
            self.codes.put(code, index)
        return &self.characters[index]


cdef inline char symbol(uint32_t code, const Character* character) noexcept nogil:
    """Return the one lower-case ASCII character that patterns see for a character."""
    if c"0" <= code <= c"9":
        return code
    if character.size == 1:
        return character.folded[0]
    return c"a" if character.kind in b"Xx" else c"\x7f"
