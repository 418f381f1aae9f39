"""Real Spark: in one process, and then with executors in processes of their own.

Spark's workers cannot import this file, so what they run is defined inside the tests.
"""

import os
import sys
from pathlib import Path

import pytest

import fasttag

pyspark = pytest.importorskip("pyspark")

import pyarrow as pa  # noqa: E402
import pyarrow.parquet as pq  # noqa: E402
from pyspark.sql import SparkSession, functions  # noqa: E402

from fasttag.integrations.arrow import tag_column  # noqa: E402
from fasttag.integrations.spark import with_tags  # noqa: E402

N_FILES = 6
OPTIONS = {
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.execution.arrow.maxRecordsPerBatch": "5",
    "spark.sql.files.minPartitionNum": str(N_FILES),
}


def session(master, folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        # Executors are launched from here, and would otherwise keep their files in Spark's own.
        home = folder / "home"
        home.mkdir()
        for name in ("bin", "jars", "python"):
            (home / name).symlink_to(Path(pyspark.__file__).with_name(name))
        patch.setenv("SPARK_HOME", str(home))
        patch.setenv("SPARK_SCALA_VERSION", "2.13")
        # Jobs this short never repay the optimising compiler.
        patch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
        options = OPTIONS | {"spark.sql.warehouse.dir": str(folder / "warehouse")}
        with SparkSession.builder.master(master).config(map=options).getOrCreate() as spark:
            yield spark


@pytest.fixture(scope="module")
def table(texts, sentences):
    n_rows = 12 * N_FILES
    return pa.table(
        {
            "id": range(n_rows),
            "text": ([*texts, None] * n_rows)[:n_rows],
            "tokens": ([*sentences, None, ["the", None, "dog"]] * n_rows)[:n_rows],
        }
    )


@pytest.fixture(scope="module")
def corpus(table, tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    for number, batch in enumerate(table.to_batches(len(table) // N_FILES)):
        pq.write_table(pa.table(batch), folder / f"{number}.parquet")
    return str(folder)


def through_parquet(frame, folder):
    frame.write.parquet(str(folder / "tagged"))
    return pq.read_table(folder / "tagged").sort_by("id").to_pydict()


class TestLocal:
    @pytest.fixture(scope="class")
    @classmethod
    def spark(cls, tmp_path_factory):
        yield from session("local[2]", tmp_path_factory.mktemp("spark"))

    def test_texts_get_the_local_tags(self, spark, corpus, table, tmp_path):
        tagged = through_parquet(with_tags(spark.read.parquet(corpus), "text"), tmp_path)
        assert tagged == table.to_pydict() | {"tags": tag_column(table["text"]).to_pylist()}
        assert [tags is None for tags in tagged["tags"]] == table["text"].is_null().to_pylist()

    def test_a_model_is_loaded_once_for_each_worker(self, spark, corpus, table, tmp_path):
        log = str(tmp_path / "loads")

        def load_function():
            with open(log, "a") as file:
                print(os.getpid(), file=file)
            return len

        class Length:
            def __call__(self, word):
                return len(word)

            def __reduce__(self):
                return load_function, ()

        tagger = fasttag.CRFTagger(functions={"size": Length()})
        tagger.fit([["the", "dog", "barks"]], [[1, 2, 3]])
        frame = with_tags(spark.read.parquet(corpus), "tokens", tagger)
        tagged = through_parquet(frame, tmp_path)
        assert tagged["tags"] == tag_column(table["tokens"], tagger).to_pylist()
        workers = Path(log).read_text().split()
        assert len(list((tmp_path / "tagged").glob("*.parquet"))) == N_FILES
        assert len(workers) == len(set(workers)) < N_FILES

    def test_other_columns_pass_through(self, spark, tiny):
        frame = spark.sql(
            "SELECT 'dogs bark .' AS text, 1.5 AS `a.b`, map('k', 1) AS twin, NULL AS twin, "
            "TIMESTAMP '2020-01-02 03:04:05' AS time"
        )
        words = functions.split("text", " ")
        tagged = with_tags(frame, words, tiny, output="labels", layer=("upos", "feats"))
        assert tagged.schema.fields[:-1] == frame.schema.fields
        *kept, labels = tagged.first()
        assert kept == list(frame.first()) and tagged.columns[-1] == "labels"
        assert labels[0].asDict() == {"upos": "NOUN", "feats": "Number=Plur"}

    def test_mistakes_are_found_before_any_task_runs(self, spark, corpus, tiny):
        frame = spark.read.parquet(corpus)
        with pytest.raises(TypeError, match="texts or of lists of tokens"):
            with_tags(frame, "id")
        with pytest.raises(ValueError, match="cannot split raw text"):
            with_tags(frame, "text", tiny)
        with pytest.raises(ValueError, match="no layer 'mood'"):
            with_tags(frame, "text", layer="mood")
        with pytest.raises(ValueError, match="already has a column"):
            with_tags(frame, "text", output="Tokens")


class TestSeparateExecutors:
    @pytest.fixture(scope="class")
    @classmethod
    def spark(cls, tmp_path_factory):
        yield from session("local-cluster[2,1,1024]", tmp_path_factory.mktemp("spark"))

    def test_a_task_that_fails_once_changes_nothing(self, spark, corpus, table, tiny, tmp_path):
        def fail_once(batches):
            task = pyspark.TaskContext.get()
            for batch in batches:
                attempts = pa.array([task.attemptNumber()] * len(batch), pa.int32())
                yield batch.set_column(3, "attempt", attempts)
                if task.partitionId() == 1 and task.attemptNumber() == 0:
                    raise OSError("this task fails once, after its first rows")

        tiny.save(tmp_path / "tiny.model")
        frame = spark.read.parquet(corpus).withColumn("attempt", functions.lit(-1))
        frame = with_tags(frame, "text", output="words")
        frame = with_tags(frame, "tokens", tmp_path / "tiny.model")
        (tmp_path / "tiny.model").unlink()  # the model travels with the job
        tagged = through_parquet(frame.mapInArrow(fail_once, frame.schema), tmp_path)

        assert set(tagged.pop("attempt")) == {0, 1}
        assert tagged == table.to_pydict() | {
            "words": tag_column(table["text"]).to_pylist(),
            "tags": tag_column(table["tokens"], tiny).to_pylist(),
        }
