# cython: binding=True
"""`Doc`, `Sentence`, `Span` and `Token`: views of one tagged text.

Pickles name this module. Its methods are public, so the directive above keeps their signatures.
"""

import operator
from collections import Counter
from functools import reduce
from itertools import chain, pairwise
from sys import intern

import numpy as np

from fasttag._core.checks import MissingLayerError
from fasttag._text.batch import layer_names, overlaid, zipped
from fasttag._text.english import NEGATIONS
from fasttag._text.layers import FULL_NAME, NAMES_LAYER, NOUN_PHRASES, PHRASE_LABELS, has_entities

cimport cython
from cpython.list cimport PyList_GET_ITEM, PyList_GET_SIZE, PyList_New, PyList_SET_ITEM
from cpython.object cimport PyObject, PyObject_GenericGetAttr
from cpython.ref cimport Py_DECREF, Py_INCREF
from cpython.sequence cimport PySequence_Fast_ITEMS
from libc.stdint cimport int64_t
from libcpp.algorithm cimport upper_bound

from fasttag._core.utf8 cimport read_word, substring
from fasttag._pipeline.runner cimport Runner, span_finder
from fasttag._text.batch cimport Column, Spans, TokenBatch
from fasttag._text.segmenter.segmented cimport IS_FUSED, MAY_DIFFER, Segmented, is_unshared, recycle

cdef extern from "Python.h":
    int PyGC_Disable()
    int PyGC_Enable()
    ctypedef struct PyVarObject
    ctypedef struct PyListObject:
        Py_ssize_t allocated
    void Py_SET_SIZE(PyVarObject* items, Py_ssize_t size)

cdef extern from *:
    """
    #include <utility>
    static inline void swap_items(PyObject* one, PyObject* other) {
        std::swap(((PyListObject*)one)->ob_item, ((PyListObject*)other)->ob_item);
        std::swap(((PyListObject*)one)->allocated, ((PyListObject*)other)->allocated);
        std::swap(((PyVarObject*)one)->ob_size, ((PyVarObject*)other)->ob_size);
    }
    """
    # Exchanges the items of two new lists. Only a plain list can be made at its full size.
    void swap_items(object one, object other) noexcept

cdef str TEXT = intern("text"), TAG = intern("tag"), LEMMA = intern("lemma")
cdef str FEATS = intern("feats"), MATCH = "MATCH"
cdef object ENTITIES = object()  # stands for a layer, of the spans of all the layers of entities
cdef frozenset FUNCTION_TAGS = frozenset({"ADP", "AUX", "CCONJ", "DET", "PART", "PRON", "SCONJ"})

cdef enum:
    MAX_SPARE_TOKENS = 4096
    MAX_SPARE_SENTENCES = 256
    SPARE_ROOM = 64  # items that a reused list may have no need of

# The tokens and the empty sentences of documents that are gone, which are quicker to reuse.
cdef PyObject* spare_tokens[MAX_SPARE_TOKENS]
cdef PyObject* spare_sentences[MAX_SPARE_SENTENCES]
cdef Py_ssize_t n_spare_tokens = 0, n_spare_sentences = 0


cdef class Source:
    """Where a token, a span or a sentence reads its attributes, by the numbers of its tokens.

    This one holds those of a single object that stands alone, as one from a pickle does.
    """

    cdef tuple own_place
    cdef object content  # a token's tag, or a span's tokens
    cdef dict by_layer  # a token's tags, or a sentence's spans

    def __init__(self, place=None, content=None, by_layer=None):
        self.own_place, self.content, self.by_layer = place, content, dict(by_layer or {})

    cdef tuple place(self, Py_ssize_t first, Py_ssize_t stop):
        """Return the text of these tokens, and its offsets."""
        if self.own_place is None:
            raise AttributeError("this has no text: only what tag_text() gives does")
        return self.own_place

    cdef object word(self, Py_ssize_t token):
        return self.place(0, 0)[0]

    cdef object offset(self, Py_ssize_t token, bint is_end):
        return self.place(0, 0)[1 + is_end]

    cdef object tag(self, Py_ssize_t token):
        return self.content

    cdef object in_layer(self, layer, Py_ssize_t token):
        if layer not in self.by_layer:
            raise missing_layer(layer, self.by_layer)
        return self.by_layer[layer]

    cdef list tokens(self, Py_ssize_t first, Py_ssize_t stop):
        return list(self.content)

    cpdef list layers(self):
        return list(self.by_layer)

    cpdef list span_layers(self):
        return self.layers()

    cdef list entities(self):
        """Return a lone sentence's entities."""
        found = []
        layers = [x for x, own in self.by_layer.items() if has_entities(x, [s.label for s in own])]
        for layer in require_entities(layers):
            above = self.by_layer[layer]
            found = [x for x in found if all([x.end <= y.start or y.end <= x.start for y in above])]
            found += above
        return sorted(found, key=operator.attrgetter("start"))

    cdef object full_name(self, Py_ssize_t first, Py_ssize_t stop):
        """Return the full form of the name that has just these tokens, or None."""
        return self.by_layer.get(FULL_NAME)


