import pytest

import fasttag


@pytest.fixture
def train(run, data, tmp_path):
    def train(*options, files=(data / "train.conllu",), input=None):
        assert run("train", *files, "-o", tmp_path / "m", *options, input=input) == ""
        return fasttag.load(tmp_path / "m")

    return train


@pytest.mark.parametrize(
    ("options", "kind", "settings"),
    [
        ("--seed 7 --order 1", "PerceptronTagger", {"random_state": 7, "order": 1}),
        ("--algorithm loglinear --l2 0.5 -j 2", "LogLinearTagger", {"l2": 0.5}),
        ("--algorithm crf --l1 0.1 --max-iter 40", "CRFTagger", {"l1": 0.1, "max_iter": 40}),
    ],
)
def test_each_algorithm_learns(train, data, options, kind, settings):
    tagger, dev = train(*options.split()), fasttag.read_corpus(data / "dev.conllu")
    assert type(tagger).__name__ == kind
    assert settings.items() <= tagger.get_params().items()
    assert tagger.score(dev.tokens, dev.labels) == 1
    assert [token.text for token in tagger.tag_text("The cat.")[0]] == ["The", "cat", "."]


def test_progress_goes_to_standard_error_unless_quiet(train, run, data):
    train("--dev", data / "dev.conllu")
    assert "Read 80 sentences" in run.stderr
    assert "dev score 100.00%" in run.stderr
    train("--quiet")
    assert run.stderr == ""


def test_several_files_are_one_stream_read_once(train, data, tmp_path):
    files = [data / "train.conllu", data / "dev.conllu"]
    train(files=files)
    from_files = (tmp_path / "m").read_bytes()
    train(files=["-"], input=b"".join(path.read_bytes() for path in files))
    assert (tmp_path / "m").read_bytes() == from_files


def test_layers_and_no_segmenter(train):
    tagger = train("--layers", "upos,feats", "--no-segmenter")
    assert tagger.predict([["The", "cat"]]) == [[("DET", "_"), ("NOUN", "Number=Sing")]]
    assert not tagger.info()["has_segmenter"]


def test_max_features(train):
    assert train("--max-features", 20).info()["n_features"] <= 20 < train().info()["n_features"]


def test_a_lexicon_decides_for_unseen_words(train, tmp_path):
    classes = {
        f"w{n:03}".translate(str.maketrans("0123456789", "abcdefghij")): n for n in range(99)
    }
    classes = {word: "AB"[bin(n).count("1") % 2] for word, n in classes.items()}
    classes |= {"xx": "A", "yy": "B"}
    (tmp_path / "kinds.tsv").write_text("".join(f"{w}\t{c}\n" for w, c in classes.items()))
    text = "".join(f"{w}/{c}\n" for w, c in list(classes.items())[:-2])
    options = ["--format", "wordtag", "--lexicon", tmp_path / "kinds.tsv"]
    assert train(*options, files=["-"], input=text).predict([["xx"], ["yy"]]) == [["A"], ["B"]]


def test_the_bio_rule_is_kept_in_the_model(names_model):
    tagger = fasttag.load(names_model)
    assert tagger.predict([["saw", "Byron"]]) != [["O", "I-PER"]]
    assert tagger.forbidden_transitions == "bio"


def test_init_learns_new_words_from_one_layer(train, model):
    options = ["--init", model, "--format", "wordtag", "--layers", "upos"]
    tagger = train(*options, files=["-"], input="The/DET cat/NOUN zog/VERB ./PUNCT\n" * 20)
    assert tagger.predict([["The", "cat", "zog", "."]])[0][2] == ("VERB", "VBZ")
    assert tagger.info()["has_segmenter"]


def test_init_takes_the_layers_of_the_model(train, model, names_model, data):
    assert train("--init", model).layers_ == ("upos", "xpos")
    tagger = train("--init", names_model, "--format", "columns", files=[data / "names.txt"])
    assert tagger.predict([["Ada"]]) == [["B-PER"]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--l2 1", "--l2 does not apply to the perceptron"),
        ("--l1 0", "--l1 does not apply to the perceptron"),
        ("--init en --order 1", "--order does not apply with --init"),
        ("--algorithm crf --l2 nan", "l2 must be"),
        ("--layers ner", "no layer 'ner'"),
        ("--format wordtag", "line 1: expected word"),
    ],
)
def test_mistaken_options(fail, data, tmp_path, options, message):
    assert message in fail("train", data / "train.conllu", "-o", tmp_path / "m", *options.split())
    assert not list(tmp_path.iterdir())


def test_the_output_is_checked_before_anything_is_read(fail, tmp_path):
    corpus = tmp_path / "corpus"
    corpus.write_text("not a corpus")
    assert "folder does not exist" in fail("train", corpus, "-o", tmp_path / "missing" / "m")
    assert "is a folder" in fail("train", corpus, "-o", tmp_path)
    assert "also an input" in fail("train", corpus, "-o", corpus)


def test_nothing_to_learn(fail, data, tmp_path):
    assert "no " in fail("train", "-", "-o", tmp_path / "m", input="")
    options = ["--dev", "-", "-o", tmp_path / "m"]
    assert "no sentences" in fail("train", data / "train.conllu", *options, input="")


def test_bad_sentences_are_skipped_and_counted_once(train, run, data):
    text = "1\tbad\n\n" * 7 + (data / "dev.conllu").read_bytes().decode()
    train("--skip-bad", files=["-"], input=text)
    assert "Skipped 7 bad sentences." in run.stderr
    assert "Read 12 sentences" in run.stderr


def test_init_does_not_take_one_layers_tags_for_anothers(train, fail, model, tmp_path):
    options, text = ["--init", model, "--format", "wordtag"], "The/DT cat/NN\n"
    assert "look like xpos" in fail("train", "-", "-o", tmp_path / "m", *options, input=text)
    tagger = train(*options, "--layers", "xpos", files=["-"], input=text)
    assert tagger.classes_ == fasttag.load(model).classes_


def test_python_trains_the_same_model(model, data):
    options = {"dev": data / "dev.conllu", "layers": ("upos", "xpos"), "quiet": True}
    assert fasttag.train(data / "train.conllu", **options)._to_bytes() == model.read_bytes()


def test_python_names_keywords_and_warns_of_bad_sentences(data, tmp_path):
    with pytest.raises(ValueError, match="`max_features=` does not apply with `init=`"):
        fasttag.train(data / "dev.conllu", init="en", max_features=9)
    (tmp_path / "a.txt").write_text("a/A\nb/B c\nd/D\n")
    with pytest.warns(UserWarning, match=r"a\.txt, line 2"):
        tagger = fasttag.train(tmp_path / "a.txt", format="wordtag", skip_bad=True, quiet=True)
    assert sorted(tagger.classes_) == ["A", "D"]
