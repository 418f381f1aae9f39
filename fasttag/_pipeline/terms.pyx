"""Match a list of terms against batches, by a trie.

A segmenter may cut "Inc." or a Chinese name in one way alone and in another in a sentence. So the
trie's edges are pieces, finer than any cut: a run of letters and digits, or one other character.
A match still starts and ends with a token. The longest match wins, and then the leftmost.
"""

import numpy as np

from fasttag._core.model_file import require
from fasttag._text.folding import finest_pieces
from fasttag._text.layers import TERMS

cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t, uint8_t
from libc.string cimport memset
from libcpp.algorithm cimport sort
from libcpp.vector cimport vector

from fasttag._core.buffer cimport Buffer
from fasttag._core.indexes cimport KeyIndex, Name, NameIndex, name_at
from fasttag._core.platform cimport MANY_TOKENS, TOKEN_WORK, count_work, prefetch
from fasttag._core.utf8 cimport read_text
from fasttag._pipeline.runner cimport Annotator
from fasttag._text.batch cimport Batch, Column, TokenBatch, new_column
from fasttag._text.vocab cimport Spelling, Vocab, WordValues

cdef enum:
    NO_NODE = -1
    N_ROOTS = 2  # of the terms whose case counts, and of the others
    IN_NO_TERM = 1  # the record of every word with a piece that is in no term
    STRETCH = 1024  # tokens that are taken together, so that their cache misses overlap

cdef struct TrieNode:
    int32_t label  # the number of the tag that begins its term, or 0
    uint32_t children  # the `bit_of` each piece that leads on, which spares most lookups

# What is known of a word under one root. It has a copy of the node that it leads to from there.
cdef struct TermWord:
    TrieNode content
    int32_t node
    uint32_t bit  # of its first piece
    int32_t first_piece, stop_piece

cdef struct TermMatch:
    int64_t start, stop
    int32_t label, root


cdef inline uint32_t bit_of(int32_t piece) noexcept nogil:
    return 1U << (piece & 31)


cdef bint goes_first(const TermMatch& one, const TermMatch& other) noexcept nogil:
    if one.stop - one.start != other.stop - other.start:
        return one.stop - one.start > other.stop - other.start
    return one.start < other.start if one.start != other.start else one.root < other.root


@cython.final
cdef class TermTrie:
    """Terms, each a sentence of a batch. Of two that are the same, the later has the node."""

    cdef NameIndex pieces
    # The nodes of first pieces come first, by piece and root. `edges` numbers those after them.
    cdef int32_t n_firsts
    cdef KeyIndex edges
    cdef vector[TrieNode] tree
    cdef bint has_root[N_ROOTS]
    cdef readonly object nodes  # by term

    def __init__(
        self, TokenBatch terms not None, const int32_t[::1] kinds, const uint8_t[::1] ignores_case
    ):
        if not len(terms) == kinds.shape[0] == ignores_case.shape[0]:
            raise ValueError("there must be a label for each term")
        self.pieces, self.edges = NameIndex(), KeyIndex(terms.n_tokens)
        self.nodes = np.zeros(len(terms), np.int32)
        cdef int32_t[::1] nodes = self.nodes
        cdef Vocab vocab = Vocab(None)
        cdef Spelling spelling = Spelling()
        cdef vector[int32_t] pieces
        cdef vector[int64_t] starts = [0]
        cdef Py_ssize_t term, token, i
        cdef int32_t node, root
        vocab.read(terms)
        for term in range(terms.count_sentences()):
            root = ignores_case[term] != 0
            self.has_root[root] = True
            for token in range(terms.sentence_starts[term], terms.sentence_starts[term + 1]):
                self.add_pieces(vocab.word(terms.word_ids[token]), root, spelling, pieces, True)
            require(<int64_t>pieces.size() > starts.back(), "a term is empty")
            starts.push_back(pieces.size())
        self.n_firsts = N_ROOTS * self.pieces.size()
        self.tree.resize(self.n_firsts + pieces.size() - len(terms))
        for term in range(terms.count_sentences()):
            node = N_ROOTS * pieces[starts[term]] + (ignores_case[term] != 0)
            for i in range(starts[term] + 1, starts[term + 1]):
                self.tree[node].children |= bit_of(pieces[i])
                node = self.n_firsts + self.edges.intern(<uint64_t>node << 32 | pieces[i])
            self.tree[node].label, nodes[term] = 1 + 2 * kinds[term], node

    cdef inline int32_t follow(self, int32_t node, const int32_t* pieces, int n) noexcept nogil:
        """Return the node to which some pieces lead, or NO_NODE."""
        cdef int32_t i, edge
        for i in range(n):
            if not self.tree[node].children & bit_of(pieces[i]):
                return NO_NODE
            edge = self.edges.find(<uint64_t>node << 32 | pieces[i])
            if edge < 0:
                return NO_NODE
            node = self.n_firsts + edge
        return node

    cdef bint add_pieces(
        self, Name word, bint ignores_case, Spelling spelling, vector[int32_t]& found, bint grows
    ) except -1 nogil:
        """Append the numbers of a word's pieces, and return whether it has some, all known."""
        spelling.read(word.data, word.size)
        cdef char* text = spelling.word.data()
        cdef Py_ssize_t i, size = spelling.word_size
        cdef bint is_one_piece = size > 0
        for i in range(size):
            is_one_piece &= c"a" <= text[i] | 32 <= c"z" or c"0" <= text[i] <= c"9"
        if not is_one_piece:
            with gil:
                return self._add_each(read_text(text, size), ignores_case, found, grows)
        for i in range(size if ignores_case else 0):
            text[i] |= 32  # which leaves a digit as it is
        word = name_at(text, size)
        found.push_back(self.pieces.intern(&word) if grows else self.pieces.find(&word))
        return found.back() >= 0

    cdef bint _add_each(
        self, str word, bint ignores_case, vector[int32_t]& found, bint grows
    ) except -1:
        pieces = finest_pieces(word, ignores_case)
        for piece in pieces:
            found.push_back(self.pieces.add(piece) if grows else self.pieces.get(piece))
            if found.back() < 0:
                return False
        return len(pieces) > 0


