"""EXPLAIN, EXPLAIN ANALYZE and the profile, against figures that follow from the data."""

import json
import re
from pathlib import Path

import pytest
from faults import SMALL, kill_at, succeed
from support import RANKS, TINY, failure, riffle, write

SALES = 30_000
QUERY = """SELECT /*+ SHUFFLE_HASH(s) */ town, sum(units) AS units
    FROM 'sales.parquet' a JOIN 'shops.parquet' s USING (shop)
    WHERE sale % 4 = 0 GROUP BY town ORDER BY town"""


@pytest.fixture(autouse=True)
def tables(in_empty_folder):
    sales = range(SALES)
    shops = [n // 4 % 200 for n in sales]
    write("sales.parquet", row_group_size=1000, sale=sales, shop=shops, units=[1] * SALES)
    write("shops.parquet", shop=range(100), town=[n % 7 for n in range(100)])


MATCHES = sum(n // 4 % 200 < 100 for n in range(0, SALES, 4))


def profile(*words, **options):
    riffle(*words, "--profile", "profile.json", **options)
    return json.loads(Path("profile.json").read_text())


def operators(job):
    return [step for stage in job["stages"] for step in stage["operators"]]


def named(job, start):
    (step,) = [step for step in operators(job) if step["name"].startswith(start)]
    return step


def total(stage, name):
    return sum(rank[name] for rank in stage["ranks"])


def test_explain_draws_each_stage_as_a_tree():
    words = ["join", "sales.parquet", "shops.parquet", "--on", "shop", "--strategy", "hash"]
    last = riffle(*words, "-o", "out", "--explain").split("\n\n")[2].splitlines()
    assert last[:2] == ["stage 3: hash inner join > write parquet to out", "  est. rows"]
    assert re.fullmatch(r" +[\d,]+  └─ inner join on shop = shop", last[3])
    assert last[4].strip() == "│  strategy: hash, because it was asked for"
    assert sorted(line.strip()[3:] for line in last[-2:]) == ["from stage 1", "from stage 2"]


@pytest.mark.parametrize("ranks", [None, 3])
def test_analyze_gives_estimated_and_true_rows_and_times(ranks):
    text = riffle("sql", "-e", "EXPLAIN ANALYZE " + QUERY, ranks=ranks)
    found = re.findall(r"(?m)^ +([\d,]+) +([\d,]+) +[\d.]+ m?s  [ │├└─]+(.*)", text)
    rows = {name.split(" (")[0]: (estimate, true) for estimate, true, name in found}
    assert rows["scan shops.parquet"] == ("100", "100")
    assert rows["inner join on shop = shop"][1] == f"{MATCHES:,}"
    assert rows["aggregate sum(units) by town"][1] == rows["sort by town"][1] == "7"
    assert "strategy: hash, because it was asked for" in text


@pytest.mark.parametrize("ranks", RANKS)
def test_rows_count_once_however_often_they_are_sampled(ranks):
    job = profile("sort", "sales.parquet", "--by", "shop", "-o", "out", ranks=ranks, tuning=TINY)
    assert [(step["name"].split()[0], step["rows"]) for step in operators(job)] == [
        (name, SALES) for name in ["scan", "exchange", "sort", "write"]
    ]
    assert named(job, "scan")["estimated_rows"] == SALES
    assert all(step["seconds"] > 0 for step in operators(job))


@pytest.mark.parametrize("ranks", [None, 2, 7])
def test_the_figures_of_a_stage_agree_with_one_another(ranks):
    job = profile("sql", "-e", QUERY, "-o", "out", ranks=ranks, tuning=SMALL)
    count = ranks or 1
    assert job["finished"] and job["command"][:4] == ["riffle", "sql", "-e", job["command"][3]]
    assert job["statements"] == [{"sql": QUERY}]
    assert [host["ranks"] for host in job["hosts"]] == [list(range(count))]
    assert [stage["inputs"] for stage in job["stages"]] == [[], [], [0, 1], [2], [3]]
    assert named(job, "inner join")["rows"] == MATCHES
    assert named(job, "inner join")["join"]["reason"] == "it was asked for"
    end = 0
    for stage in job["stages"]:
        assert stage["statement"] == 0 and stage["start_seconds"] >= end - 1e-5
        end = stage["start_seconds"] + stage["seconds"]
        for rank in stage["ranks"]:
            kinds = [rank[f"{kind}_seconds"] for kind in ["compute", "exchange", "io", "waiting"]]
            assert min(kinds) >= 0 and sum(kinds) == pytest.approx(rank["seconds"], abs=1e-5)
        traffic = stage.get("traffic", {"bytes": [[0] * count] * count})["bytes"]
        assert list(map(sum, traffic)) == [rank["bytes_sent"] for rank in stage["ranks"]]
        received = list(map(sum, zip(*traffic, strict=True)))
        assert received == [rank["bytes_received"] for rank in stage["ranks"]]
    assert end <= job["seconds"]
    for stage in job["stages"][:-1]:
        assert total(stage, "exchange_seconds") > 0
        assert sum(stage["partitions"]["rows"]) == total(stage, "rows_received")
        assert total(stage, "rows_received") == total(stage, "rows_out")
    assert total(job["stages"][-1], "io_seconds") > 0


def test_many_partitions_make_few_bars_that_keep_the_largest():
    write("in.parquet", k=[7] * 5000 + list(range(100, 3100)))
    words = ["repartition", "in.parquet", "-n", 1000, "--by", "k"]
    bars = profile(*words, ranks=3)["stages"][0]["partitions"]
    assert (bars["count"], bars["per_bar"], len(bars["rows"])) == (1000, 4, 250)
    assert sum(bars["rows"]) == 8000 and 5000 <= max(bars["largest"]) < 5030


def test_hot_keys_are_named():
    write("hot.parquet", shop=[42 if n % 2 else n for n in range(100_000)])
    words = ["join", "hot.parquet", "shops.parquet", "--on", "shop", "--strategy", "hash"]
    join = named(profile(*words, "-o", "out", ranks=2), "inner join")["join"]
    assert join["strategy"] == "hash" and join["hot_keys"].startswith("42 (about ")


def test_rows_that_are_kept_feed_each_of_their_readers():
    query = """WITH t AS (SELECT shop, count(*) AS n FROM 'sales.parquet' GROUP BY shop)
        SELECT /*+ SHUFFLE_HASH(a) */ * FROM t a JOIN t b ON a.n = b.shop"""
    stages = profile("sql", "-e", query)["stages"]
    (kept,) = [i for i, stage in enumerate(stages) if stage["name"].endswith("keep")]
    assert sum(kept in stage["inputs"] for stage in stages) == 2


@pytest.mark.parametrize("ranks", [None, 2])
def test_the_memory_that_it_names_avoids_the_spill(ranks):
    riffle("gen", "records", "--rows", 6_000_000, "-o", "in")
    words = ["sort", "in", "--by", "id", "-o", "out", "--mode", "overwrite", "--threads", 1]
    stage = profile(*words, "--memory", "32MB", ranks=ranks)["stages"][0]
    enough = stage["memory_to_avoid_spill_bytes"]
    assert total(stage, "bytes_spilled") > 0
    for memory, spills in [(enough, False), (enough * 2 // 3, True)]:
        stages = profile(*words, "--memory", memory, ranks=ranks)["stages"]
        assert any(total(stage, "bytes_spilled") for stage in stages) == spills
        assert ("memory_to_avoid_spill_bytes" in stages[0]) == spills


def test_a_failure_names_its_rank_host_and_stage():
    script = f"SELECT 1; SELECT 1 DIV (sale - {SALES - 1}) FROM 'sales.parquet' DISTRIBUTE BY shop"
    message = failure("sql", "-e", script, "--profile", "profile.json", ranks=3, tuning=SMALL)
    job = json.loads(Path("profile.json").read_text())
    host = job["hosts"][0]["name"]
    assert job["failure"] == {"message": message[7:], "rank": 2, "host": host, "stage": 1}
    assert [stage["statement"] for stage in job["stages"]] == [0, 1]


def test_a_failure_before_any_stage_has_none():
    failure("sort", "sales.parquet", "--by", "missing", "--profile", "profile.json")
    job = json.loads(Path("profile.json").read_text())
    assert job["failure"]["stage"] is None and "missing" in job["error"] and job["stages"] == []


def test_a_killed_job_is_unfinished_and_a_restored_stage_feeds_the_next():
    words = ["sort", "sales.parquet", "--by", "shop", "-o", "out"]
    kill_at("split-written", *words)
    assert not json.loads(Path("profile.json").read_text())["finished"]
    succeed(*words, ranks=2)
    first, second = json.loads(Path("profile.json").read_text())["stages"]
    assert first["restored"] and sum(first["partitions"]["rows"]) == SALES
    assert second["inputs"] == [0]
