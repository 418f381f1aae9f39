"""Match a list of terms against batches, by a trie.

A segmenter may cut "Inc." or a Chinese name in one way alone and in another in a sentence. So the
trie's edges are pieces, finer than any cut: a run of letters and digits, or one other character.
A match still starts and ends with a token. The longest match wins, and then the leftmost.
"""

import numpy as np

from fasttag._text.folding import finest_pieces
from fasttag._text.layers import TERMS

cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t, uint8_t
from libc.string cimport memset
from libcpp.algorithm cimport sort
from libcpp.vector cimport vector

from fasttag._core.indexes cimport KeyIndex, Name, NameIndex, name_at
from fasttag._core.platform cimport MANY_TOKENS, TOKEN_WORK, count_work, prefetch
from fasttag._core.utf8 cimport read_text
from fasttag._pipeline.runner cimport Annotator
from fasttag._text.batch cimport Batch, Column, TokenBatch, new_column
from fasttag._text.vocab cimport Spelling, Vocab, WordValues

cdef enum:
    NO_NODE = -1
    N_ROOTS = 2  # node 0 is the root of the terms whose case counts, and node 1 that of the others
    IN_NO_TERM = 1  # a word's entry, if one of its pieces is in no term

cdef struct TrieNode:
    int32_t label  # the number of the tag that begins its term, or 0
    uint32_t children  # the `bit_of` each piece that leads on, which spares most lookups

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
    cdef KeyIndex edges  # by node and piece, the next node less N_ROOTS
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
        cdef Py_ssize_t term, token
        cdef int32_t node, piece, root
        vocab.read(terms)
        for term in range(terms.count_sentences()):
            node = root = ignores_case[term] != 0
            self.has_root[root] = True
            pieces.clear()
            for token in range(terms.sentence_starts[term], terms.sentence_starts[term + 1]):
                self.add_pieces(vocab.word(terms.word_ids[token]), root, spelling, pieces, True)
            self.tree.resize(N_ROOTS + self.edges.n_keys + pieces.size())
            for piece in pieces:
                self.tree[node].children |= bit_of(piece)
                node = N_ROOTS + self.edges.intern(<uint64_t>node << 32 | piece)
            self.tree[node].label, nodes[term] = 1 + 2 * kinds[term], node

    cdef inline int32_t step(self, int32_t node, int32_t piece) noexcept nogil:
        """Return the next node. Nothing follows NO_NODE."""
        if node == NO_NODE or not self.tree[node].children & bit_of(piece):
            return NO_NODE
        cdef int32_t edge = self.edges.find(<uint64_t>node << 32 | piece)
        return NO_NODE if edge < 0 else N_ROOTS + edge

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
cdef class TermAnnotator(Annotator):
    cdef TermTrie trie
    cdef list tags
    cdef Vocab vocab
    cdef Spelling spelling
    # A word's entry for each root is a place in `records`. There stand the node that it leads to
    # from the root, its number of pieces, and those.
    cdef WordValues exact, caseless
    cdef vector[vector[int32_t]] records
    cdef vector[TermMatch] matches
    cdef int64_t work

    def __init__(self, TermTrie trie not None, list tags not None, Vocab vocab not None):
        self.trie, self.tags, self.vocab, self.spelling = trie, tags, vocab, Spelling()
        self.exact, self.caseless = WordValues(vocab), WordValues(vocab)
        self.records.resize(N_ROOTS)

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
        cdef Py_ssize_t sentence, start, stop, token
        cdef TermMatch match
        for sentence in range(batch.count_sentences()):
            start, stop = batch.sentence_starts[sentence], batch.sentence_starts[sentence + 1]
            count_work(&self.work, (stop - start) * TOKEN_WORK)
            self.matches.clear()
            if start < stop and self.trie.has_root[0]:
                self._find(batch, start, stop, self.exact, 0)
            if start < stop and self.trie.has_root[1]:
                self._find(batch, start, stop, self.caseless, 1)
            sort(self.matches.begin(), self.matches.end(), goes_first)
            for match in self.matches:
                # No match so far is shorter, so one that overlaps this holds one of its ends.
                if not labels[match.start] | labels[match.stop - 1]:
                    for token in range(match.start, match.stop):
                        labels[token] = match.label + (token > match.start)
        return 0

    cdef int _find(
        self, TokenBatch batch, Py_ssize_t start, Py_ssize_t stop, WordValues table, int32_t root
    ) except -1 nogil:
        """List every match in a sentence of the terms under one root."""
        cdef const int32_t* words = table.words_of(batch, start, stop) - start
        cdef int32_t* entries = table.values.data()
        cdef Py_ssize_t first, last, i
        if table.is_new:
            self.records[root].assign(IN_NO_TERM + 3, NO_NODE)
            self.records[root][IN_NO_TERM + 1] = 0
        for i in range(start, stop):
            if not entries[words[i]]:
                entries[words[i]] = self._add_record(words[i], root)
        cdef const int32_t* records = self.records[root].data()
        cdef const int32_t* record
        for i in range(start, stop):
            prefetch(self.trie.tree.data() + max(records[entries[words[i]]], 0))
        cdef int32_t node, label
        for first in range(start, stop):
            node, last = records[entries[words[first]]], first + 1
            while node != NO_NODE:
                label = self.trie.tree[node].label
                if label:
                    self.matches.push_back(TermMatch(first, last, label, root))
                if last == stop or entries[words[last]] == IN_NO_TERM or batch.follows_break(last):
                    break
                record, last = records + entries[words[last]], last + 1
                for i in range(record[1]):
                    node = self.trie.step(node, record[2 + i])
        return 0

    cdef int32_t _add_record(self, int32_t word, int32_t root) except -1 nogil:
        cdef vector[int32_t]* records = &self.records[root]
        cdef Py_ssize_t i, place = records.size()
        records.resize(place + 2)
        if not self.trie.add_pieces(self.vocab.word(word), root, self.spelling, records[0], False):
            records.resize(place)
            return IN_NO_TERM
        cdef int32_t* record = records.data() + place
        record[0], record[1] = root, records.size() - place - 2
        for i in range(record[1]):
            record[0] = self.trie.step(record[0], record[2 + i])
        self.vocab.charge(8 * (record[1] + 2))
        return place
