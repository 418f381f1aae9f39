"""Runs a pipeline: cuts text, and runs the stages that a layer needs, with no Python between them.

A call borrows a workspace, so threads need no lock and there are as many workspaces as calls have
ever overlapped. A call that fails does not give its workspace back, as it may be half written.
"""

import weakref
from contextlib import nullcontext

import numpy as np

from fasttag._core.checks import MissingLayerError
from fasttag._core.model_file import as_model_error, get_array
from fasttag._text.batch import are_span_tags, layer_names
from fasttag._text.layers import LEMMA, NOUN_PHRASES, has_entities, no_spans

cimport cython
from cpython.pythread cimport PyThread_get_thread_ident

from fasttag._chain.decoder cimport Decoder
from fasttag._text.batch cimport Column


cdef class Annotator:
    """Adds a stage's columns to batches. This one calls the stage's own `annotate`."""

    def __init__(self, stage):
        self.stage = stage

    def annotate(self, Batch batch not None):
        self.run(batch, 0)

    cdef int run(self, Batch batch, Py_ssize_t first_index) except -1:
        """Add the column of each layer. Errors number the sentences from `first_index`."""
        columns = self.stage.annotate(batch)
        for layer in self.stage.layers:
            column = columns.get(layer)
            if type(column) is not Column or len(column) != batch.n_tokens:
                raise ValueError(
                    f"the stage {self.stage.kind!r} must give a Column for the layer {layer!r}, "
                    "with one of its tags for each token"
                )
            batch.columns[layer] = column
        return 0

    cdef TokenBatch spell(self, TokenBatch batch):
        """Return each token's tag as a token, if that is quicker than a column; or else None."""
        return None


@cython.final
cdef class TaggerAnnotator(Annotator):
    """Tags batches with a decoder. `tags` has, for each layer, the tag of each label."""

    cdef readonly Decoder decoder
    cdef tuple layers
    cdef list tags

    def __init__(self, Decoder decoder not None, dict tags not None):
        self.decoder, self.layers, self.tags = decoder, layer_names(tags), list(tags.values())

    cdef int run(self, Batch batch, Py_ssize_t first_index) except -1:
        self.add_columns(batch, self.decoder.tag_batch(batch, first_index, self.tags[0]))
        return 0

    cpdef add_columns(self, Batch batch, Column labels):
        """Add the column of each layer, from one of labels."""
        cdef Py_ssize_t i
        for i in range(len(self.layers)):
            tags = self.tags[i]
            column = labels if tags is labels.tags else labels.with_tags(tags)
            batch.columns[self.layers[i]] = column


# The retired runners that were used last, which alone keep their workspaces.
cdef list recently_retired = []
MAX_RECENTLY_RETIRED = 2


@cython.final
cdef class Step:
    """A stage with one thread's annotator, and what a call would otherwise ask the stage again."""

    def __init__(self, stage, Annotator annotator not None):
        self.stage, self.annotator, self.reads = stage, annotator, tuple(stage.reads)


@cython.final
cdef class Workspace:
    """One thread's vocabulary, with a cutter and a step for each layer, made on first use."""

    def __init__(self, Vocab vocab not None):
        self.vocab, self.steps = vocab, {}