@cython.final
cdef class RootMatcher:
    """Finds the terms under one root, and keeps a record of each word that it has met."""

    cdef TermTrie trie
    cdef int32_t root
    cdef Spelling spelling
    cdef WordValues numbers
    cdef vector[TermWord] records
    cdef vector[int32_t] pieces
    cdef Buffer[int32_t] found, openers  # of a stretch: each token's record, and where to walk from

    def __init__(self, TermTrie trie not None, int32_t root, Vocab vocab not None):
        self.trie, self.root = trie, root
        self.numbers, self.spelling = WordValues(vocab), Spelling()

    cdef int read(self, TokenBatch batch, Py_ssize_t start, Py_ssize_t stop) except -1 nogil:
        cdef const int32_t* words = self.numbers.words_of(batch, start, stop)
        cdef int32_t* numbers = self.numbers.values.data()
        cdef Py_ssize_t i, first_new, n = stop - start
        if self.numbers.is_new:
            self.records.assign(IN_NO_TERM + 1, TermWord(TrieNode(0, 0), NO_NODE, 0, 0, 0))
            self.pieces.clear()
        self.found.resize(n)
        for i in range(n):
            self.found[i] = numbers[words[i]]
            prefetch(self.records.data() + self.found[i])
        first_new = self.records.size()
        for i in range(n):
            if not self.found[i]:
                numbers[words[i]] = self.found[i] = numbers[words[i]] or self._add_record(words[i])
        cdef TermWord* word
        for i in range(first_new, <Py_ssize_t>self.records.size()):
            word = &self.records[i]
            word.node = self.trie.follow(
                word.node, self.pieces.data() + word.first_piece + 1,
                word.stop_piece - word.first_piece - 1
            )
            if word.node != NO_NODE:
                word.content = self.trie.tree[word.node]
        return 0

    cdef int32_t _add_record(self, int32_t word) except -1 nogil:
        """Add a record that is as yet at the node of its first piece."""
        cdef int32_t first = self.pieces.size()
        cdef Name text = self.numbers.vocab.word(word)
        if not self.trie.add_pieces(text, self.root, self.spelling, self.pieces, False):
            self.pieces.resize(first)
            return IN_NO_TERM
        cdef int32_t piece = self.pieces[first], node = N_ROOTS * piece + self.root
        prefetch(&self.trie.tree[node])
        self.records.push_back(
            TermWord(TrieNode(0, 0), node, bit_of(piece), first, self.pieces.size())
        )
        self.numbers.vocab.charge(2 * sizeof(TermWord) + 8 * (self.pieces.size() - first))
        return self.records.size() - 1

    cdef int list_phrases(
        self, TokenBatch batch, const int64_t* sentence, vector[TermMatch]& matches
    ) except -1 nogil:
        """Add the matches of several tokens. `sentence` is where the stretch's first one starts."""
        cdef const TermWord* records = self.records.data()
        cdef const int32_t* found = self.found.data()
        cdef Py_ssize_t i, first, last, n = 0, origin = sentence[0]
        self.openers.resize(self.found.size())
        for i in range(<Py_ssize_t>self.found.size() - 1):
            self.openers[n] = i
            n += records[found[i]].content.children & records[found[i + 1]].bit != 0
        cdef const TermWord* word
        for i in range(n):
            word = records + found[self.openers[i] + 1]
            prefetch(self.trie.edges.home(
                <uint64_t>records[found[self.openers[i]]].node << 32 | self.pieces[word.first_piece]
            ))
        cdef int32_t node
        for i in range(n):
            first, node = origin + self.openers[i], records[found[self.openers[i]]].node
            while sentence[1] <= first:
                sentence += 1
            for last in range(first + 1, sentence[1]):
                word = records + found[last - origin]
                if not word.bit or batch.follows_break(last):
                    break
                node = self.trie.follow(
                    node, &self.pieces[word.first_piece], word.stop_piece - word.first_piece
                )
                if node == NO_NODE:
                    break
                if self.trie.tree[node].label:
                    matches.push_back(
                        TermMatch(first, last + 1, self.trie.tree[node].label, self.root)
                    )
        return 0

    cdef void label_words(self, int32_t* labels) noexcept nogil:
        """Label each token of the stretch that is a term by itself, and is in no other."""
        cdef Py_ssize_t i
        for i in range(<Py_ssize_t>self.found.size()):
            labels[i] |= self.records[self.found[i]].content.label & -<int32_t>(labels[i] == 0)


