"""The tables of the wide set. DuckDB computes them from the row number, so they never change."""

from dataclasses import dataclass, replace
from pathlib import Path

import duckdb
import pyarrow.ipc
import pyarrow.orc
import pyarrow.parquet

MACROS = """
CREATE MACRO pick(i, salt, n) AS (hash(i, salt) % greatest(n::BIGINT, 1)::UBIGINT)::BIGINT;
CREATE MACRO word(i, salt) AS ['slow', 'ripple', 'Gravel', 'stream', 'trout', 'eddy', 'señal',
    'bank', 'current', 'shallow', 'pool'][1 + pick(i, salt, 11)];
CREATE MACRO customer(k) AS printf('Customer#%09d', k);
"""


@dataclass(frozen=True)
class Table:
    columns: str  # Over the row number i, in a set whose usual table has {n} rows.
    share: float = 1  # Of those rows.
    most_rows: int = 10**12  # So that Polars can hold it in 24GB.
    order: str = ""
    suffix: str = ".parquet"
    options: str = ""  # Of DuckDB's COPY.


SALES = Table("""(hash(i) >> 2)::BIGINT AS id, customer(pick(i, 1, {n} / 10)) AS customer,
    'region-' || pick(i, 2, 20) AS region, DATE '2020-01-01' + pick(i, 3, 1461)::INT AS day,
    TIMESTAMP '2020-01-01' + to_seconds(pick(i, 4, 126e6)) AS paid,
    (pick(i, 5, 1e7) / 100)::DECIMAL(12, 2) AS price, 1 + pick(i, 6, 50)::INT AS quantity,
    pick(i, 7, 4) = 0 AS returned""")
NARROW = "i * 7 + pick(i, 1, 7) AS k, pick(i, 2, 1e9) / 1e3 AS v"
WIDE_KINDS = [
    "pick(i, {}, 1000)::INT",
    "pick(i, {}, 1e9) / 1e4",
    "word(i, {})",
    "pick(i, {}, 1e12)",
]
SPARSE_KINDS = ["pick(i, 1, 1e9)", "pick(i, 2, 1e9) / 7", "word(i, 3) || pick(i, 4, 1e4)"] * 4
WORDS = " || ' ' || ".join(f"word(i, {salt})" for salt in range(10, 16))


def h2o_side(share: float, keys: int, value: str) -> Table:
    """A table of the H2O join questions. Its last key is unique, and a tenth of that is shifted."""
    size = [f"greatest({{n}} * {part}, 1)::BIGINT" for part in [1e-6, 1e-3, 1]]
    ids = [f"pick(i, {place}, {size[place]})" for place in range(keys - 1)]
    ids.append(f"i + {size[keys - 1]} // 10" if value == "v2" else "i")
    numbers = [f"({key})::INT AS id{place + 1}" for place, key in enumerate(ids)]
    names = [f"'id' || ({key}) AS id{place + 4}" for place, key in enumerate(ids)]
    columns = [*numbers, *names, f"pick(i, '{value}', 1e8) / 1e6 AS {value}"]
    return Table(", ".join(columns), share, order=f"hash(i, '{value}')")