cdef require_entities(layers):
    if not layers:
        raise MissingLayerError("this model has no layer of names: add one with fit_layer()")
    return layers


cdef Source NO_SOURCE = Source()


cdef inline Source some(Source source):
    return NO_SOURCE if source is None else source


@cython.final
cdef class Analysis(Source):
    """A cut text, whose later layers are each worked out when they are first read."""

    cdef readonly Segmented words
    cdef readonly Runner runner  # None once it has been pickled
    cdef str text
    cdef object lang
    cdef Column tags
    cdef dict columns  # the batch's
    cdef object copied  # a list of tokens from elsewhere, if it stands for those
    # Each of these spares a lookup, once it has been read.
    cdef Column lemmas, features
    cdef Spans phrases, all_entities
    cdef dict full_names  # by a name's first token and its stop
    cdef PyObject** strings

    def __dealloc__(self):
        cdef Segmented words = self.words  # or None, if the collector has cleared it
        self.words = self.columns = None
        if words is not None and is_unshared(<PyObject*>words):
            recycle(words)

    cpdef Column column(self, layer):
        if self.runner is not None:
            return self.runner.column(self.words.batch, layer)
        if layer not in self.columns and self.copied is not None:
            self.columns[layer] = Column.of([token.layer(layer) for token in self.copied])
        if layer not in self.columns:
            raise missing_layer(layer, self.columns)
        return self.columns[layer]

    cpdef Spans spans(self, layer):
        if layer is ENTITIES:
            if self.all_entities is None:
                self.all_entities = reduce(overlaid, map(self.spans, self.entity_layers()))
            return self.all_entities
        if self.runner is not None:
            return self.runner.spans(self.words.batch, layer)
        if layer not in self.words.batch.spans:
            column = self.column(layer)
            self.words.batch.spans[layer] = span_finder(layer, column.tags).find(
                column, self.words.batch.sentence_starts.data(), len(self.words.batch)
            )
        return self.words.batch.spans[layer]

    cpdef list layers(self):
        if self.copied:
            return some((<Token?>self.copied[0]).source).layers()
        return list(self.columns if self.runner is None else self.runner.stages | self.columns)

    cpdef list span_layers(self):
        if self.runner is not None:
            blank = [name for name in self.columns if name not in self.runner.stages]
            blank = [name for name in blank if self.columns[name].tags == ["O"]]
            return [*filter(self.runner.has_spans, self.runner.stages), *blank]
        return list(self.words.batch.spans)

    @staticmethod
    def of_batch(TokenBatch batch not None, columns):
        """Return the Analysis of tokens that have these columns, and no text."""
        cdef Segmented words = Segmented(None)
        words.batch, batch.spans = batch, {}
        batch.columns.update(columns)
        return new_analysis(None, words, None)

    @staticmethod
    def of_tokens(tokens):
        """Return the Analysis of an edited sentence, or of any other list of tokens."""
        cdef Analysis analysis = Analysis.of_batch(TokenBatch([[x.text for x in tokens]]), {})
        analysis.copied = tokens
        starts, ends = [x.start for x in tokens], [x.end for x in tokens]
        analysis.words.set_offsets(np.array(starts, np.int64), np.array(ends, np.int64))
        return analysis

    def spell(self, Spans spans, by, name_layers=()):
        """Return a batch with each span as its words, its lemmas or its tags in the layer `by`."""
        if by == FULL_NAME and by not in self.layers():
            return self.spell_in_full(spans)
        if by != LEMMA:
            return self.words.spell(spans, None if by == "word" else self.column(by), by == "word")
        lemmas, names = self.column(LEMMA), [self.spans(layer) for layer in name_layers]
        has_upos = "upos" in self.columns or self.copied is not None and "upos" in self.layers()
        upos = self.column("upos") if has_upos else None
        return self.words.spell(spans, lemmas, True, upos, names)

    def to_state(self):
        """Return all of it, with every layer, as plain values. Stored pickles hold these."""
        cdef Segmented words = self.words
        span_layers = self.span_layers()

        def plain(column, keeps_tags=False):
            column = column if keeps_tags else column.compacted(0)
            return column.ids.tolist(), column.tags

        return {
            "text": self.text,
            "lang": self.lang,
            "sentences": words.batch.sentence_starts,
            "starts": words.starts.tolist(),
            "ends": words.ends.tolist(),
            "fused": {
                i: words.batch.word(i)
                for i in range(words.batch.count_tokens())
                if words.flags[i] & IS_FUSED
            },
            "tags": plain(self.tags),
            "layers": {x: plain(self.column(x), x in span_layers) for x in self.layers()},
            "span_layers": span_layers,
        }

    @staticmethod
    def from_state(state):
        text, fused = state["text"], state["fused"]
        cdef Segmented words = Segmented(text)
        spelled = []
        for i, (start, end) in enumerate(zip(state["starts"], state["ends"], strict=True)):
            words.add_span(start, end, MAY_DIFFER | IS_FUSED * (i in fused))
            spelled.append(fused.get(i) or text[start:end])
        words.batch.read([spelled[first:stop] for first, stop in pairwise(state["sentences"])])
        words.batch.set_texts([0, len(words.batch)])
        for layer, (ids, tags) in state["layers"].items():
            words.batch.columns[layer] = Column(ids, tags)
        words.batch.spans = {}
        cdef Analysis analysis = new_analysis(None, words, Column(*state["tags"]))
        sizes = {len(column) for column in (analysis.tags, *analysis.columns.values())}
        if sizes | {len(spelled)} != {words.batch.n_tokens}:
            raise ValueError("this pickle of a Doc is damaged")
        analysis.lang = state["lang"]
        for layer in state["span_layers"]:
            analysis.spans(layer)
        return analysis

    cdef object word(self, Py_ssize_t token):
        """Return a token's text. The tokens of a common word share one string."""
        if self.strings != NULL and <object>self.strings[token] is not None:
            return <object>self.strings[token]
        return self.find_word(token)

    cdef object offset(self, Py_ssize_t token, bint is_end):
        return self.words.word_ends[token] if is_end else self.words.word_starts[token]

    cdef object tag(self, Py_ssize_t token):
        return self.tags.at(token)

    cdef object in_layer(self, layer, Py_ssize_t token):
        if layer is LEMMA:
            if self.lemmas is None:
                self.lemmas = self.column(layer)
            return self.lemmas.at(token)
        if layer is FEATS:
            if self.features is None:
                self.features = self.column(layer)
            return self.features.at(token)
        return self.column(layer).at(token)

    cdef list tokens(self, Py_ssize_t first, Py_ssize_t stop):
        tokens = []
        add_tokens(tokens, self, first, stop)
        return tokens

    cdef object entity_layers(self):
        return require_entities(self.runner is not None and self.runner.entity_layers or [
            layer for layer in self.span_layers()
            if layer != NOUN_PHRASES and has_entities(layer, self.spans(layer).kinds.tags)
        ])

    cdef object full_name(self, Py_ssize_t first, Py_ssize_t stop):
        cdef Spans names
        if self.full_names is None:
            from fasttag._text.earlier_names import full_names

            names = self.spans(NAMES_LAYER)
            places = zip(names.starts.tolist(), names.stops.tolist())
            forms = full_names(self.words.batch, names, self.spell(names, "word"))
            self.full_names = dict(zip(places, forms))
        return self.full_names.get((first, stop))

    cdef TokenBatch spell_in_full(self, Spans spans):
        cdef TokenBatch texts = self.spell(spans, "word")
        self.full_name(0, 0)  # a piece of a long text must pass its names on, even with no spans
        items = [
            self.full_name(spans.first_tokens[i], spans.stop_tokens[i]) or texts.word(i)
            for i in range(texts.count_tokens())
        ]
        return TokenBatch([items[first:stop] for first, stop in pairwise(spans.sentence_starts)])

    cdef inline Py_ssize_t first_token(self, Py_ssize_t sentence) noexcept:
        return self.words.batch.sentence_starts[sentence]

    cdef object find_word(self, Py_ssize_t token):
        if self.strings == NULL and self.words.ready is not None:
            self.strings = self.words.list_strings()
            return self.word(token)
        if self.words.flags[token] & (MAY_DIFFER | IS_FUSED) == MAY_DIFFER:
            return substring(self.text, self.words.word_starts[token], self.words.word_ends[token])
        return read_word(self.words.batch.token(token), self.words.batch.token_size(token))

    cdef str text_of(self, Py_ssize_t first, Py_ssize_t stop):
        if stop == first + 1 and self.strings != NULL and <object>self.strings[first] is not None:
            return <str>self.strings[first]
        return substring(self.text, self.words.word_starts[first], self.words.word_ends[stop - 1])

    cdef tuple place(self, Py_ssize_t first, Py_ssize_t stop):
        start, end = self.words.word_starts[first], self.words.word_ends[stop - 1]
        return self.text_of(first, stop), start, end

    cdef Py_ssize_t sentence_of(self, Py_ssize_t token) noexcept:
        cdef int64_t* starts = self.words.batch.sentence_starts.data()
        return upper_bound(starts, starts + self.words.batch.count_sentences(), token) - starts - 1


