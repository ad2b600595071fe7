"""Seeded tables for the tests to write."""

import datetime as dt
import random
import uuid
from decimal import Decimal

import pyarrow as pa

NAN, INF = float("nan"), float("inf")
FLOATS = [0.0, -0.0, NAN, INF, -INF, 1.5, -1.5, 0.25, 1024.0]
TEXTS = ["", "a", "a\0", "ab", "é", "😀", "x" * 300, "line\nbreak", 'quo"te', "exactly7", "exactly"]
POINT = pa.struct([("x", pa.float64()), ("tag", pa.string())])


def all_types(rows, seed=1):
    """A column of every type, NULLs and awkward values included."""
    rng = random.Random(seed)

    def maybe(make):
        return lambda: None if rng.random() < 0.15 else make()

    def one_of(values):
        return lambda: rng.choice(values)

    def between(low, high):
        return lambda: rng.choice([low, high, rng.randint(low, high), rng.randint(low, high)])

    def decimal(digits, scale):
        return lambda: Decimal(f"{between(1 - 10**digits, 10**digits - 1)()}e-{scale}")

    def list_of(make, sizes=(0, 1, 2, 3)):
        return lambda: [maybe(make)() for _ in range(rng.choice(sizes))]

    def point():
        return {"x": maybe(one_of(FLOATS))(), "tag": maybe(one_of(TEXTS))()}

    makers = {
        "bool": (pa.bool_(), one_of([False, True])),
        **{
            f"int{bits}": (
                pa.type_for_alias(f"int{bits}"),
                between(-(2**bits) // 2, 2**bits // 2 - 1),
            )
            for bits in (8, 16, 32, 64)
        },
        **{
            f"uint{bits}": (pa.type_for_alias(f"uint{bits}"), between(0, 2**bits - 1))
            for bits in (8, 16, 32, 64)
        },
        **{
            f"float{bits}": (pa.type_for_alias(f"float{bits}"), one_of(FLOATS)) for bits in (16, 32)
        },
        "float64": (pa.float64(), lambda: rng.choice([*FLOATS, rng.gauss(0, 1e9)])),
        "decimal9": (pa.decimal128(9, 2), decimal(9, 2)),
        "decimal18": (pa.decimal128(18, 0), decimal(18, 0)),
        "decimal38": (pa.decimal128(38, 10), decimal(38, 10)),
        "decimal60": (pa.decimal256(60, 5), decimal(60, 5)),
        "string": (pa.string(), one_of(TEXTS)),
        "unique": (pa.string(), lambda: f"https://example.org/{rng.random()}"),
        "large_string": (pa.large_string(), one_of(TEXTS)),
        "binary": (pa.binary(), lambda: rng.randbytes(rng.randint(0, 20))),
        "fixed_binary": (pa.binary(9), lambda: bytes(rng.choices([0, 255], k=9))),
        "uuid": (pa.uuid(), lambda: uuid.UUID(int=rng.getrandbits(128)).bytes),
        "date": (pa.date32(), between(-719162, 2932896)),
        "time_ms": (pa.time32("ms"), between(0, 86_399_999)),
        "time_us": (pa.time64("us"), one_of([dt.time(0), dt.time(23, 59, 59, 999999)])),
        "timestamp_ms": (pa.timestamp("ms"), between(-(10**13), 10**13)),
        "timestamp_us": (pa.timestamp("us", "UTC"), between(-(10**16), 10**16)),
        "timestamp_ns": (pa.timestamp("ns"), lambda: 1000 * between(-(10**15), 10**15)()),
        "duration": (pa.duration("ms"), between(-(10**9), 10**9)),
        "nothing": (pa.null(), lambda: None),
        "list": (pa.list_(pa.int32()), list_of(between(-2, 2))),
        "large_list": (pa.large_list(pa.bool_()), list_of(one_of([False, True]))),
        "struct": (POINT, point),
        "deep": (pa.list_(pa.list_(POINT)), list_of(list_of(point))),
        "map": (
            pa.map_(pa.string(), pa.decimal128(20, 1)),
            lambda: [("k", maybe(decimal(20, 1))())],
        ),
    }
    columns = {
        name: pa.array([maybe(make)() for _ in range(rows)], kind)
        for name, (kind, make) in makers.items()
    }
    vectors = [list_of(one_of(FLOATS), sizes=[3])() for _ in range(rows)]
    columns["vector"] = pa.array(vectors, pa.list_(pa.float32(), 3))
    return pa.table({**columns, "row": range(rows)})


def shaped_columns(rows):
    """Columns that call for each encoding, and ones that change their nature halfway."""
    rng = random.Random(1)
    half = rows // 2
    return pa.table(
        {
            "ramp": range(rows),
            "noise": [rng.getrandbits(63) for _ in range(rows)],
            "few": [rng.choice([2**60, -5, None]) for _ in range(rows)],
            "ramp_then_noise": [*range(half), *(rng.getrandbits(64) - 2**63 for _ in range(half))],
            "wrapping": pa.array(
                [*range(half), *(rng.getrandbits(32) - 2**31 for _ in range(half))], pa.int32()
            ),
            "few_then_many": [i % 3 * 2**50 if i < 5000 else i for i in range(rows)],
            "rising": [1 + i / 2**28 + rng.random() / 2**28 for i in range(rows)],
            "late": [None] * half + [0.5] * half,
            "words": [
                rng.choice(["a", "bb", ""]) if i < 5000 else f"{rng.random()}" for i in range(rows)
            ],
            "prefixed": [
                rng.choice(
                    [f"https://example.org/sensors/by/serial/é{rng.randrange(10**7)}"] * 20
                    + ["", "h", None]
                )
                for _ in range(rows)
            ],
            "early": [f"{i}" for i in range(half - 1)] + [""] + [None] * half,
        }
    )
