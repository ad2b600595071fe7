"""CSV, TSV and JSON Lines: splitting, inference, dialects, bad records and writing."""

import csv
import io
import json
import random
import subprocess
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import duckdb
import pyarrow as pa
import pytest
from support import IS_OPEN_MPI, command, failure, parts, read, riffle, run, write

CLEAN = [{"id": 1, "name": "a b", "price": 1.5}, {"id": 2, "name": "é", "price": 20.25}]
PADDING = "padding" * 100


def save(text, name="in.csv"):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return name


def options(*settings, flag="--option"):
    return [word for setting in settings for word in (flag, setting)]


def convert(*words, **how):
    """The table that riffle reads, and what it said on the way."""
    result = run("convert", *words, "-o", "out.parquet", "--mode", "overwrite", **how)
    assert result.returncode == 0, result.stderr.decode()
    return read("out.parquet"), result.stderr.decode()


def rows(*words, **how):
    return convert(*words, **how)[0].to_pylist()


def types(*words):
    lines = run("schema", *words).stdout.decode().splitlines()
    return dict(line.split(None, 1) for line in lines if not line.startswith("#"))


def with_surprise(line_of, surprise, header=""):
    """Lines with one in the middle, where no sample reaches."""
    lines = [line_of(i) for i in range(8000)]
    lines[5000] = surprise
    return header + "\n".join(lines) + "\n"


@pytest.mark.parametrize(("ranks", "split"), [(None, 16), (2, 100), (3, 1000), (7, 16)])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_any_split_gives_the_serial_parse(ranks, split, line_end):
    chance = random.Random(split)
    pieces = ["a", '"', ",", "\n", "\r\n", '""', " ", "é", "7,x,y\n", '\n8,"p","q"\n']
    values = [
        {"n": n, **{k: "x" + "".join(chance.choices(pieces, k=chance.randrange(6))) for k in "ab"}}
        for n in range(300)
    ]
    text = io.StringIO()
    writer = csv.DictWriter(text, ["n", "a", "b"], lineterminator=line_end)
    writer.writeheader()
    writer.writerows(values)
    save(text.getvalue())
    assert rows("in.csv", "--threads", 1, ranks=ranks, tuning=f"split_bytes={split}") == values


def test_a_large_file_whose_sample_has_no_quoted_line_break():
    inner = "".join(f"{i},{PADDING}\n" for i in range(30_000))
    plain = "".join(f"{i},{PADDING}\n" for i in range(15_000))
    save(f'n,text\n{plain}-1,"{inner}"\n{plain}')
    table, said = convert("in.csv", ranks=3)
    assert table["n"].to_pylist() == [*range(15_000), -1, *range(15_000)]
    assert table["text"][15_000].as_py() == inner
    assert "starting again" in said


def test_inference_changes_no_value():
    columns = {
        "int": ("INT", "1", "-2147483648"),
        "big": ("BIGINT", "1", "9223372036854775807"),
        "real": ("DOUBLE", "1", "-5e-08"),
        "named": ("DOUBLE", "NaN", "-Inf"),
        "flag": ("BOOLEAN", "true", "FALSE"),
        "day": ("DATE", "2024-02-29", ""),
        "time": ("TIMESTAMP", "2024-02-29", "2024-03-01T01:02:03.5+01:00"),
        "zip": ("STRING", "12345", "00501"),
        "phone": ("STRING", "1", "+4912345"),
        "id": ("STRING", "1", "1234567890123456789012345"),
        "inexact": ("STRING", "0.5", "9007199254740993"),
        "no_day": ("STRING", "2024-02-29", "2023-02-29"),
        "nanos": ("STRING", "2024-01-01 00:00:00.123456789", ""),
        "day_or_month": ("STRING", "01/02/2024", ""),
        "nothing": ("STRING", "", ""),
    }
    lines = [columns, *([column[i] for column in columns.values()] for i in (1, 2))]
    save("\n".join(map(",".join, lines)))
    assert types("in.csv") == {name: column[0] for name, column in columns.items()}
    last = rows("in.csv")[1]
    assert (last["big"], last["real"], last["flag"]) == (2**63 - 1, -5e-08, False)
    assert last["time"] == datetime(2024, 3, 1, 0, 2, 3, 500_000, UTC)
    assert (last["zip"], last["phone"], last["day"]) == ("00501", "+4912345", None)