cdef Analysis new_analysis(Runner runner, Segmented words, Column tags):
    cdef Analysis analysis = Analysis.__new__(Analysis)
    analysis.words, analysis.text, analysis.columns = words, words.source, words.batch.columns
    analysis.runner, analysis.tags = runner, tags
    analysis.lang = None if runner is None else runner.lang
    return analysis


def missing_layer(layer, known):
    return MissingLayerError(f"there is no layer {layer!r}, only {', '.join(known) or 'a tag'}")


@cython.final
@cython.no_gc
cdef class Token:
    """A word of a text, with its tags. It is compared and hashed by its text, tag and offsets.

    Parameters
    ----------
    text : str
        The word.
    tag : str, int or tuple
        Its tag.
    start, end : int
        Its offsets in the text, in code points.
    layers : dict, optional
        Its tag in each layer, by the layer's name.

    Examples
    --------
    >>> import fasttag
    >>> token = fasttag.tag_text("The geese flew.").tokens[1]
    >>> token.text, token.tag, token.lemma, token.start, token.end
    ('geese', 'NOUN', 'goose', 4, 9)
    """

    cdef Source source
    cdef Py_ssize_t index

    def __init__(self, text, tag, start, end, layers=None):
        if not isinstance(text, str):
            raise TypeError(f"a token's text must be a str, not {type(text).__name__}")
        self.source = Source((text, operator.index(start), operator.index(end)), tag, layers)

    def __getattribute__(self, name):
        # The usual search for a property takes several times as long as these do.
        if type(self.source) is Analysis:
            if name is TEXT:
                return (<Analysis>self.source).word(self.index)
            if name is TAG:
                return (<Analysis>self.source).tags.at(self.index)
            if name is LEMMA and (<Analysis>self.source).lemmas is not None:
                return (<Analysis>self.source).lemmas.at(self.index)
        return PyObject_GenericGetAttr(self, name)

    @property
    def text(self):
        """The word as the text has it. A word of a fused form, as `de` is of `du`, is spelled."""
        return some(self.source).word(self.index)

    @property
    def tag(self):
        """The tag in the layer that `tag_text` was asked for: by default, UPOS."""
        return some(self.source).tag(self.index)

    @property
    def start(self):
        """The offset in the text of its first character."""
        return some(self.source).offset(self.index, False)

    @property
    def end(self):
        """The offset in the text just after its last character."""
        return some(self.source).offset(self.index, True)

    @property
    def lemma(self):
        """The word's form in a dictionary."""
        return self.layer(LEMMA)

    @property
    def upos(self):
        """The part of speech, as one of the 17 tags of Universal Dependencies."""
        return self.layer("upos")

    @property
    def xpos(self):
        """The treebank's own tag: in English, the Penn Treebank's."""
        return self.layer("xpos")

    @property
    def feats(self):
        """The features, as in CoNLL-U: `Number=Plur|Person=3`, or `_` for none."""
        return self.layer(FEATS)

    @property
    def is_punct(self):
        """True if its UPOS is PUNCT."""
        return self.layer("upos") == "PUNCT"

    @property
    def is_stop(self):
        """True for a function word, such as `the`, `of` or `was`, unless it is a negation."""
        upos = self.layer("upos")
        if upos not in FUNCTION_TAGS or upos == "CCONJ" and self.text.lower() in NEGATIONS:
            return False
        if "feats" not in some(self.source).layers():
            return upos != "PART"  # only features tell which particles are negations
        features = self.layer("feats").split("|")
        return "Polarity=Neg" not in features and "PronType=Neg" not in features

    cpdef layer(self, name):
        """Return the token's tag in any of the model's layers.

        Parameters
        ----------
        name : str
            The layer, such as "ner" or one of your own.

        Returns
        -------
        str or int
        """
        return some(self.source).in_layer(name, self.index)

    def to_dict(self):
        """Return `text`, `tag`, `start`, `end`, and the tag in each layer, as JSON values.

        Another layer with one of those four names gets a key like `tag_layer`.
        """
        fields = dict(zip(("text", "tag", "start", "end"), self.fields()))
        for i, (name, tag) in enumerate(self.all_layers().items()):
            is_shown = name == "tag" and i == 0 and tag == self.tag
            fields[f"{name}_layer" if name in fields and not is_shown else name] = tag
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
        return Token, (*self.fields(), self.all_layers())

    def __copy__(self):
        return self

    def __deepcopy__(self, memo):
        return self

    cdef dict all_layers(self):
        return {name: self.layer(name) for name in some(self.source).layers()}

    cdef tuple fields(self):
        return self.text, self.tag, self.start, self.end


