"""`Sentence`, `Token` and `Span`: views of one tagged text, which compute a layer once read."""

import operator

import numpy as np

from fasttag._estimator import MissingLayerError

cimport cython
from cpython.list cimport PyList_Append
from cpython.object cimport PyTypeObject
from libc.stdint cimport int32_t, int64_t

from fasttag._segmenter.segmented cimport IS_FUSED, Segmented

cdef extern from "Python.h":
    int PyGC_Disable()
    int PyGC_Enable()


@cython.final
cdef class Tags:
    """A `Column`, quick to index."""

    cdef const int32_t[::1] ids
    cdef list tags

    def __init__(self, column):
        self.ids, self.tags = column.ids, column.tags

    @cython.boundscheck(True)
    cdef inline object at(self, Py_ssize_t index):
        return self.tags[self.ids[index]]


@cython.final
cdef class SpanTable:
    """`Spans`, and the first that lies in each sentence."""

    cdef const int64_t[::1] starts, stops, firsts
    cdef Tags kinds

    def __init__(self, layer, column, sentence_offsets):
        from fasttag._text.spans import are_span_tags, find_spans

        if not are_span_tags(column.tags):
            raise ValueError(f"the layer {layer!r} has no spans: its tags are not BIO or BIOES")
        spans = find_spans(column, sentence_offsets)
        self.starts, self.stops = spans.starts.astype(np.int64), spans.stops.astype(np.int64)
        self.firsts = np.searchsorted(spans.starts, sentence_offsets).astype(np.int64)
        self.kinds = Tags(spans.kinds)


@cython.final
cdef class Document:
    """One text with its words. Each further layer is worked out for all of it, when first read."""

    cdef Segmented words
    cdef str text
    cdef Tags tags
    cdef object pipeline
    cdef dict layers, span_tables

    def __init__(self, Segmented words not None, tags, pipeline):
        self.words, self.text, self.pipeline = words, words.source, pipeline
        self.tags = Tags(tags)
        self.layers, self.span_tables = {}, {}

    def sentences(self):
        cdef list sentences = []
        cdef Sentence sentence
        cdef Py_ssize_t i
        # These lists hold no cycles, and the collector would walk them again and again.
        was_collecting = PyGC_Disable()
        try:
            for i in range(self.words.batch.count_sentences()):
                sentence = Sentence.__new__(Sentence)
                sentence.source, sentence.index = self, i
                self.add_tokens(sentence, self.first_token(i), self.first_token(i + 1))
                sentences.append(sentence)
        finally:
            if was_collecting:
                PyGC_Enable()
        return sentences

    cdef inline Py_ssize_t first_token(self, Py_ssize_t sentence) noexcept:
        return self.words.batch.sentence_starts[sentence]

    cdef int add_tokens(self, tokens, Py_ssize_t start, Py_ssize_t stop) except -1:
        cdef Token token
        cdef Py_ssize_t i
        for i in range(start, stop):
            token = Token.__new__(Token)
            token.source, token.index = self, i
            PyList_Append(tokens, token)
        return 0

    cdef tuple place(self, Py_ssize_t start, Py_ssize_t stop):
        """The text of these tokens, and its offsets."""
        start, stop = self.words.word_starts[start], self.words.word_ends[stop - 1]
        return self.text[start:stop], start, stop

    cdef Tags layer(self, name):
        tags = self.layers.get(name)
        if tags is None:
            tags = self.layers[name] = Tags(self.pipeline.column(self.words.batch, name))
        return tags

    cdef SpanTable span_table(self, name):
        if name not in self.span_tables:
            batch = self.words.batch
            column = self.pipeline.column(batch, name)
            self.span_tables[name] = SpanTable(name, column, batch.sentence_offsets())
        return self.span_tables[name]


cdef Document document_of(source, str what):
    if type(source) is not Document:
        raise MissingLayerError(
            f"this {what} has no layers: only those from tag_text() do, and a pickle "
            "loses them. To keep them, use to_dict()"
        )
    return source