@cython.final
cdef class TermAnnotator(Annotator):
    cdef list tags
    cdef Vocab vocab
    cdef RootMatcher exact, caseless  # None where there are no such terms
    cdef vector[TermMatch] matches
    cdef int64_t work

    def __init__(self, TermTrie trie not None, list tags not None, Vocab vocab not None):
        self.tags, self.vocab = tags, vocab
        self.exact, self.caseless = [
            RootMatcher(trie, root, vocab) if trie.has_root[root] else None for root in (0, 1)
        ]

    cdef int run(self, Batch batch, Py_ssize_t first_index) except -1:
        cdef TokenBatch words = batch
        cdef Column labels = new_column(words.count_tokens(), self.tags)
        memset(labels.values, 0, labels.size * sizeof(int32_t))
        self.vocab.read_once(words)
        if labels.size < MANY_TOKENS:
            self._write(words, labels.values)
        else:
            with nogil:
                self._write(words, labels.values)
        batch.columns[TERMS] = labels
        return 0

    cdef int _write(self, TokenBatch batch, int32_t* labels) except -1 nogil:
        cdef const int64_t* first = batch.sentence_starts.data()
        cdef const int64_t* stop = first
        while first[0] < batch.count_tokens():
            while stop[0] < min(first[0] + STRETCH, batch.count_tokens()):
                stop += 1
            count_work(&self.work, (stop[0] - first[0]) * TOKEN_WORK)
            self._write_stretch(batch, first, stop[0], labels)
            first = stop
        return 0

    cdef int _write_stretch(
        self, TokenBatch batch, const int64_t* sentence, Py_ssize_t stop, int32_t* labels
    ) except -1 nogil:
        cdef Py_ssize_t token
        cdef TermMatch match
        self.matches.clear()
        if self.exact is not None:
            self.exact.read(batch, sentence[0], stop)
            self.exact.list_phrases(batch, sentence, self.matches)
        if self.caseless is not None:
            self.caseless.read(batch, sentence[0], stop)
            self.caseless.list_phrases(batch, sentence, self.matches)
        sort(self.matches.begin(), self.matches.end(), goes_first)
        for match in self.matches:
            # No match so far is shorter, so one that overlaps this holds one of its ends.
            if not labels[match.start] | labels[match.stop - 1]:
                for token in range(match.start, match.stop):
                    labels[token] = match.label + (token > match.start)
        if self.exact is not None:
            self.exact.label_words(labels + sentence[0])
        if self.caseless is not None:
            self.caseless.label_words(labels + sentence[0])
        return 0