def test_numbers_and_times_are_those_that_python_reads_and_writes():
    chance = random.Random(3)
    values = [
        {
            "whole": chance.randrange(-(10 ** (n % 19)), 10 ** (n % 19)),
            "real": round(chance.uniform(-1, 1) * 10 ** (n % 11), n % 13),
            "day": date.fromordinal(chance.randrange(1, date.max.toordinal())),
            "time": datetime.fromtimestamp(round(chance.uniform(-3e9, 9e9), n % 7), UTC),
        }
        for n in range(5000)
    ]
    save("\n".join(",".join(map(str, line)) for line in [values[0], *map(dict.values, values)]))
    assert rows("in.csv") == values
    written = csv.reader(riffle("convert", "out.parquet").splitlines()[1:])
    readers = [int, float, date.fromisoformat, lambda text: datetime.fromisoformat(text + "Z")]
    for line, row in zip(written, values, strict=True):
        assert [parse(text) for parse, text in zip(readers, line, strict=True)] == [*row.values()]


@pytest.mark.parametrize(
    ("value", "expected", "ranks"),
    [("3000000000", 3_000_000_000, 2), ("1.5", 1.5, None), ("007", "007", 3)],
)
def test_a_value_beyond_the_sample_widens_its_column(value, expected, ranks):
    save(with_surprise(lambda i: f"{i},{PADDING}", f"{value},x", "n,text\n"))
    table, said = convert("in.csv", ranks=ranks)
    assert table["n"].to_pylist()[4999:5001] == [type(expected)(4999), expected]
    assert said.count("starting again") == 1 and 'column "n"' in said


def test_widening_after_rows_were_printed_names_the_schema_option():
    save(with_surprise(lambda i: f"{i},{PADDING}", "x,x", "n,text\n"))
    assert "--schema" in failure("convert", "in.csv", "--format", "jsonl", "--threads", 1)


def test_a_json_key_beyond_the_sample_is_kept():
    text = with_surprise(lambda i: json.dumps({"a": PADDING, "s": {"x": i}}), '{"b":1,"s":{"y":2}}')
    table, said = convert(save(text, "in.jsonl"), ranks=2)
    assert table.to_pylist()[5000] == {"a": None, "s": {"x": None, "y": 2}, "b": 1}
    assert table.num_rows == 8000 and "starting again" in said


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("\ufeffid,name,price\r\n1,a b,1.5\r\n\r\n2,é,20.25", []),
        ("id,name,price\r1,a b,1.5\r2,é,20.25\r", []),
        ("id;name;price\n1;a b;1,5\n2;é;20,25\n", []),
        ("id\tname\tprice\n1\ta b\t1.5\n2\té\t20.25\n", []),
        ("sep=:\nid:name:price\n1:a b:1.5\n2:é:20.25\n", []),
        ('"id","name","price"\n"1","a b","1.5"\n"2","é","20.25"\n', []),
        ("Prices\nMade on May 2, 2024\n\nid,name,price\n1,a b,1.5\n2,é,20.25\n", []),
        ("Prices,,\n,,\nid,name,price\n1,a b,1.5\n2,é,20.25\n", []),
        ("# a, b, c\nid,name,price\n1,a b,1.5\n2,é,20.25\n", []),
        ("x,y,z\nid,name,price\n1,a b,1.5\n2,é,20.25\n", ["skipRows=1"]),
        ('id,name,price\n1,a b,1.5\n% "\n2,é,20.25\n', ["comment=%"]),
        ("id||name||price\n1||'a b'||1.5\n2||é||20.25\n", ["sep=||", "quote='"]),
        ('id  name   price\n 1  "a b"  1.5\n 2  é     20.25\n', ["sep=whitespace"]),
        ('id, name, price\n1, "a b", 1.5\n2, é, 20.25\n', ["ignoreLeadingWhiteSpace=true"]),
        ("1,a b,1.5\n2,é,20.25\n", ["header=false", "schema=id INT, name STRING, price DOUBLE"]),
        ("id,name,price\n1,a b,1.5\n2,é,20.25\n".encode("utf-16"), ["encoding=UTF-16"]),
        ("id,name,price\n1,a b,1.5\n2,é,20.25\n".encode("cp1252"), ["ENCODING=windows-1252"]),
    ],
)
def test_files_as_people_save_them(text, settings):
    assert rows(save(text), *options(*settings), tuning="split_bytes=64") == CLEAN