TABLES = {
    "sales": SALES,
    "one_group": replace(SALES, options="ROW_GROUP_SIZE 1000000000"),
    "zstd": replace(SALES, options="COMPRESSION zstd"),
    "small_files": replace(SALES, suffix=""),
    **{
        f"sales_{suffix.replace('.', '_')}": replace(SALES, suffix=f".{suffix}")
        for suffix in ["csv", "csv.gz", "csv.zst", "jsonl", "arrow", "orc"]
    },
    "sales_tsv": replace(SALES, suffix=".tsv", options="FORMAT csv, SEPARATOR '\t'"),
    "customers": Table(
        """customer(i) AS name, word(i, 1) AS segment, pick(i, 2, 1000)::INT AS tier""",
        0.1,
        order="hash(i)",
    ),
    "offers": Table(
        "customer(pick(i, 8, {n} / 10)) AS offered_to, pick(i, 9, 90)::INT AS percent", 0.2
    ),
    "prices": Table(
        "(i * (1e7 / greatest({n} // 10, 1)) // 1 / 100)::DECIMAL(12, 2) AS listed, i AS item", 0.1
    ),
    "targets": Table(
        """'region-' || i % 20 AS area, DATE '2020-01-01' + (i // 20)::INT AS target_day,
        pick(i, 1, 1e6) AS target""",
        most_rows=20 * 1461,
    ),
    "shifts": Table(
        """i AS shift, TIMESTAMP '2020-01-01' + to_hours(i * 4) AS starts,
        TIMESTAMP '2020-01-01' + to_hours(i * 4 + 3) AS ends""",
        most_rows=8000,
    ),
    "columns200": Table(
        ", ".join(f"{WIDE_KINDS[place % 4].format(place)} AS c{place}" for place in range(200)),
        most_rows=1_000_000,
    ),
    "documents": Table(
        f"""pick(i, 1, 1e12) AS id, 'https://example.org/archive/2020/' || md5(i::TEXT) AS url,
        repeat({WORDS} || ' ' || md5(i::TEXT), 5 + pick(i, 2, 20)) AS body""",
        most_rows=1_000_000,
    ),
    "notes": Table(
        f"""{WORDS} AS note, word(i, 1) || '.' || pick(i, 2, 1e6) || '@' || word(i, 3) || '.org'
        AS email, strftime(DATE '2000-01-01' + pick(i, 4, 9000)::INT, '%d/%m/%Y') AS written"""
    ),
    "nested": Table("""pick(i, 1, 1e12) AS id,
        [pick(i + j, 2, 1000) FOR j IN range(pick(i, 3, 6))] AS items,
        {{x: pick(i, 4, 1e6) / 10, label: word(i, 5)}} AS point"""),
    "sparse": Table(
        ", ".join(
            f"CASE WHEN pick(i, {place + 5}, 20) = 0 THEN {kind} END AS c{place}"
            for place, kind in enumerate(SPARSE_KINDS)
        )
    ),
    "presorted": Table(NARROW),
    "reversed": Table(NARROW, order="i DESC"),
    "h2o": Table("""printf('id%03d', pick(i, 1, 100)) AS id1,
        printf('id%03d', pick(i, 2, 100)) AS id2, printf('id%010d', pick(i, 3, {n} / 100)) AS id3,
        pick(i, 4, 100)::INT AS id4, pick(i, 5, 100)::INT AS id5, pick(i, 6, {n} / 100)::INT AS id6,
        1 + pick(i, 7, 5)::INT AS v1, 1 + pick(i, 8, 15)::INT AS v2,
        pick(i, 9, 1e8) / 1e6 AS v3"""),
    "x": h2o_side(1, 3, "v1"),
    "small": h2o_side(1e-6, 1, "v2"),
    "medium": h2o_side(1e-3, 2, "v2"),
    "big": h2o_side(1, 3, "v2"),
}


def rows_of(name: str, usual_rows: int) -> int:
    table = TABLES[name]
    return max(1, min(table.most_rows, round(usual_rows * table.share)))


def ensure_table(folder: Path, name: str, usual_rows: int) -> Path:
    """Returns the table's file or folder, writing it on first use."""
    table = TABLES[name]
    path = folder / f"{name}-{usual_rows}{table.suffix}"
    if path.exists():
        return path
    unfinished = path.with_name(f"unfinished-{path.name}")
    rows = rows_of(name, usual_rows)
    query = f"SELECT {table.columns.format(n=usual_rows)} FROM range({rows}) t(i)"
    query += f" ORDER BY {table.order}" if table.order else ""
    with duckdb.connect() as db:
        db.execute("SET enable_progress_bar = false;" + MACROS)
        if table.suffix == ".arrow":
            batches = db.sql(query).to_arrow_reader(1 << 16)
            with pyarrow.ipc.new_file(unfinished, batches.schema) as writer:
                for batch in batches:
                    writer.write_batch(batch)
        elif table.suffix == ".orc":
            pyarrow.orc.write_table(db.sql(query).to_arrow_table(), unfinished, compression="zstd")
        elif not table.suffix:
            unfinished.mkdir(exist_ok=True)
            for number, batch in enumerate(db.sql(query).to_arrow_reader(max(10, rows // 10_000))):
                part = pyarrow.Table.from_batches([batch])
                pyarrow.parquet.write_table(part, unfinished / f"{number}.parquet")
        else:
            options = f"({table.options})" if table.options else ""
            db.execute(f"COPY ({query}) TO '{unfinished}' {options}")
    return unfinished.rename(path)
