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
from benchmarks.processes import fresh, timed
from benchmarks.report import Table
from benchmarks.text import as_paragraphs, read_text
from fasttag.integrations.spark import with_tags

N_TOKENS, N_CORES = 20_000_000, 2
COLUMNS = {
    "Column": "",
    "Tokens/s, copying only": ",.0f",
    "Tokens/s, tagging": ",.0f",
    "Core-minutes for a billion tokens": ".1f",
}


def run(bench: Bench) -> Iterator[Table]:
    yield fresh(measure, bench.text, bench.size(N_TOKENS))  # so that Java exits with the process


def measure(text: Path, size: int) -> Table:
    sentences = read_text(text)
    n_copies = ceil(size / sum(map(len, sentences)))
    n_tokens = n_copies * sum(map(len, sentences))
    os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    settings = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"}
    builder = SparkSession.builder.master(f"local[{N_CORES}]").config(map=settings)
    rows = []
    with builder.getOrCreate() as spark, TemporaryDirectory() as folder:
        for name, values in [("Token lists", sentences), ("Texts", as_paragraphs(sentences))]:
            table, source = pa.table({"input": values}), f"{folder}/{len(rows)}.parquet"
            parquet.write_table(pa.concat_tables([table] * n_copies), source, len(table))
            frame = spark.read.parquet(source)
            rates = []
            for job in (frame, with_tags(frame, "input")):
                write = job.write.mode("overwrite").parquet
                write(f"{folder}/output")
                rates.append(n_tokens / timed(write, f"{folder}/output")[1])
            rows.append([name, *rates, 1e9 / rates[1] * N_CORES / 60])
    note = (
        f"`with_tags` and the bundled model on `local[{N_CORES}]`, with the text repeated to "
        f"{n_tokens:,} tokens. Each job's second run is timed, when Java and the workers are warm."
    )
    return Table("Spark, from Parquet to Parquet", COLUMNS, rows, note)