@pytest.mark.parametrize(
    ("cells", "advice"),
    [
        (["31/01/2024", "01/02/2024"], "dateFormat"),
        (["1.5", "n/a", "2"], "nullValue"),
        (["$1,234.50", "(3.75)"], "currency"),
        (["1,5", "2"], "decimal=,"),
        (["00501", "12345", "54321"], None),
        (["1.2.3", "x", "7"], None),
    ],
)
def test_a_column_that_stays_text_against_its_looks_is_named(cells, advice):
    table, said = convert(save("a\tb\n" + "".join(f"x\t{cell}\n" for cell in cells), "in.tsv"))
    assert table["b"].to_pylist() == cells
    assert ('column "b" is STRING' in said and advice in said) if advice else not said


@pytest.mark.parametrize(
    "text, row_count, words",
    [
        ("a,b\n1,x\n,\n2,y\n", 3, "rows of NULLs"),
        ("a;b\r\n" + "1;x\r\n" * 500 + ";\r\n", 501, "rows of NULLs"),
        ("a, b\n1, x\n", 1, "ignoreLeadingWhiteSpace"),
        ("a,b,\n1,x,\n", 1, "end with a separator"),
    ],
    ids=["empty row", "empty last row", "spaces", "last separator"],
)
def test_a_layout_that_may_not_be_meant_is_named(text, row_count, words):
    table, said = convert(save(text))
    assert table.num_rows == row_count and words in said


def test_a_point_beside_decimal_commas_is_not_taken_for_one():
    save("count;price;share\n1.234;1.234,5;0.25\n12;2,5;1.5\n")
    assert rows("in.csv")[0] == {"count": "1.234", "price": 1234.5, "share": 0.25}
    assert "sep=; header=true" in riffle("schema", "in.csv")


def test_a_variant_file_with_its_preamble_and_missing_values():
    save('##fileformat=VCFv4.2\n##INFO=<a="b">\n#CHROM\tPOS\tP\n1\t10\tNA\nX\t20\t0.5\n', "in.vcf")
    expected = [{"#CHROM": "1", "POS": 10, "P": None}, {"#CHROM": "X", "POS": 20, "P": 0.5}]
    assert rows("in.vcf", *options("nullValue=NA")) == expected
    assert rows("in.vcf", *options("nullValue=NA", "comment=#")) == expected


def test_declared_types_and_patterns():
    save('d,t,m,z,s,l\n31/01/2024,31.01.2024 13:05,1.005,007,"a\\"b","[1,null]"\n')
    schema = "D DATE, t TIMESTAMP_NTZ, m DECIMAL(5,2), z SMALLINT, s STRING, l ARRAY<INT>"
    patterns = options("dateFormat=dd/MM/yyyy", "timestampFormat=dd.MM.yyyy HH:mm", "escape=\\")
    expected = [
        date(2024, 1, 31),
        datetime(2024, 1, 31, 13, 5),
        Decimal("1.01"),
        7,
        'a"b',
        [1, None],
    ]
    assert list(rows("in.csv", "--schema", schema, *patterns)[0].values()) == expected
    assert types(save("a,b\n1,2\n"), "--schema", "b STRING") == {"a": "INT", "b": "STRING"}