@cython.no_gc
@cython.freelist(1024)
cdef class Span:
    """Some tokens in a row, with a label: a noun phrase, a name, or a pattern's match.

    Parameters
    ----------
    text : str
        The text from its first token to its last.
    start, end : int
        The offsets of that text, in code points.
    label : str
        Its kind, such as "NP" or "PER".
    tokens : iterable of Token
        Its tokens.
    """

    cdef Source source
    cdef Py_ssize_t first, stop
    cdef object kind

    def __init__(self, text, start, end, label, tokens):
        self.source, self.kind = Source((text, start, end), list(tokens)), label

    def __getattribute__(self, name):
        if name is TEXT and type(self.source) is Analysis:
            return (<Analysis>self.source).text_of(self.first, self.stop)
        return PyObject_GenericGetAttr(self, name)

    @property
    def text(self):
        """The text from its first token to its last."""
        return self.place()[0]

    @property
    def start(self):
        """The offset in the text of its first character."""
        return self.place()[1]

    @property
    def end(self):
        """The offset in the text just after its last character."""
        return self.place()[2]

    @property
    def label(self):
        """Its kind, such as "NP" or "PER"."""
        return self.kind

    @property
    def tokens(self):
        """A list of its tokens."""
        return some(self.source).tokens(self.first, self.stop)

    @property
    def lemma(self):
        """Its tokens' lemmas, spaced as the text is. A name's lemma is its text, on one line."""
        return self.spelled(LEMMA if self.kind in (MATCH, *PHRASE_LABELS) else "word", ())

    @property
    def full_name(self):
        """The fullest form of this name so far in its text. Any other span gives its own text."""
        return self.known_full_name() or self.spelled("word", ())

    @property
    def sentence(self):
        """The `Sentence` that it is in."""
        tokens = self.tokens
        if not tokens or type((<Token?>tokens[0]).source) is not Analysis:
            raise AttributeError("this span has no sentence: to keep it, pickle the whole Doc")
        cdef Token token = tokens[0]
        cdef Analysis source = <Analysis>token.source
        cdef Sentence sentence = empty_sentence()
        cdef Py_ssize_t i = source.sentence_of(token.index)
        sentence.source, sentence.index = source, i
        add_tokens(sentence, source, source.first_token(i), source.first_token(i + 1))
        return sentence

    def to_dict(self):
        """Return `text`, `start`, `end` and `label`."""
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
        return Span, (*self.fields(), self.tokens), self.known_full_name()

    def __setstate__(self, full_name):
        self.source.by_layer[FULL_NAME] = full_name

    def __copy__(self):
        return self

    def __deepcopy__(self, memo):
        return self

    cdef tuple place(self):
        return some(self.source).place(self.first, self.stop)

    cdef tuple fields(self):
        return (*self.place(), self.kind)

    cdef object known_full_name(self):
        cdef Source source = some(self.source)
        if type(source) is Analysis and (<Analysis>source).full_names is None and (
            NAMES_LAYER not in source.span_layers()
        ):
            return None
        return source.full_name(self.first, self.stop)

    cdef str spelled(self, by, tuple name_layers):
        cdef Spans one = Spans.__new__(Spans)
        cdef bint is_view = type(self.source) is Analysis
        analysis = self.source if is_view else Analysis.of_tokens(self.tokens)
        one.first_tokens.push_back(self.first if is_view else 0)
        one.stop_tokens.push_back(self.stop if is_view else len(self.tokens))
        one.sentence_starts = [0, 1]
        return analysis.spell(one, by, name_layers).word(0)


