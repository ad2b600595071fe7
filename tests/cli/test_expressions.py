"""Expressions on many rows, and on types that Spark lacks. Golden cases cover their meaning."""

import datetime as dt
import decimal
import fnmatch
import os
import random
import re
import zoneinfo
from decimal import Decimal

import document_functions
import duckdb
import golden
import pyarrow as pa
import pytest
from support import failure, read, riffle

MANY = 40_000  # Enough for a batch to be worked in slices.


def save(**columns):
    table = pa.table(columns)
    with pa.ipc.new_file("t.arrow", table.schema) as writer:
        writer.write_table(table)


def select(expressions, rest=""):
    """Each expression's values over t.arrow."""
    listed = ", ".join(f"{text} AS c{number}" for number, text in enumerate(expressions))
    query = f"SELECT {listed} FROM 't.arrow' {rest}"
    riffle("sql", "-e", query, "-o", "out.arrow", "--mode", "overwrite")
    return read("out.arrow").columns


def check(expected, rest=""):
    for (text, values), column in zip(expected.items(), select(expected, rest), strict=True):
        wrong = [
            pair for pair in zip(column.to_pylist(), values, strict=True) if pair[0] != pair[1]
        ]
        assert not wrong[:5], text


@pytest.fixture(scope="module")
def functions():
    return document_functions.list_functions(os.environ["RIFFLE"])


def test_the_page_of_functions_is_current(functions):
    assert document_functions.PAGE.read_text() == document_functions.render(functions)


def test_every_scalar_function_has_a_case_recorded_from_spark(functions):
    queries = " ".join(case["sql"] for topic in golden.TOPICS for case in golden.load(topic))
    words = set(re.findall(r"\w+", queries.lower()))
    scalars = {each["name"] for each in functions if each["kind"].lower() == "scalar"}
    assert len(scalars) > 200
    assert scalars - words <= {"rand", "input_file_name"}


