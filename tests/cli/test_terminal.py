"""Tables, plans and messages as a terminal shows them."""

import datetime
import random
import re
import unicodedata

import pyarrow as pa
import pytest
from support import riffle, run, write
from window import Window

NASTY = "a\x1b]0;title\x07\r\b\x9b2J\u202ez"
ESCAPED = r"a\x1b]0;title\x07\r\x08\x9b2J\u202ez"


def shown(*words, **options):
    return Window(*words, "--quiet", **options).finish()


def width(text):
    return sum(
        0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1
        for c in text
    )


def table(*words, columns):
    return riffle(*words, "--format", "table", "--write-option", f"width={columns}").splitlines()


def test_wide_and_combining_characters_line_up():
    names = ["漢字かな", "e\u0301e\u0301", "🙂", "ＡＢ", "plain", "한글"]
    write("in.parquet", **{"名前": names, "n": range(1, 7)})
    window = Window("head", "in.parquet", "--quiet")
    window.finish()
    assert "".join(window.screen.buffer[row][10].data for row in range(8)) == "n-123456"


def test_decomposed_korean_takes_the_room_of_composed():
    write("in.parquet", a=["한글", unicodedata.normalize("NFD", "한글")], n=[1, 1])
    composed, decomposed = table("head", "in.parquet", columns=80)[2:]
    assert unicodedata.normalize("NFC", decomposed) == composed == "한글  1"


@pytest.mark.parametrize("launch", ["alone", "mpirun", "run"])
def test_long_text_is_cut_to_the_window(launch):
    write("in.parquet", id=[123456789012345], note=["x" * 200], tag=["short"])
    before = ["run", "-n", 2, "--"] if launch == "run" else []
    lines = shown(
        *before, "head", "in.parquet", columns=60, ranks=2 if launch == "mpirun" else None
    )
    assert lines[2:] == [
        f"123456789012345  {'x' * 35}…  short",
        "(cut to fit; --write-option width=0 shows all)",
    ]


def test_columns_in_the_middle_make_room():
    write("in.parquet", **{f"c{i}": [1000 + i] for i in range(30)})
    assert shown("head", "in.parquet", columns=40) == [
        "  c0    c1    c2  …   c27   c28   c29",
        "----  ----  ----  …  ----  ----  ----",
        "1000  1001  1002  …  1027  1028  1029",
        "(6 of 30 columns)",
    ]


def test_nothing_is_cut_in_a_pipe_or_when_asked():
    write("in.parquet", note=["x" * 200])
    assert "x" * 200 in riffle("head", "in.parquet", "--format", "table")
    assert "x" * 200 in "".join(shown("head", "in.parquet", "--write-option", "width=0"))


def test_a_number_that_comes_late_is_not_cut():
    write("in.parquet", note=["n" * 50] * 1500, v=[1] * 1499 + [10**18])
    lines = table("convert", "in.parquet", columns=40)
    assert lines[-2].endswith(str(10**18)) and max(map(width, lines)) == 40
    assert sum(line.startswith("note") for line in lines) == 2


@pytest.mark.parametrize("seed", range(12))
def test_any_table_fits_and_keeps_its_numbers_and_times_whole(seed):
    rng = random.Random(seed)
    letters = ["a", "b", "漢", "e\u0301", "🙂", "\x1b", "\t"]

    def text():
        return "".join(rng.choices(letters, k=rng.randrange(1, rng.choice([4, 60]))))

    makers = [text, lambda: rng.randrange(10**8, 10**9), lambda: datetime.date(2020, 1, 31)]
    columns = [[make() for _ in range(5)] for make in rng.choices(makers, k=rng.randrange(1, 14))]
    write("in.parquet", pa.table(columns, names=[text() + "_" * i for i in range(len(columns))]))
    room = rng.randrange(20, 150)
    lines = table("head", "in.parquet", columns=room)
    assert max(map(width, lines)) <= room
    starts = [width(lines[1][: rule.start()]) for rule in re.finditer("-+|…", lines[1])]
    ends = [width(lines[1][: rule.end()]) for rule in re.finditer("-+|…", lines[1])]
    for line in lines[2:7]:
        cells = list(re.finditer(r"\S+", line))
        for cell, start, end in zip(cells, starts, ends, strict=True):
            if cell[0][0].isdigit():
                assert re.fullmatch(r"\d{9}|2020-01-31", cell[0])
            if cell[0].isdigit():
                assert width(line[: cell.end()]) == end
            else:
                assert width(line[: cell.start()]) == start


@pytest.mark.parametrize(
    "words",
    [
        ["head", "in.parquet"],
        ["schema", "in.parquet"],
        ["sort", "in.parquet", "--by", f"`{NASTY}`", "--explain"],
        ["sort", "in.parquet", "--by", "missing"],
        ["head", NASTY],
        ["sql", "-e", f"EXPLAIN ANALYZE SELECT * FROM 'in.parquet' WHERE `{NASTY}` > '{NASTY}'"],
        ["sql", "-e", f"SELECT CAST(`{NASTY}` AS INT) FROM 'in.parquet'"],
        ["sql", "-e", f"SELECT nothing, '{NASTY}'"],
        ["sql", "-e", "SELECT struct(*), array(*) FROM 'in.parquet'"],
        ["sql", "-e", "DESCRIBE SELECT * FROM 'in.parquet'"],
    ],
    ids=range(10),
)
def test_no_control_character_gets_through(words):
    write("in.parquet", **{NASTY: [NASTY]})
    as_table = [] if words[0] == "schema" else ["--format", "table"]
    result = run(*words, *as_table)
    text = (result.stdout + result.stderr).decode()
    assert "title" in text
    assert {c for c in text if unicodedata.category(c) in ("Cc", "Cf")} == {"\n"}


def test_control_characters_are_spelt_out():
    write("in.parquet", **{NASTY: [NASTY]})
    assert shown("head", "in.parquet") == [ESCAPED, "-" * len(ESCAPED), ESCAPED]
