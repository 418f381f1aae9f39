"""One text's words and columns, of which a `Doc` and its sentences, spans and tokens are views."""

from itertools import pairwise

from fasttag._estimator import MissingLayerError

cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport int64_t
from libcpp.algorithm cimport upper_bound

from fasttag._pipeline.runner cimport span_finder
from fasttag._segmenter.segmented cimport IS_FUSED, MAY_DIFFER, is_unshared, recycle
from fasttag._sparse.utf8 cimport read_word, substring


@cython.final
cdef class Analysis:
    """A cut text, whose later layers are each worked out when they are first read."""

    def __dealloc__(self):
        cdef Segmented words = self.words  # or None, if the collector has cleared it
        self.words = self.columns = None
        if words is not None and is_unshared(<PyObject*>words):
            recycle(words)

    cpdef Column column(self, layer):
        if self.runner is not None:
            return self.runner.column(self.words.batch, layer)
        if layer not in self.columns:
            raise missing_layer(layer, self.columns)
        return self.columns[layer]

    cpdef Spans spans(self, layer):
        if self.runner is not None:
            return self.runner.spans(self.words.batch, layer)
        if layer not in self.words.batch.spans:
            column = self.column(layer)
            self.words.batch.spans[layer] = span_finder(layer, column.tags).find(
                column, self.words.batch.sentence_starts.data(), len(self.words.batch)
            )
        return self.words.batch.spans[layer]

    cpdef list layers(self):
        return list(self.columns if self.runner is None else self.runner.stages | self.columns)

    def span_layers(self):
        if self.runner is not None:
            blank = [name for name in self.columns if name not in self.runner.stages]
            blank = [name for name in blank if self.columns[name].tags == ["O"]]
            return [*filter(self.runner.has_spans, self.runner.stages), *blank]
        return list(self.words.batch.spans)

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
        """Return the text of these tokens, and its offsets."""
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
