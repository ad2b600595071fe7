"""Writes inputs for each fuzzer to start from: seeds.py FOLDER. Their first byte makes choices."""

import bz2
import gzip
import json
import lzma
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

CASES = Path(__file__).parents[1] / "sql" / "cases"
TEXT = "id,name,at,price\n" + "".join(
    f'{i},"a ""b"", {i * i}",2024-03-{i:02} 10:00:00,{i}.5\n' for i in range(1, 29)
)
LINES = '{"a":1,"b":[{"c":"x\\u00e9"},null],"d":"2024-01-02"}\n{"a":2.5,"e":{"f":true}}\n'


def sql() -> Iterator[bytes]:
    """The golden queries, and each of their expressions on constants."""
    for path in sorted(CASES.glob("*.jsonl")):
        for line in path.read_text().splitlines():
            query = json.loads(line)["sql"]
            yield b"\0" + re.sub(r"\b(FROM|JOIN) \w+", r"\1 t", query).encode()
            for term in re.split(r" AS c\d+,?", query.removeprefix("SELECT"))[:-1]:
                yield b"\0SELECT" + re.sub(r"\bs\b", "'é a,1'", term).encode()


def text() -> Iterator[bytes]:
    for choice in range(21):
        yield bytes([choice]) + (LINES if choice % 3 == 2 else TEXT[:300]).encode()


def codec() -> Iterator[bytes]:
    data = TEXT.encode()
    yield from (b"\0" + 2 * gzip.compress(data, level) for level in (0, 1, 9))
    yield from (b"\1" + bz2.compress(data), b"\2" + lzma.compress(data))
    yield from (b"\4" + 2 * pa.compress(data, "zstd", True), b"\5" + pa.compress(data, "lz4", True))
    yield from (b"\3LZIP\1\x0c", b"\6\x89LZO\0\r\n\x1a\n", b"\x08\xff\6\0\0sNaPpY")


def catalog() -> Iterator[bytes]:
    table = '{"kind":"managed","id":"1","format":"csv","columns":[{"name":"a","type":"INT"}]}'
    yield from (b"\1" + table.encode(), b"\2MAP<STRING, STRUCT<a: ARRAY<DECIMAL(9, 2)>>>")


def checkpoint() -> Iterator[bytes]:
    yield from (b"\0\x10\0x", b"\1riffle record\n\1\0" + bytes(16), b"\2" + bytes(44))


def parquet() -> Iterator[bytes]:
    words = [f"word-{i // 2}" if i % 7 else None for i in range(40)]
    maps = pa.array([[(i, i % 2 == 0)] for i in range(40)], pa.map_(pa.int16(), pa.bool_()))
    lists = [[{"a": word, "b": [1.5] * (i % 3)}] * (i % 4) for i, word in enumerate(words)]
    columns = [(words, "DELTA_BYTE_ARRAY"), (words, "DELTA_LENGTH_BYTE_ARRAY"), (words, None)]
    columns_of_others = [(range(40), "DELTA_BINARY_PACKED"), (maps, None), (lists, None)]
    for values, encoding in [*columns, *columns_of_others]:
        for version, compression in [("1.0", "none"), ("2.0", "none"), ("1.0", "snappy")]:
            out = pa.BufferOutputStream()
            pq.write_table(
                pa.table({"c": values}),
                out,
                compression=compression,
                data_page_version=version,
                use_dictionary=not encoding,
                column_encoding=encoding,
                data_page_size=20,
                write_batch_size=16,
                write_statistics=False,
                store_schema=False,
            )
            yield b"\3" + out.getvalue().to_pybytes()


for seeds in (sql, text, codec, catalog, checkpoint, parquet):
    folder = Path(sys.argv[1]) / seeds.__name__
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds()):
        (folder / f"seed-{number}").write_bytes(seed)
