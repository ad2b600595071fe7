"""The benchmark's input tables, written by DuckDB or by `riffle gen`."""

import subprocess
from pathlib import Path

import duckdb

ROWS = {"records": 100_000_000, "gray": 10_000_000, "events": 30_000_000, "users": 10_000_000}

COLUMNS = {
    "records": "random() AS time, 'xxx' AS id",
    "gray": """md5(i::TEXT)[:10] AS k,
        (md5('a' || i) || md5('b' || i) || md5('c' || i))[:90] AS payload""",
    "events": """floor(random() * 1e7)::BIGINT AS user_id,
        CASE WHEN hash(i) % 100 < 30 THEN 42 WHEN hash(i) % 100 < 35 THEN NULL
             ELSE floor(pow(1e7, random()))::BIGINT END AS hot_id,
        'site_' || floor(random() * 1000)::INT AS site,
        TIMESTAMP '2024-01-01' + to_microseconds((random() * 366 * 86400e6)::BIGINT) AS at_time,
        round(random() * 1000, 2) AS amount""",
    "users": """i AS id, 'user_' || md5(i::TEXT)[:10] AS name,
        (18 + hash(i) % 72)::INT AS age""",
}


def ensure_table(folder: Path, name: str, writer: str, scale: float) -> Path:
    """Returns the table's file, writing it on first use."""
    rows = max(1, round(ROWS[name] * scale))
    path = folder / f"{name}-{rows}-{writer}.parquet"
    if path.exists():
        return path
    if writer == "riffle":
        subprocess.run(["riffle", "gen", name, "--rows", str(rows), "-o", path], check=True)
    else:
        order = "ORDER BY hash(i + 1)" if name == "users" else ""
        unfinished = path.with_suffix(".tmp")
        query = f"SELECT {COLUMNS[name]} FROM range({rows}) t(i) {order}"
        duckdb.connect().sql(query).write_parquet(str(unfinished))
        unfinished.rename(path)
    return path