def test_files_are_merged_by_name():
    save("a,b\n1,x\n", "1.csv")
    save("b;c;a\ny;true;3000000000\n", "2.csv")
    save("", "3.csv")
    write("4.parquet", a=[5])
    assert rows("1.csv", "2.csv", "3.csv", "4.parquet", ranks=2) == [
        {"a": 1, "b": "x", "c": None},
        {"a": 3_000_000_000, "b": "y", "c": True},
        {"a": 5, "b": None, "c": None},
    ]


@pytest.mark.parametrize("ranks", [None, 3])
@pytest.mark.parametrize(
    ("line", "words", "message"),
    [
        (b"1", [], 'line 502: the record has 1 field instead of 2, so column "b" is missing'),
        (b"1,2,3", [], "line 502: the record has 3 fields"),
        (b'1,"x"y', [], 'line 502: text follows the closing quote in column "b"'),
        (b'1,"x', [], 'line 502: the quote in column "b" is never closed'),
        (b'1,"x', options("maxRecordSize=1KB"), "line 502: the record that starts there is longer"),
        (b"1,\xe9", [], "line 502: the byte 0xE9 is not UTF-8; name the file's encoding"),
        (b"x,y", ["--schema", "a INT, b STRING"], 'line 502: the value in column "a" is not INT'),
    ],
)
def test_a_bad_record_fails_the_job_by_file_line_and_column(line, words, message, ranks):
    save(b"a,b\n" + b'1,"two\nlines"\n' * 250 + line + b"\n" + b"1,good\n" * 2000)
    error = failure("convert", "in.csv", "-o", "out", *words, ranks=ranks, tuning="split_bytes=1KB")
    assert f"in.csv: {message}" in error


def test_the_line_of_a_bad_record_in_a_large_file():
    good = f"1,{PADDING}\n" * 25_000
    save(f"a,b\n{good}{good}1\n{good}")
    assert "line 50002:" in failure("convert", "in.csv", "-o", "out", ranks=3)


