"""Runs a pipeline: cuts text, and runs the stages that a layer needs, with no Python between them.

A call borrows a workspace, so threads need no lock and there are as many workspaces as calls have
ever overlapped. A call that fails does not give its workspace back, as it may be half written.
"""

from fasttag._batches.spans import are_span_tags
from fasttag._estimator import MissingLayerError
from fasttag._formats.sentence import NOUN_PHRASES

cimport cython
from cpython.dict cimport PyDict_Update


@cython.final
cdef class Step:
    """A stage with one thread's annotator, and what a call would otherwise ask the stage again."""

    def __init__(self, stage, annotator):
        self.stage, self.annotator, self.annotate = stage, annotator, annotator.annotate
        self.reads, self.layers = tuple(stage.reads), tuple(stage.layers)


@cython.final
cdef class Workspace:
    """One thread's vocabulary, with a cutter and a step for each layer, made on first use."""

    def __init__(self, Vocab vocab not None):
        self.vocab, self.steps = vocab, {}


@cython.final
cdef class Runner:
    """Runs one pipeline for any number of threads. `english` is its `EnglishRules`, or None."""

    def __init__(self, segmenter, stages, english, lang):
        self.segmenter, self.first, self.english, self.lang = segmenter, stages[0], english, lang
        self.stages = {layer: stage for stage in stages for layer in stage.layers}
        self.span_finders, self.idle, self.known_name_layer = {}, [], ...

    @property
    def name_layer(self):
        """The last layer of spans other than noun phrases, or None."""
        if self.known_name_layer is ...:
            layers = [layer for layer in reversed(self.stages) if layer != NOUN_PHRASES]
            self.known_name_layer = next(filter(self.has_spans, layers), None)
        return self.known_name_layer

    def has_spans(self, layer):
        tags = self.stage_of(layer).tag_set(layer)
        return bool(tags) and are_span_tags(tags)

    cpdef stage_of(self, layer):
        stage = self.stages.get(layer) if isinstance(layer, str) else None
        if stage is None:
            known = ", ".join(self.stages)
            raise MissingLayerError(f"this model has no layer {layer!r}; it has {known}")
        return stage

    cpdef Segmented segment(self, source, bint line_sentences):
        """Cut a string, or a batch in which each token is a text."""
        if self.segmenter is None:
            raise ValueError(
                "this model was trained on tokens alone and cannot split raw text: give it lists "
                "of tokens, or teach it from a treebank with fit_segmenter()"
            )
        cdef Workspace workspace = self.borrow()
        if workspace.cutter is None:
            workspace.cutter = self.segmenter.new_cutter(workspace.vocab)
        cdef Segmented words = workspace.cutter.cut(source, line_sentences)
        if workspace.cutter.is_oversized:
            workspace.cutter = None
        self.give_back(workspace)
        return words

    cpdef Column column(self, Batch batch, layer, Py_ssize_t first_index=0):
        """Return a layer's tags, running the stages that it needs and the batch has not had.

        Errors number the batch's sentences from `first_index`.
        """
        cdef Workspace workspace
        if layer not in batch.columns:
            self.stage_of(layer)
            workspace = self.borrow()
            self._run(workspace, batch, layer, first_index)
            self.give_back(workspace)
        return batch.columns[layer]

    cpdef Spans spans(self, TokenBatch batch, layer):
        """Return the spans that a layer marks."""
        if batch.spans is None:
            batch.spans = {}
        elif layer in batch.spans:
            return batch.spans[layer]
        cdef Column column = self.column(batch, layer)
        cdef SpanFinder finder = self.span_finders.get(layer)
        if finder is None or finder.tags is not column.tags:
            finder = self.span_finders[layer] = span_finder(layer, column.tags)
        spans = finder.find(column, batch.sentence_starts.data(), batch.count_sentences())
        batch.spans[layer] = spans
        return spans

    cpdef Workspace borrow(self):
        if self.idle:
            return self.idle.pop()
        return Workspace(Vocab(language_test=self.english and self.english.language_test))

    cpdef give_back(self, Workspace workspace):
        if not workspace.vocab.is_oversized:
            self.idle.append(workspace)

    def annotator(self, Workspace workspace not None, stage):
        return self._step(workspace, stage.layers[0]).annotator

    cdef Step _step(self, Workspace workspace, layer):
        step = workspace.steps.get(layer)
        if step is None:
            stage = self.stage_of(layer).opened()
            annotator = stage.new_annotator(workspace.vocab)
            if self.english is not None:
                self.english.apply(stage, annotator)
            step = Step(stage, annotator)
            workspace.steps.update(dict.fromkeys(stage.layers, step))
        return step

    cdef int _run(self, Workspace workspace, Batch batch, layer, Py_ssize_t first_index) except -1:
        cdef Step step = self._step(workspace, layer)
        for earlier in step.reads:
            if earlier not in batch.columns:
                self._run(workspace, batch, earlier, first_index)
        cdef dict columns
        if has_markup(batch, workspace.vocab):
            from fasttag._pipeline.markup import annotate_around_markup

            columns = annotate_around_markup(step.stage, step.annotator, batch)
        elif step.stage is self.first:  # whose constraints can fail, at a sentence to be named
            columns = step.annotate(batch, first_index)
        else:
            columns = step.annotate(batch)
        for name in step.layers:
            column = columns.get(name)
            if type(column) is not Column or (<Column>column).size != batch.sentence_starts.back():
                raise ValueError(
                    f"the stage {step.stage.kind!r} must give a Column for the layer {name!r}, "
                    "with one of its tags for each token"
                )
        PyDict_Update(batch.columns, columns)
        return 0


cdef SpanFinder span_finder(layer, list tags):
    if not are_span_tags(tags):
        raise ValueError(f"the layer {layer!r} has no spans: its tags are not BIO or BIOES")
    return SpanFinder(tags)


cdef bint has_markup(Batch batch, Vocab vocab) except -1:
    """Return whether the batch is raw text with HTML tags. A user's own tokens are all words."""
    if type(batch) is not TokenBatch:
        return False
    cdef TokenBatch words = batch
    if not words.has_lexemes():
        with nogil:
            vocab.read(words)
    return words.is_raw_text and words.has_markup