@cython.final
@cython.no_gc
cdef class Match(Span):
    """A pattern's match. `match["who"]` is the span that the capture `who` holds, or None."""

    cdef dict captures
    cdef tuple name_layers  # the pattern's layers of spans, whose names its lemma keeps

    __iter__ = None  # or Python would try the captures 0, 1, …

    def __getitem__(self, name):
        if name not in (self.captures or ()):
            raise KeyError(f"the pattern has no capture {name!r}, only {list(self.captures or ())}")
        return self.captures[name]

    @property
    def lemma(self):
        """Its tokens' lemmas, spaced as the text is. A name that the pattern found is unchanged."""
        return self.spelled(LEMMA, self.name_layers or ())

    def __reduce__(self):
        state = self.captures, self.name_layers, self.known_full_name()
        return Match, (*self.fields(), self.tokens), state

    def __setstate__(self, state):
        self.captures, self.name_layers, self.source.by_layer[FULL_NAME] = state


@cython.final
cdef class Sentence(list):
    """A list of `Token`, which also knows its place in the text and its spans."""

    cdef Source source
    cdef Py_ssize_t index

    def __dealloc__(self):
        keep_spare_tokens(self)

    @property
    def text(self):
        """The text from its first token to its last."""
        return self.place()[0]

    @property
    def start(self):
        """The offset in the text of its first character."""
        return self.place()[1]

    @property
    def end(self):
        """The offset in the text just after its last character."""
        return self.place()[2]

    @property
    def noun_phrases(self):
        """A list of its noun phrases, each a `Span`."""
        if not self.is_whole():
            return self.spans(NOUN_PHRASES)
        cdef Analysis source = <Analysis>self.source
        if source.phrases is None:
            source.phrases = source.spans(NOUN_PHRASES)
        return spans_in(source, source.phrases, self.index, self.index + 1)

    @property
    def entities(self):
        """A list of the spans of every layer but those of phrases, as for `Doc.entities`."""
        if type(self.source) is Analysis:
            return self.spans(ENTITIES)
        return some(self.source).entities()

    cpdef list spans(self, layer):
        """Return the spans that a layer of BIO or BIOES tags marks, in order.

        Parameters
        ----------
        layer : str
            The layer, such as "np", "ner" or one of your own.

        Returns
        -------
        list of Span
        """
        cdef Analysis source
        if self.is_whole():
            source = <Analysis>self.source
            return spans_in(source, source.spans(layer), self.index, self.index + 1)
        if type(self.source) is Analysis:
            return [
                span
                for source, index in self.joined_sentences()
                for span in spans_in(source, source.spans(layer), index, index + 1)
            ]
        return list(some(self.source).in_layer(layer, 0))

    def to_dict(self):
        """Return `text`, `start`, `end`, `tokens`, and in `spans` those of each layer of spans."""
        spans = {
            layer: [span.to_dict() for span in found] for layer, found in self.all_spans().items()
        }
        place = dict(zip(("text", "start", "end"), self.place()))
        return place | {"tokens": [token.to_dict() for token in self], "spans": spans}

    def _repr_html_(self):
        from fasttag._text.view import notebook_html

        return notebook_html([self], some(self.source).span_layers())

    def __reduce__(self):
        state = None if self.source is None else (*self.place(), self.all_spans())
        return Sentence, (list(self),), state

    def __setstate__(self, tuple state):
        self.source = Source(state[:3], None, *state[3:])  # early pickles have no spans

    def __copy__(self):
        cdef Sentence twin = Sentence(self)
        twin.source, twin.index = self.source, self.index
        return twin

    def __deepcopy__(self, memo):
        return self.__copy__()

    cdef bint is_whole(self) except -1:
        """Return whether it still has just its own tokens, in their order."""
        if type(self.source) is not Analysis:
            return False
        cdef Py_ssize_t i, first = (<Analysis>self.source).first_token(self.index)
        if first + PyList_GET_SIZE(self) != (<Analysis>self.source).first_token(self.index + 1):
            return False
        cdef PyObject** tokens = PySequence_Fast_ITEMS(self)
        for i in range(PyList_GET_SIZE(self)):
            if not is_token_of(tokens[i], <PyObject*>self.source, first + i):
                return False
        return True

    cdef list joined_sentences(self):
        """Return the Analysis and the number of this sentence, and of each that it has all of."""
        sizes, own = Counter(), (self.source, self.index)
        for token in dict.fromkeys([
            ((<Token>token).source, (<Token>token).index) for token in <list>self
            if type(token) is Token and type((<Token>token).source) is Analysis
        ]):
            sizes[token[0], (<Analysis>token[0]).sentence_of(token[1])] += 1
        whole = [
            (source, i) for (source, i), size in sizes.items()
            if (source, i) == own
            or size == (<Analysis>source).first_token(i + 1) - (<Analysis>source).first_token(i)
        ]
        return whole if own in whole else [own, *whole]

    cdef dict all_spans(self):
        return {layer: self.spans(layer) for layer in some(self.source).span_layers()}

    cdef tuple place(self):
        if type(self.source) is not Analysis:
            return some(self.source).place(0, 0)
        cdef Analysis text = <Analysis>self.source
        numbers = [self.index]
        if not self.is_whole():
            numbers = [index for source, index in self.joined_sentences() if source is text]
        return text.place(text.first_token(min(numbers)), text.first_token(max(numbers) + 1))