@cython.final
@cython.no_gc
cdef class Token:
    """A word of a text, with its tag.

    `start` and `end` are offsets in code points, and `text[start:end] == token.text`, except that
    the words of a fused form (French "du", which is "de le") each have the span of the whole.
    """

    cdef object source  # its Document, or else its text, tag, start and end
    cdef Py_ssize_t index

    def __init__(self, text, tag, start, end):
        if not isinstance(text, str):
            raise TypeError(f"a token's text must be a str, not {type(text).__name__}")
        self.source = text, tag, operator.index(start), operator.index(end)

    @property
    def text(self):
        if type(self.source) is not Document:
            return self.source[0]
        cdef Document document = self.source
        cdef Segmented words = document.words
        if words.flags[self.index] & IS_FUSED:
            return words.batch.word(self.index)
        return document.text[words.word_starts[self.index]:words.word_ends[self.index]]

    @property
    def tag(self):
        if type(self.source) is not Document:
            return self.source[1]
        return (<Document>self.source).tags.at(self.index)

    @property
    def start(self):
        if type(self.source) is not Document:
            return self.source[2]
        return (<Document>self.source).words.word_starts[self.index]

    @property
    def end(self):
        if type(self.source) is not Document:
            return self.source[3]
        return (<Document>self.source).words.word_ends[self.index]

    @property
    def lemma(self):
        return self.in_layer("lemma")

    @property
    def upos(self):
        return self.in_layer("upos")

    @property
    def xpos(self):
        return self.in_layer("xpos")

    @property
    def feats(self):
        """As in CoNLL-U: `Number=Plur|Person=3`, or `_` for none."""
        return self.in_layer("feats")

    def to_dict(self):
        """`text`, `tag`, `start`, `end`, and its tag in each of the model's layers."""
        fields = dict(zip(("text", "tag", "start", "end"), self.fields()))
        if type(self.source) is Document:
            pipeline = (<Document>self.source).pipeline
            for name in pipeline.layers + pipeline.derived_layers:
                fields.setdefault(name, self.in_layer(name))
        return fields

    def __repr__(self):
        return "Token(text={!r}, tag={!r}, start={}, end={})".format(*self.fields())

    def __eq__(self, other):
        if not isinstance(other, Token):
            return NotImplemented
        return self.fields() == (<Token>other).fields()

    def __hash__(self):
        return hash(self.fields())

    def __reduce__(self):
        return Token, self.fields()

    def __copy__(self):
        return self

    def __deepcopy__(self, memo):
        return self

    cdef inline object in_layer(self, name):
        return document_of(self.source, "token").layer(name).at(self.index)

    cdef tuple fields(self):
        return self.text, self.tag, self.start, self.end


@cython.final
cdef class Span:
    """Some tokens in a row, with a label: a noun phrase, or a name."""

    cdef object source  # its Document, or else its text, start, end and tokens
    cdef Py_ssize_t first, stop
    cdef readonly object label

    def __init__(self, text, start, end, label, tokens):
        self.source, self.label = (text, start, end, list(tokens)), label

    @property
    def text(self):
        return self.place()[0]

    @property
    def start(self):
        return self.place()[1]

    @property
    def end(self):
        return self.place()[2]

    @property
    def tokens(self):
        if type(self.source) is not Document:
            return list(self.source[3])
        tokens = []
        (<Document>self.source).add_tokens(tokens, self.first, self.stop)
        return tokens

    def to_dict(self):
        return dict(zip(("text", "start", "end", "label"), self.fields()))

    def __repr__(self):
        return "Span(text={!r}, start={}, end={}, label={!r})".format(*self.fields())

    def __eq__(self, other):
        if not isinstance(other, Span):
            return NotImplemented
        return self.fields() == (<Span>other).fields()

    def __hash__(self):
        return hash(self.fields())

    def __reduce__(self):
        return Span, (*self.fields(), self.tokens)

    cdef tuple place(self):
        if type(self.source) is not Document:
            return self.source[:3]
        return (<Document>self.source).place(self.first, self.stop)

    cdef tuple fields(self):
        return (*self.place(), self.label)


@cython.final
cdef class Sentence(list):
    """A list of `Token`, which also knows its place in the text and its spans."""

    cdef object source  # its Document, or else its text, start and end
    cdef Py_ssize_t index

    @property
    def text(self):
        return self.place()[0]

    @property
    def start(self):
        return self.place()[1]

    @property
    def end(self):
        return self.place()[2]

    @property
    def noun_phrases(self):
        return self.spans("np")

    def spans(self, layer):
        """The spans that a layer of BIO or BIOES tags marks, in order."""
        cdef SpanTable table = document_of(self.source, "sentence").span_table(layer)
        cdef Span span
        cdef Py_ssize_t i
        spans = []
        for i in range(table.firsts[self.index], table.firsts[self.index + 1]):
            span = Span.__new__(Span)
            span.source, span.label = self.source, table.kinds.at(i)
            span.first, span.stop = table.starts[i], table.stops[i]
            spans.append(span)
        return spans

    def to_dict(self):
        """`text`, `start`, `end`, `tokens`, and in `spans` those of each layer that has any."""
        from fasttag._text.spans import are_span_tags

        spans = {}
        if type(self.source) is Document:
            pipeline = (<Document>self.source).pipeline
            for name in pipeline.layers + pipeline.derived_layers:
                if are_span_tags(pipeline.tag_set(name) or [None]):
                    spans[name] = [span.to_dict() for span in self.spans(name)]
        place = dict(zip(("text", "start", "end"), self.place()))
        return place | {"tokens": [token.to_dict() for token in self], "spans": spans}

    def __reduce__(self):
        return Sentence, (list(self),), None if self.source is None else self.place()

    def __setstate__(self, tuple place):
        self.source = place

    def __copy__(self):
        cdef Sentence twin = Sentence(self)
        twin.source, twin.index = self.source, self.index
        return twin

    def __deepcopy__(self, memo):
        return self.__copy__()

    cdef tuple place(self):
        if self.source is None:
            raise AttributeError("this sentence has no text: only those from tag_text() do")
        if type(self.source) is not Document:
            return self.source
        cdef Document document = self.source
        first, end = document.first_token(self.index), document.first_token(self.index + 1)
        return document.place(first, end)


# Pickles name a class as its type does, and so survive a move of this module.
(<PyTypeObject*>Token).tp_name = "fasttag.Token"
(<PyTypeObject*>Span).tp_name = "fasttag.Span"
(<PyTypeObject*>Sentence).tp_name = "fasttag.Sentence"