@pytest.mark.parametrize(
    ("name", "text", "words", "status", "message"),
    [
        ("in.csv", "a\n1\n", options("seperator=;"), 2, 'unknown reader option "seperator"'),
        ("in.csv", "a\n1\n", options("header=yes"), 2, "header cannot be"),
        ("in.csv", "a\n1\n", options("encoding=klingon"), 2, "unknown encoding"),
        ("in.csv", "a\n1\n", ["--write-option", "sep=;"], 2, 'parquet writer option "sep"'),
        ("in.csv", "a,b,c\n", ["--schema", "a INT, bb INT"], 1, 'column "bb"'),
        ("in.csv", "a,b\n1,2,3\n4,5,6\n", [], 1, "line 2: the record has 3 fields"),
        ("in.csv", "a,b\n".encode("utf-16"), [], 1, "encoding=UTF-16"),
        ("in.csv", "", [], 1, "no columns"),
        ("in.csv", "x" * 99_000, options("maxRecordSize=80KB"), 1, "line 1: the record is longer"),
        ("in.xlsx", b"PK\3\4\0\0" + bytes(range(32, 99)), [], 1, "workbook"),
        ("in.jsonl", '{"a":1}\n{"a":tru}\n', [], 1, "line 2: the JSON is not valid at column 6"),
        ("in.jsonl", '{"a":1}\n7\n', [], 1, "line 2: the record is not a JSON object"),
        ("in.jsonl", '{"a":1,"b":1}\n{"b":1,"a":2,"b":3}', [], 1, "line 2: an object has a key"),
        ("in.jsonl", '{"a":1,"a":2}\n', [], 1, "line 1: an object has a key twice"),
        ("in.jsonl", '{"a":' + "[" * 9999, [], 1, "nested more than 90 levels"),
        ("in.json", '[{"a":1},\n{"a":2}', [], 1, "line 2: the JSON ends before"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_refusals(name, text, words, status, message):
    assert message in failure("convert", save(text, name), "-o", "out", *words, status=status)


def test_bad_records_are_kept_dropped_or_saved_once():
    lines = [f"{i},x" if i % 100 else ("oops,x" if i % 200 else f"{i},x,y") for i in range(1000)]
    save("a,b\n" + "\n".join(lines))
    words = ["in.csv", "--schema", "a INT, b STRING"]
    tiny = "split_bytes=1KB"
    table, said = convert(*words, *options("mode=PERMISSIVE"), ranks=2, tuning=tiny)
    assert table.to_pylist()[100] == {"a": None, "b": "x", "_corrupt_record": "oops,x"}
    assert table["_corrupt_record"].drop_null().to_pylist() == lines[::100]
    assert "10 bad records" in said
    for ranks, setting in [
        (None, "mode=dropMalformed"),
        (3, "badRecordsPath=bad"),
        (2, "badRecordsPath=bad"),
    ]:
        table, said = convert(*words, *options(setting), ranks=ranks, tuning=tiny)
        assert table["a"].to_pylist() == [i for i in range(1000) if i % 100]
        assert said.count("10 bad records") == 1
    (saved,) = Path("bad").iterdir()
    found = [line.split("\t") for line in saved.read_text().splitlines()]
    expected = [("in.csv", f"line {i + 2}", lines[i]) for i in range(0, 1000, 100)]
    assert [(name, line, record) for name, line, _, record in found] == expected
    query = ["sql", "--table", "t=in.csv", *words[1:], *options("mode=DROPMALFORMED")]
    assert run(*query, "-e", "SELECT count(b) AS n FROM t").stdout == b"n\n990\n"


def test_bad_json_is_kept_whole():
    save('{"a":1,"l":[1]}\n{"a":2,"l":[2,\n{"a":"x","l":[3]}\n', "in.jsonl")
    assert rows("in.jsonl", "--schema", "a INT, l ARRAY<INT>", *options("mode=PERMISSIVE")) == [
        {"a": 1, "l": [1], "_corrupt_record": None},
        {"a": None, "l": None, "_corrupt_record": '{"a":2,"l":[2,'},
        {"a": None, "l": [3], "_corrupt_record": '{"a":"x","l":[3]}'},
    ]


@pytest.mark.parametrize("form", ["lines", "array", "indented array", "indented objects"])
def test_nested_json_in_each_form(form):
    chance = random.Random(1)
    values = [
        {
            "n": n - 2**62,
            "text": "".join(chance.choices('a"\\\n\t é😀{}[],', k=n % 9)),
            "real": chance.choice([None, chance.random(), 1e300, 2.0]),
            "s": chance.choice([None, {"flag": n % 2 == 0, "l": [[n, None], []]}]),
        }
        for n in range(400)
    ]
    text = {
        "lines": "\n".join(map(json.dumps, values)),
        "array": json.dumps(values, ensure_ascii=False),
        "indented array": json.dumps(values, indent=2),
        "indented objects": "\n".join(json.dumps(value, indent=1) for value in values),
    }[form]
    assert rows(save(text, "in.json"), ranks=3, tuning="split_bytes=2KB,batch_rows=9") == values
    assert (
        list(map(json.loads, riffle("convert", "in.json", "--format", "jsonl").splitlines()))
        == values
    )


def test_json_inference_loses_nothing():
    first = '{"mixed":1,"big":18446744073709551615,"code":"007","at":"2024-01-01T00:00:00Z","e":{}}'
    save(first + '\n{"mixed":{"x": [1.50]},"big":1,"code":"1","day":"2024-01-01"}', "in.jsonl")
    assert list(types("in.jsonl").values()) == [
        "STRING",
        "DECIMAL(38,0)",
        "STRING",
        "TIMESTAMP",
        "STRING",
        "STRING",
    ]
    table = convert("in.jsonl")[0]
    assert table["mixed"].to_pylist() == ["1", '{"x": [1.50]}']
    assert table["big"][0].as_py() == 2**64 - 1


@pytest.mark.parametrize("out", ["out.csv", "out.tsv", "out.jsonl"])
def test_written_text_reads_back(out):
    texts = [None, "", " ", "a;b", 'q"', "x\ny", "a,b", "t\t", "NULL", None]
    chance = random.Random(2)
    numbers = [round(chance.uniform(-1e6, 1e6), n) for n in range(9)] + [None]
    for table in pa.table({"text": texts}), pa.table({"a;b": texts, " x": numbers}):
        riffle("convert", write("in.parquet", table), "-o", out, "--mode", "overwrite", ranks=2)
        assert rows(out) == table.to_pylist()
    assert [row[1] for row in duckdb.sql(f"FROM '{out}'").fetchall()] == numbers


def test_writer_options():
    write("in.parquet", s=["a|b", None, "NA", 'q"'], d=[date(2024, 1, 31)] * 4)
    settings = [
        "sep=|",
        "header=false",
        "nullValue=NA",
        "escape=\\",
        "dateFormat=d.M.yy",
        "lineSep=\\r\\n",
    ]
    assert riffle("convert", "in.parquet", *options(*settings, flag="--write-option")) == (
        '"a|b"|31.1.24\r\nNA|31.1.24\r\n"NA"|31.1.24\r\n"q\\""|31.1.24\r\n'
    )
    text = riffle(
        "convert", "in.parquet", "--format", "json", "--write-option", "ignoreNullFields=true"
    )
    assert text.splitlines()[1] == '{"d":"2024-01-31"}'


def test_verbs_write_values_as_they_were_read():
    save("k,g,p,z\n10.0,1,5e-08,00501\n9.50,2,1.50,1\n1e2,1,,2\n")
    save("k,t\n9.5,2024-01-01T00:00Z\n7.00,2024-01-02\n", "right.csv")
    lines = ["k,g,p,z", "9.50,2,1.50,1", "10.0,1,5e-08,00501", "1e2,1,,2"]
    assert riffle("sort", "in.csv", "--by", "k", ranks=2).splitlines() == lines
    joined = riffle("join", "in.csv", "right.csv", "--on", "k", "--how", "full").splitlines()
    assert {"9.50,2,1.50,1,2024-01-01T00:00Z", "7.00,,,,2024-01-02", "1e2,1,,2,"} < set(joined)
    riffle("split", "in.csv", "--by", "g", "--format", "tsv", "-o", "by")
    assert parts("by/g=2")[0].read_text() == "k\tp\tz\n9.50\t1.50\t1\n"
    riffle("repartition", "in.csv", "-n", 4, "--by", "k", "--format", "csv", "-o", "parts")
    assert len(parts("parts")) == 4
    assert {line for part in parts("parts") for line in part.read_text().splitlines()} == set(lines)


def test_a_key_without_values_joins_with_any_type():
    words = [save("k,a\n1,x\n"), save("k,b\n", "empty.csv"), "--on", "k", "--how", "full"]
    assert riffle("join", *words) == "k,a,b\n1,x,\n"


@pytest.mark.parametrize("ranks", [None, 2])
def test_standard_input(ranks):
    def piped(data, *words):
        return subprocess.run(
            command(*words, ranks=ranks), input=data, capture_output=True, timeout=60
        )

    assert piped(b"a;b\n2;x\n1;y\n", "sort", "-", "--by", "a").stdout == b"a,b\n1,y\n2,x\n"
    assert piped(b'{"a":1}\n', "convert", "-").stdout == b"a\n1\n"
    assert piped(Path(write("in.parquet", a=[3])).read_bytes(), "convert", "-").stdout == b"a\n3\n"
    assert b"standard input: line 3" in piped(b"a,b\n1,2\n3\n", "convert", "-").stderr
    if ranks and not IS_OPEN_MPI:
        return  # MPICH's mpirun fails once a pipe to a rank is full.
    text = with_surprise(lambda i: f"{i},{PADDING}", "1.5,x", "n,text\n")
    assert piped(text.encode(), "convert", "-", "-o", "out.parquet").returncode == 0
    assert read("out.parquet")["n"][5000].as_py() == 1.5
