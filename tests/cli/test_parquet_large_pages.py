"""Pages of many megabytes, which riffle decodes in parts."""

import random
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import measures_memory, read, resident_megabytes, riffle

ROWS = """
SELECT i, CASE WHEN hash(i) % 9 > 0 AND i < 690000 THEN hash(i, 1) / 7 END AS x,
       CASE WHEN i % 250000 = 9 THEN repeat(md5(i::TEXT), 50000)
            WHEN hash(i, 2) % 3 > 0 THEN repeat(i::TEXT, i % 4) END AS text,
       (hash(i, 3)::DECIMAL(30, 2)) AS wide
FROM range(700000) t(i)
"""


@pytest.mark.parametrize(("codec", "ranks"), [("snappy", None), ("snappy", 3), ("uncompressed", 2)])
def test_values_and_nulls_survive_the_cuts(codec, ranks):
    options = f"ROW_GROUP_SIZE 1000000, COMPRESSION {codec}, DICTIONARY_SIZE_LIMIT 1"
    duckdb.sql(f"COPY ({ROWS}) TO 'in.parquet' ({options})")
    table = pq.read_table("in.parquet")
    riffle("convert", "in.parquet", "-o", "out.arrow", ranks=ranks)
    assert read("out.arrow") == table
    riffle(
        "sql",
        "-e",
        "SELECT * FROM 'in.parquet' WHERE i % 99991 = 9",
        "-o",
        "few.arrow",
        ranks=ranks,
    )
    assert read("few.arrow") == table.take(list(range(9, 700000, 99991)))


def test_snappy_that_is_not_cut_into_the_usual_blocks():
    noise = random.Random(1).randbytes(5_000_000)
    values = pa.Array.from_buffers(pa.int64(), len(noise) // 8, [None, pa.py_buffer(noise)])
    table = pa.table([values], pa.schema([pa.field("n", pa.int64(), nullable=False)]))
    pq.write_table(
        table, "in.parquet", use_dictionary=False, data_page_size=1 << 30, max_rows_per_page=1 << 30
    )

    def literals(start, length):
        parts = (noise[i : i + length] for i in range(start, len(noise), length))
        return b"".join(b"\xf4" + (len(part) - 1).to_bytes(2, "little") + part for part in parts)

    # From the second megabyte on, as many literals as before end in other places.
    usual, shifted = literals(1 << 20, 65536), literals(1 << 20, 65000)
    data = Path("in.parquet").read_bytes()
    assert len(usual) == len(shifted) and usual in data
    Path("in.parquet").write_bytes(data.replace(usual, shifted))
    riffle("convert", "in.parquet", "-o", "out.arrow", "--threads", 1)
    assert read("out.arrow")["n"] == pa.chunked_array([values])


@measures_memory
def test_long_texts_from_duckdb_keep_to_the_budget():
    duckdb.sql("COPY (SELECT repeat(md5(range::TEXT), 30) AS s FROM range(240000)) TO 'in.parquet'")
    words = ["sql", "-e", "SELECT sum(length(s)) AS n FROM 'in.parquet'", "-o", "out.arrow"]
    assert resident_megabytes(*words, "--memory", "32MB", ranks=None) < 32 + 64
    assert read("out.arrow")["n"].to_pylist() == [240000 * 30 * 32]