@cython.final
cdef class Doc(list):
    """A tagged text, as a list of `Sentence`. A layer is worked out when it is first read.

    Examples
    --------
    >>> import fasttag
    >>> doc = fasttag.tag_text("The geese flew. Dogs bark at them.")
    >>> len(doc), len(doc.tokens)
    (2, 9)
    >>> doc.column("lemma")[:3]
    ['the', 'goose', 'fly']
    >>> [phrase.text for phrase in doc.noun_phrases]
    ['The geese', 'Dogs', 'them']
    """

    cdef Analysis source

    def __dealloc__(self):
        keep_spare_sentences(self)

    @property
    def text(self):
        """The whole text, as it was given."""
        return self.analysis().text

    @property
    def lang(self):
        """The code of its language, such as "en", or None if the model does not say."""
        return self.analysis().lang

    @property
    def tokens(self):
        """A list of the tokens of all its sentences."""
        return list(chain.from_iterable(self))

    @property
    def noun_phrases(self):
        """A list of its noun phrases, each a `Span`."""
        return self.spans(NOUN_PHRASES)

    @property
    def entities(self):
        """A list of its names, values, terms and the spans of your own layers, in order.

        Of two that overlap, the later layer's stays.
        """
        self.analysis().entity_layers()
        if self.is_whole():
            return self.spans(ENTITIES)
        return [span for sentence in self for span in sentence.entities]

    cpdef list spans(self, layer):
        """Return the spans that a layer of BIO or BIOES tags marks, in order.

        Parameters
        ----------
        layer : str
            The layer, such as "np", "ner" or one of your own.

        Returns
        -------
        list of Span
        """
        if self.is_whole():
            return spans_in(self.source, self.source.spans(layer), 0, len(self))
        return [span for sentence in self for span in sentence.spans(layer)]

    def column(self, layer):
        """Return each token's tag in a layer.

        Parameters
        ----------
        layer : str
            Any of the model's layers, or "word" for the tokens' text.

        Returns
        -------
        list
            An item for each of `tokens`.
        """
        if layer == "word":
            return [token.text for token in self.tokens]
        if self.is_whole():
            return self.source.column(layer).to_list()
        return [token.layer(layer) for token in self.tokens]

    def to_dict(self):
        """Return `text`, `lang`, and in `sentences` each one's `to_dict()`."""
        return {"text": self.text, "lang": self.lang, "sentences": [s.to_dict() for s in self]}

    def _repr_html_(self):
        from fasttag._text.view import notebook_html

        return notebook_html(self, some(self.source).span_layers())

    def __reduce__(self):
        if self.source is None:
            return Doc, (list(self),)
        return Doc, (), (self.source.to_state(), None if self.is_whole() else list(self))

    def __setstate__(self, tuple state):
        self.source, sentences = Analysis.from_state(state[0]), state[1]
        self.clear()
        if sentences is None:
            add_sentences(self)
        else:
            self.extend(sentences)

    def __copy__(self):
        cdef Doc twin = Doc(self)
        twin.source = self.source
        return twin

    def __deepcopy__(self, memo):
        cdef Doc twin = Doc([sentence.__copy__() for sentence in self])
        twin.source = self.source
        return twin

    cdef Analysis analysis(self):
        if self.source is None:
            raise AttributeError("this Doc has no text: only those from tag_text() do")
        return self.source

    cdef bint is_whole(self) except -1:
        """Return whether it still has just its text's sentences and tokens, in their order."""
        if self.source is None or len(self) != self.source.words.batch.count_sentences():
            return False
        cdef Py_ssize_t i = 0
        for sentence in <list>self:
            if type(sentence) is not Sentence or (<Sentence>sentence).source is not self.source:
                return False
            if (<Sentence>sentence).index != i or not (<Sentence>sentence).is_whole():
                return False
            i += 1
        return True