@pytest.mark.parametrize(
    ("left", "right"),
    [((9, 2), (8, 5)), ((18, 2), (18, 4)), ((30, 4), (12, 2)), ((38, 10), (38, 20))],
)
def test_decimal_arithmetic_matches_python(left, right):
    generator = random.Random(left[0])

    def column(precision, scale):
        def value(row):
            # Runs of short values take the fast kernels, and runs of long ones the careful ones.
            most = 10 ** generator.randint(0, min(precision, (7, 18, 38)[row // 9000 % 3])) - 1
            return Decimal(f"{generator.randint(-most, most)}e-{scale}") if row % 50 else None

        return pa.array(map(value, range(MANY)), pa.decimal128(precision, scale))

    a, b = column(*left), column(*right)
    save(a=a, b=b)
    exact = decimal.Context(prec=200, rounding=decimal.ROUND_HALF_UP)
    operations = {
        "try_add(a, b)": exact.add,
        "try_subtract(a, b)": exact.subtract,
        "try_multiply(a, b)": exact.multiply,
        "try_divide(a, b)": lambda x, y: exact.divide(x, y) if y else None,
        "try_mod(a, b)": lambda x, y: exact.remainder(x, y) if y else None,
    }
    pairs = list(zip(a.to_pylist(), b.to_pylist(), strict=True))

    def fitted(value, kind):
        if value is None:
            return None
        value = exact.quantize(value, Decimal(f"1e-{kind.scale}"))
        return value if value.copy_abs() < 10 ** (kind.precision - kind.scale) else None

    *results, less, doubles = select([*operations, "a < b", "double(a)"])
    for (text, operate), result in zip(operations.items(), results, strict=True):
        expected = [x if x is None else fitted(operate(x, y), result.type) for x, y in pairs]
        assert result.to_pylist() == expected, text
    assert less.to_pylist() == [x if x is None else x < y for x, y in pairs]
    assert doubles.to_pylist() == [x if x is None else float(x) for x, _ in pairs]


def test_like_and_search_match_python():
    generator = random.Random(1)

    def words(letters, longest):
        return [
            "".join(generator.choices(letters, k=generator.randint(0, longest)))
            for _ in range(2000)
        ]

    texts = words("aab日", 8) + words("aaab日", 150)
    patterns = words("ab日%%_", 6) + words("aab日%%_", 9)
    parts = words("aab日", 3) + words("aab日", 7)
    save(text=texts, pattern=patterns, part=parts)
    globs = [pattern.replace("%", "*").replace("_", "?") for pattern in patterns]
    pairs = list(zip(texts, parts, strict=True))
    check(
        {
            "text LIKE pattern": map(fnmatch.fnmatchcase, texts, globs),
            "instr(text, part)": [text.find(part) + 1 for text, part in pairs],
            "replace(text, part, '-')": [t.replace(p, "-") if p else t for t, p in pairs],
            "length(text)": map(len, texts),
        }
    )


def test_the_calendar_matches_python():
    days = [dt.date.fromordinal(number) for number in range(1, dt.date.max.toordinal(), 89)]
    save(d=days)
    check(
        {
            "make_date(year(d), month(d), day(d))": days,
            "date(string(d))": days,
            "date_format(d, 'yyyy-MM-dd')": map(str, days),
            "weekofyear(d)": [day.isocalendar().week for day in days],
            "weekday(d)": [day.weekday() for day in days],
            "dayofyear(d)": [day.timetuple().tm_yday for day in days],
        }
    )


def test_time_zones_match_python():
    generator = random.Random(2)
    names = ["Europe/Paris", "America/New_York", "Australia/Sydney", "Asia/Tehran", "Europe/Moscow"]
    zones = generator.choices(names, k=MANY)
    start = dt.datetime(1970, 1, 1)
    times = [start + dt.timedelta(minutes=30 * generator.randrange(950_000)) for _ in zones]
    save(time=times, zone=zones)
    pairs = [(time, zoneinfo.ZoneInfo(zone)) for time, zone in zip(times, zones, strict=True)]
    shown = [time.replace(tzinfo=dt.UTC).astimezone(zone) for time, zone in pairs]
    check(
        {
            "from_utc_timestamp(time, zone)": [time.replace(tzinfo=dt.UTC) for time in shown],
            "unix_seconds(to_utc_timestamp(time, zone))": [
                time.replace(tzinfo=zone).timestamp() for time, zone in pairs
            ],
        }
    )


def test_unused_entries_of_a_dictionary_raise_no_error():
    codes = pa.array([0, 2, None, 3] * (MANY // 4), pa.int32())
    save(s=pa.DictionaryArray.from_arrays(codes, ["7", "%zz", "+7", "8"]))
    check(
        {
            "int(s) + 1": [8, 8, None, 9] * (MANY // 4),
            "parse_url(s, 'PATH')": ["7", "+7", None, "8"] * (MANY // 4),
        }
    )
    check(
        {"right(s, 1)": ["7", "8"], "count(*)": [MANY // 2, MANY // 4]},
        "WHERE s > '' GROUP BY 1 ORDER BY 1",
    )


def test_values_behind_nulls_raise_no_error():
    values = pa.array([1, 2**63 - 1, 0, 3]).buffers()[1]
    save(n=pa.Array.from_buffers(pa.int64(), 4, [pa.py_buffer(b"\x09"), values]))
    check(
        {"n + 1": [2, None, None, 4], "6 DIV n": [6, None, None, 2], "int(n)": [1, None, None, 3]}
    )


def test_numbers_that_spark_lacks():
    save(
        u8=pa.array([255, 0], pa.uint8()),
        u32=pa.array([2**32 - 1, 1], pa.uint32()),
        u64=pa.array([2**64 - 1, 2**63 - 1], pa.uint64()),
        i64=[-1, 2**63 - 1],
        half=pa.array([1.5, -2.0]).cast(pa.float16()),
        d32=pa.array([Decimal("1.25"), Decimal(-3)], pa.decimal32(5, 2)),
        d256=pa.array([Decimal(10**45 + 1), Decimal("-0.5")], pa.decimal256(50, 1)),
    )
    check(
        {
            "u8 + u8": [510, 0],
            "-u32": [1 - 2**32, -1],
            "u64 + 1": [2**64, 2**63],
            "u64 = i64": [False, True],
            "u64 > 18446744073709551614": [True, False],
            "u64 = '18446744073709551615'": [True, False],
            "u8 > -1": [True, True],
            "u8 IN (255, 256)": [True, False],
            "u8 < u32": [True, True],
            "coalesce(u8, u32)": [255, 0],
            "try_cast(u64 AS BIGINT)": [None, 2**63 - 1],
            "u8 & 15": [15, 0],
            "half * 2": [3, -4],
            "half < 0": [False, True],
            "half = half": [True, True],
            "greatest(half, half)": [1.5, -2],
            "d32 * 2": [Decimal("2.5"), -6],
            "d32 > 1.249": [True, False],
            "round(d32, 1)": [Decimal("1.3"), -3],
            "d256 > d32": [True, True],
            "d256 = -0.5": [False, True],
            "d256 > i64": [True, False],
            "d256 * 2": [2e45, -1],
            "try_cast(d256 AS DECIMAL(5,1))": [None, Decimal("-0.5")],
        }
    )


def test_times_and_text_that_spark_lacks():
    save(
        ns=pa.array([1, -1], pa.timestamp("ns")),
        us=pa.array([0, 0], pa.timestamp("us", "UTC")),
        s=pa.array([3600, 0], pa.timestamp("s", "Asia/Tokyo")),
        d64=pa.array([86_400_000, 0], pa.date64()),
        wait=pa.array([1500, 0], pa.duration("ms")),
        large=pa.array(["ab", ""], pa.large_string()),
        fixed=pa.array([b"ab", b"cd"], pa.binary(2)),
    )
    check(
        {
            "ns > us": [True, False],
            "ns = TIMESTAMP '1970-01-01'": [False, False],
            "ns > '1970-01-01'": [True, False],
            "ns < DATE '9999-12-31'": [True, True],
            "unix_micros(ns)": [0, -1],
            "year(ns)": [1970, 1969],
            "string(ns)": ["1970-01-01 00:00:00.000000001", "1969-12-31 23:59:59.999999999"],
            "hour(s)": [1, 0],
            "s = us": [False, True],
            "s < '1970-01-01 00:00:00.5'": [False, True],
            "d64 + 1": [dt.date(1970, 1, 3), dt.date(1970, 1, 2)],
            "d64 > s": [True, False],
            "unix_millis(us + wait)": [1500, 0],
            "wait > INTERVAL 1 SECOND": [True, False],
            "upper(large)": ["AB", ""],
            "large IN ('ab', 'x')": [True, False],
            "large = fixed": [True, False],
            "hex(fixed)": ["6162", "6364"],
        }
    )


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("n + 1", "overflow of INT in 2147483647 + 1; try_add gives NULL"),
        ("1.5 / (n - n)", "division by zero"),
        ("int(s)", r"cannot cast 'x\x1b' to INT"),
        ("uper(s)", 'did you mean "upper"'),
        ("substr(s)", "substr(text, position [, length]) takes 2 to 3 arguments, not 1"),
        ("year(n)", "argument 1 of year must be DATE, not INT"),
        ("s RLIKE '[a&&b]'", "intersections"),
        ("repeat(s, n)", "the limit is 2GB"),
        ("repeat('a', 5000) || s RLIKE '^(a*)*(?=b)\\\\1'", "backtracks too much"),
    ],
)
def test_errors_name_the_cause(expression, words):
    save(n=pa.array([1, 2**31 - 1], pa.int32()), s=["1", "x\x1b"])
    assert words in failure("sql", "-e", f"SELECT {expression} FROM 't.arrow'", "-o", "out.arrow")


def test_nesting_does_not_multiply_the_work():
    save(n=[1, 9])
    membership, number = "n > 5", "n"
    for _ in range(40):
        membership = f"({membership}) IN (n > 0, n > 100) AND n > 5"
        number = f"nanvl(nullif({number}, 1), 0)"
    check({membership: [False, True], number: [None, 9]})


def test_a_pattern_means_the_same_on_short_long_and_hard_texts():
    texts = ["é" * pad + "a" * run + "b12 c3" for pad in (0, 5000) for run in (1, 60)]
    save(s=texts)
    check(
        {
            "regexp_extract(s, '([a-z])([0-9]+)(x)?', 2)": ["12"] * 4,
            "regexp_replace(s, '[0-9]+', '#')": [re.sub("[0-9]+", "#", text) for text in texts],
            "regexp_instr(s, '(a|aa)+x|c')": [text.index("c") + 1 for text in texts],
            "regexp_count(s, '(?<=\\\\p{Ll})[0-9]')": [2] * 4,
        }
    )


def test_edit_distances_match_duckdb():
    rng = random.Random(3)

    def texts():
        lengths = [0, 1, 7, 63, 64, 65, 130]
        return ["".join(rng.choices("abc", k=rng.choice(lengths))) for _ in range(2000)]

    pairs = pa.table({"a": texts(), "b": texts()})
    save(**pairs.to_pydict())
    distances = [row[0] for row in duckdb.from_arrow(pairs).select("levenshtein(a, b)").fetchall()]
    accented = "levenshtein(replace(a, 'a', 'é'), replace(b, 'a', 'é'))"
    check({"levenshtein(a, b)": distances, accented: distances})
    check({"levenshtein(a, b, 30)": [far if far <= 30 else -1 for far in distances]})