@cython.final
cdef class Runner:
    """Runs one pipeline for any number of threads.

    `english` is its `EnglishRules`, and `ready` its `ReadyWords` with its parts' sections for them.
    Either may be None.
    """

    def __init__(self, segmenter, stages, english, lang, ready):
        self.segmenter, self.english, self.lang = segmenter, english, lang
        self.ready_words, self.ready_sections = ready or (None, {})
        self.stages = {layer: stage for stage in stages for layer in stage.layers}
        self.first_layer = stages[0].layers[0]
        self.part_names = {stage.layers[0]: f"stage {i}" for i, stage in enumerate(stages)}
        self.span_finders, self.idle, self.known_entity_layers = {}, [], None

    def retire(self):
        """Free the workspaces, as the pipeline is gone. Its results may still ask for layers."""
        self.is_retired = True
        self.idle, self.last_idle = [], None

    @property
    def entity_layers(self):
        """The layers of spans other than phrases, in order."""
        if self.known_entity_layers is None:
            self.known_entity_layers = tuple([
                layer for layer in self.stages
                if layer not in (LEMMA, NOUN_PHRASES) and self.has_spans(layer)
                and has_entities(layer, [tag[2:] for tag in self.stage_of(layer).tag_set(layer)])
            ])
        return self.known_entity_layers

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
            with as_model_error("the model's segmenter"):
                ready = self.ready_sections.get("segmenter")
                workspace.cutter = self.segmenter.new_cutter(workspace.vocab, ready)
        cdef Segmented words = workspace.cutter.cut(source, line_sentences)
        if workspace.cutter.is_oversized():
            workspace.cutter = None
        self.give_back(workspace)
        return words

    cpdef Column column(self, Batch batch, layer, Py_ssize_t first_index=0):
        """Return a layer's tags, running the stages that it needs and the batch has not had.

        Errors number the batch's sentences from `first_index`.
        """
        column = batch.columns.get(layer)
        if column is not None:
            return column
        cdef Workspace workspace = self.borrow()
        self._run(workspace, batch, layer, first_index)
        self.give_back(workspace)
        return batch.columns[layer]

    def spelled(self, TokenBatch batch not None, layer):
        """Return a layer's tags as the tokens of a batch, or None if `column` is as quick."""
        if layer != LEMMA or layer in batch.columns:
            return None
        for earlier in self.stage_of(layer).reads:
            self.column(batch, earlier)
        cdef Workspace workspace = self.borrow()
        cdef Annotator annotator = self._step(workspace, layer).annotator
        tags = None if has_markup(batch, workspace.vocab) else annotator.spell(batch)
        self.give_back(workspace)
        return tags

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
        cdef Workspace workspace = self.last_idle
        if self.idle:
            return self._take_idle()
        if workspace is not None:
            self.last_idle = None
            return workspace
        section, test = self.ready_sections.get("language test"), self.english
        with as_model_error("the model's ready section") if self.ready_words else nullcontext():
            foreignness = get_array(section, "foreignness", np.int16) if section else ()
            return Workspace(Vocab(
                language_test=test and test.language_test, ready=self.ready_words,
                foreignness=foreignness
            ))

    cpdef give_back(self, Workspace workspace):
        if not workspace.vocab.is_oversized():
            if self.last_idle is not None:
                self.idle.append(self.last_idle)
            self.last_idle, workspace.thread = workspace, PyThread_get_thread_ident()
        if self.is_retired and (reference := weakref.ref(self)) not in recently_retired:
            recently_retired.append(reference)
            if len(recently_retired) > MAX_RECENTLY_RETIRED:
                if (oldest := recently_retired.pop(0)()) is not None:
                    oldest.retire()

    def annotator(self, Workspace workspace not None, stage):
        return self._step(workspace, stage.layers[0]).annotator

    cdef Workspace _take_idle(self):
        """Prefer this thread's last one, which has numbered the words of the batch in hand."""
        cdef long thread = PyThread_get_thread_ident()
        cdef Py_ssize_t i
        if self.last_idle is not None:
            self.idle.append(self.last_idle)
            self.last_idle = None
        for i in reversed(range(len(self.idle))):
            if (<Workspace>self.idle[i]).thread == thread:
                return self.idle.pop(i)
        return self.idle.pop()

    cdef Step _step(self, Workspace workspace, layer):
        step = workspace.steps.get(layer)
        if step is None:
            if layer not in self.stages:
                self.give_back(workspace)  # which this failure leaves whole
            stage = self.stage_of(layer).opened()
            ready = self.ready_sections.get(self.part_names[stage.layers[0]])
            checking = as_model_error(f"the model's stage for {layer}")
            with nullcontext() if ready is None else checking:
                step = Step(stage, stage.new_annotator(workspace.vocab, self.english, ready))
            workspace.steps.update(dict.fromkeys(stage.layers, step))
        return step

    cdef int _run(self, Workspace workspace, Batch batch, layer, Py_ssize_t first_index) except -1:
        cdef Step step = self._step(workspace, layer)
        for earlier in step.reads:
            if earlier not in batch.columns:
                self._run(workspace, batch, earlier, first_index)
        if has_markup(batch, workspace.vocab):
            from fasttag._pipeline.html_tags import annotate_around_markup

            annotate_around_markup(step.stage, step.annotator, batch)
        else:
            step.annotator.run(batch, first_index)
        return 0


cdef SpanFinder span_finder(layer, list tags):
    if not are_span_tags(tags):
        raise no_spans(layer)
    return SpanFinder(tags)


cdef bint has_markup(Batch batch, Vocab vocab) except -1:
    """Return whether the batch is raw text with HTML tags. A user's own tokens are all words."""
    if type(batch) is not TokenBatch:
        return False
    cdef TokenBatch words = batch
    vocab.read_once(words)
    return words.is_raw_text and words.has_markup