def analysed_part(text):
    """Return the Analysis behind a Doc or Sentence, and the range of its sentences.

    Return None if there is no Analysis, or if the list has been changed.
    """
    if type(text) is Doc and (<Doc>text).is_whole():
        return (<Doc>text).source, 0, len(text)
    if type(text) is Sentence and (<Sentence>text).is_whole():
        return (<Sentence>text).source, (<Sentence>text).index, (<Sentence>text).index + 1
    return None


def new_matches(Analysis source not None, list found not None, captures, tuple name_layers):
    """Return a Match for each of the first `Spans`. The others are the parts with these names."""
    cdef Match match
    cdef Py_ssize_t i
    cdef list matches = [new_match(source, found[0], i, name_layers) for i in range(len(found[0]))]
    for i, match in enumerate(matches if captures else ()):
        parts = [new_match(source, spans, i, name_layers) for spans in found[1:]]
        match.captures = dict(zip(captures, parts))
    return matches


cdef Match new_match(Analysis source, Spans spans, Py_ssize_t i, tuple name_layers):
    if spans.first_tokens[i] == spans.stop_tokens[i]:
        return None
    cdef Match match = Match.__new__(Match)
    match.source, match.kind, match.name_layers = source, MATCH, name_layers
    match.first, match.stop = spans.first_tokens[i], spans.stop_tokens[i]
    if source.copied is None:
        return match
    sentence, tokens = source.copied, source.copied[match.first:match.stop]
    start, end = tokens[0].start, tokens[len(tokens) - 1].end
    if hasattr(sentence, "text") and sentence.start <= start <= end <= sentence.end:
        text = sentence.text[start - sentence.start:end - sentence.start]
    else:
        text = " ".join([token.text for token in tokens])
    match.source = Source((text, start, end), tokens)
    return match


def tag_one(Runner runner not None, text, layer, bint line_sentences):
    """Return the Doc of a text, whose `tag` is from this layer or these, or else the first."""
    if not isinstance(text, str):
        raise TypeError(f"expected the text as one str, not {type(text).__name__}")
    cdef Segmented words = runner.segment(
        text if type(text) is str else str.__str__(text), line_sentences
    )
    return new_doc(runner, words, layer or runner.first_layer)


def split_docs(Runner runner not None, Segmented words not None, list texts not None, layer, lang):
    """Yield a Doc for each of the texts that were cut together."""
    if len(texts) != <Py_ssize_t>words.batch.text_starts.size() - 1:
        raise ValueError("these are not the texts that were cut")
    cdef Doc doc
    for index, text in enumerate(texts):
        doc = new_doc(runner, words.one_text(index, text), layer)
        doc.source.lang = lang
        yield doc


cdef Doc new_doc(Runner runner, Segmented words, layer):
    cdef TokenBatch batch = words.batch
    cdef Column tags
    if isinstance(layer, str):
        tags = runner.column(batch, layer)
    else:
        tags = zipped([runner.column(batch, name) for name in layer_names(layer)])
    cdef Doc doc = Doc.__new__(Doc)
    doc.source = new_analysis(runner, words, tags)
    add_sentences(doc)
    return doc


