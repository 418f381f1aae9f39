"""Spark on two local cores, from Parquet to Parquet."""

import os
import sys
from collections.abc import Iterator
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
from pyarrow import parquet
from pyspark.sql import SparkSession

from benchmarks.bench import Bench
from benchmarks.processes import descendants, fresh, peak_memory, timed
from benchmarks.report import Table
from benchmarks.text import as_paragraphs, read_text
from fasttag.integrations.spark import with_tags

N_TOKENS, N_CORES = 100_000_000, 2
EVERY_LAYER = ("upos", "xpos", "feats", "lemma", "np")
COLUMNS = {"Column": "", "Tokens": ",d", "Tokens/s": ",.0f", "Peak MB": ".0f"}


def run(bench: Bench) -> Iterator[Table]:
    yield fresh(measure, bench.text, bench.size(N_TOKENS))  # so that Java exits with the process


def measure(text: Path, size: int) -> Table:
    sentences = read_text(text)
    os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    settings = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"}
    builder = SparkSession.builder.master(f"local[{N_CORES}]").config(map=settings)
    paragraphs = as_paragraphs(sentences)
    rows = []
    with builder.getOrCreate() as spark, TemporaryDirectory() as folder:
        for name, values, layer, n_tokens in [
            ("Token lists", sentences, "upos", size // 10),
            ("Texts", paragraphs, "upos", size // 10),
            ("Texts, every layer", paragraphs, EVERY_LAYER, size // 10),
            ("Texts, every layer", paragraphs, EVERY_LAYER, size),
        ]:
            n_copies = ceil(n_tokens / sum(map(len, sentences)))
            n_tokens = n_copies * sum(map(len, sentences))
            table, source = pa.table({"input": values}), f"{folder}/{len(rows)}.parquet"
            parquet.write_table(pa.concat_tables([table] * n_copies), source, len(table))
            job = with_tags(spark.read.parquet(source), "input", layer=layer)
            job.limit(1000).collect()
            seconds = timed(job.write.mode("overwrite").parquet, f"{folder}/output")[1]
            rows.append([name, n_tokens, n_tokens / seconds, workers_peak()])
    note = (
        f"`with_tags` and the bundled model on `local[{N_CORES}]`, with the text repeated. "
        "The peak is that of the largest Python worker so far."
    )
    return Table("Spark, from Parquet to Parquet", COLUMNS, rows, note)


def workers_peak() -> float:
    return max(
        peak_memory(pid)
        for pid in descendants(os.getpid())
        if b"pyspark.daemon" in Path(f"/proc/{pid}/cmdline").read_bytes()
    )
