"""The golden cases' format: how types and values are spelt, and when two results are equal."""

import json
import math
from pathlib import Path

import pyarrow as pa

FOLDER = Path(__file__).parent
TABLES = sorted((FOLDER / "tables").iterdir())
TOPICS = sorted(path.stem for path in (FOLDER / "cases").glob("*.jsonl"))

PLAIN_TYPES = {
    "null": "void",
    "bool": "boolean",
    "int8": "tinyint",
    "int16": "smallint",
    "int32": "int",
    "int64": "bigint",
    "date32[day]": "date",
    "timestamp[us, tz=UTC]": "timestamp",
    "timestamp[us]": "timestamp_ntz",
    "duration[us]": "interval",
}


def load(topic):
    path = FOLDER / "cases" / f"{topic}.jsonl"
    return [json.loads(line) for line in path.read_bytes().splitlines()] if path.exists() else []


def type_name(kind):
    if pa.types.is_map(kind):
        return f"map<{type_name(kind.key_type)},{type_name(kind.item_type)}>"
    if pa.types.is_list(kind):
        return f"array<{type_name(kind.value_type)}>"
    if pa.types.is_struct(kind):
        return "struct<" + ",".join(f"{field.name}:{type_name(field.type)}" for field in kind) + ">"
    if pa.types.is_decimal128(kind):
        return f"decimal({kind.precision},{kind.scale})"
    return PLAIN_TYPES.get(str(kind), str(kind))


def spell(value, kind):
    if value is None:
        return None
    if pa.types.is_map(kind):
        pairs = [[spell(k, kind.key_type), spell(v, kind.item_type)] for k, v in sorted(value)]
        return pairs
    if pa.types.is_list(kind):
        return [spell(element, kind.value_type) for element in value]
    if pa.types.is_struct(kind):
        return {field.name: spell(value[field.name], field.type) for field in kind}
    if pa.types.is_floating(kind) and not math.isfinite(value):
        return json.dumps(value)
    if pa.types.is_decimal(kind):
        return f"{value:f}"
    if pa.types.is_binary(kind):
        return value.hex()
    if pa.types.is_timestamp(kind):
        return value.replace(tzinfo=None).isoformat(" ", "microseconds")
    return str(value) if pa.types.is_temporal(kind) else value


def rows_of(table):
    columns = [[spell(value, column.type) for value in column.to_pylist()] for column in table]
    return [list(row) for row in zip(*columns, strict=True)]


def close(a, b):
    if isinstance(a, float) and isinstance(b, float):
        return math.isclose(a, b, rel_tol=1e-9)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(close, a, b))
    if isinstance(a, dict) and isinstance(b, dict):
        return list(a) == list(b) and all(map(close, a.values(), b.values()))
    return a == b


def first_difference(names, got, wanted, ordered):
    """Describes how two lists of rows differ; None if they do not."""
    if len(got) != len(wanted):
        return f"{len(got)} rows, where Spark has {len(wanted)}: {got[:3]}"
    left = list(got)
    for row in wanted:
        candidates = left[:1] if ordered else left
        found = next((i for i, other in enumerate(candidates) if close(other, row)), None)
        if found is None:
            nearest = max(candidates, key=lambda other: sum(map(close, other, row)))
            cells = zip(names, nearest, row, strict=True)
            wrong = [f"{name}: {a!r}, Spark {b!r}" for name, a, b in cells if not close(a, b)]
            return f"in the row that begins {row[:2]}: " + "; ".join(wrong)
        del left[found]
    return None


def check(case, table):
    """Describes how a result differs from the recorded one; None if it does not."""
    columns = [[field.name, type_name(field.type)] for field in table.schema]
    if len(columns) != len(case["columns"]):
        return f"columns {columns}, Spark {case['columns']}"
    if wrong := [(a, b) for a, b in zip(columns, case["columns"], strict=True) if a != b]:
        return "; ".join(f"column {a}, Spark {b}" for a, b in wrong)
    return first_difference(table.column_names, rows_of(table), case["rows"], case["ordered"])