cdef int add_sentences(Doc doc) except -1:
    """Fill an empty Doc from its Analysis."""
    cdef Analysis source = doc.source
    cdef Sentence sentence
    cdef Py_ssize_t i, n_sentences = source.words.batch.count_sentences()
    # These lists hold no cycles, and the collector would walk them again and again.
    cdef bint was_collecting = PyGC_Disable()
    try:
        make_room(doc, n_sentences)
        for i in range(n_sentences):
            sentence = empty_sentence()
            sentence.source, sentence.index = source, i
            add_tokens(sentence, source, source.first_token(i), source.first_token(i + 1))
            append_new(doc, sentence)
    finally:
        if was_collecting:
            PyGC_Enable()
    return 0


cdef inline Sentence empty_sentence():
    global n_spare_sentences
    if not n_spare_sentences:
        return Sentence.__new__(Sentence)
    n_spare_sentences -= 1
    cdef Sentence sentence = <Sentence>spare_sentences[n_spare_sentences]
    Py_DECREF(sentence)  # the spares' reference
    return sentence


cdef int add_tokens(tokens, Analysis source, Py_ssize_t first, Py_ssize_t stop) except -1:
    """Fill an empty list with a text's tokens."""
    global n_spare_tokens
    make_room(tokens, stop - first)
    cdef Token token
    cdef Py_ssize_t i, n_reused = min(stop - first, n_spare_tokens)
    n_spare_tokens -= n_reused
    cdef PyObject** spares = spare_tokens + n_spare_tokens
    Py_SET_SIZE(<PyVarObject*>tokens, n_reused)
    cdef PyObject* spare
    for i in range(n_reused):
        spare = spares[i]
        (<Token>spare).source, (<Token>spare).index = source, first + i
        PyList_SET_ITEM(tokens, i, <object>spare)
    for i in range(first + n_reused, stop):
        token = Token.__new__(Token)
        token.source, token.index = source, i
        append_new(tokens, token)
    return 0


cdef void keep_spare_sentences(Doc doc) noexcept:
    """Take from a dying Doc the sentences and tokens that nothing else refers to."""
    global n_spare_sentences
    cdef PyObject* sentence
    cdef Py_ssize_t i
    for i in range(min(PyList_GET_SIZE(doc), MAX_SPARE_SENTENCES - n_spare_sentences)):
        sentence = PyList_GET_ITEM(doc, i)
        # While the Doc has the Analysis too, letting go of it runs no code.
        if (
            type(<object>sentence) is Sentence and is_unshared(sentence)
            and (<Sentence>sentence).source is doc.source and keep_spare_tokens(<Sentence>sentence)
        ):
            (<Sentence>sentence).source, spare_sentences[n_spare_sentences] = None, sentence
            n_spare_sentences += 1
            Py_INCREF(None)
            PyList_SET_ITEM(doc, i, None)


cdef inline bint keep_spare_tokens(Sentence sentence) noexcept:
    """Take a dying sentence's tokens, from its end, and return whether it has none left."""
    global n_spare_tokens
    cdef PyObject* token
    cdef PyObject* source = <PyObject*>sentence.source
    cdef Py_ssize_t n = PyList_GET_SIZE(sentence), n_kept = n_spare_tokens
    cdef Py_ssize_t stop = max(n - (MAX_SPARE_TOKENS - n_kept), 0)
    while n > stop:
        token = PyList_GET_ITEM(sentence, n - 1)
        if type(<object>token) is not Token or not is_unshared(token) or (
            <PyObject*>(<Token>token).source != source
        ):
            break
        (<Token>token).source, spare_tokens[n_kept] = None, token
        n, n_kept = n - 1, n_kept + 1
    Py_SET_SIZE(<PyVarObject*>sentence, n)
    n_spare_tokens = n_kept
    return n == 0


cdef inline int make_room(items, Py_ssize_t n) except -1:
    """Give an empty list room for n items, and not many more."""
    if not n <= (<PyListObject*>items).allocated <= n + SPARE_ROOM:
        swap_items(items, PyList_New(n))
        Py_SET_SIZE(<PyVarObject*>items, 0)
    return 0


cdef inline void append_new(items, item) noexcept:
    """Append to a list that has room."""
    cdef Py_ssize_t n = PyList_GET_SIZE(items)
    Py_SET_SIZE(<PyVarObject*>items, n + 1)
    Py_INCREF(item)
    PyList_SET_ITEM(items, n, item)


cdef list spans_in(
    Analysis source, Spans spans, Py_ssize_t first_sentence, Py_ssize_t stop_sentence
):
    cdef Span span
    cdef Py_ssize_t i, first = spans.sentence_starts[first_sentence]
    cdef list found = PyList_New(spans.sentence_starts[stop_sentence] - first)
    Py_SET_SIZE(<PyVarObject*>found, 0)
    for i in range(first, spans.sentence_starts[stop_sentence]):
        span = Span.__new__(Span)
        span.source, span.kind = source, spans.kinds.at(i)
        span.first, span.stop = spans.first_tokens[i], spans.stop_tokens[i]
        append_new(found, span)
    return found


cdef inline bint is_token_of(PyObject* token, PyObject* source, Py_ssize_t index) noexcept:
    return (
        type(<object>token) is Token and <PyObject*>(<Token>token).source == source
        and (<Token>token).index == index
    )
