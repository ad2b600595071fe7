"""`riffle report`, read in a real browser, and what `riffle run` adds to a profile."""

import copy
import json
import os
import random
import re
import signal
from pathlib import Path

import profiles
import pytest
from faults import (
    SMALL,
    assert_result,
    fault,
    start,
    victim,
    wait_for_freeze,
    words_of,
    write_inputs,
)
from selenium import webdriver
from support import counters, failure, riffle, run, write

CHROMIUM, DRIVER = "/usr/bin/chromium", "/usr/bin/chromedriver"
PROFILE = ["--profile", "profile.json"]
CHARTS = ["#timeline svg", "#stages svg", "#rows svg", "#traffic svg", "#memory svg"]


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, name="report.html", width=1200, scheme="light"):
        """Insists that the page loads nothing, logs nothing and fits the window."""
        send = self.driver.execute_cdp_cmd
        size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        send("Emulation.setDeviceMetricsOverride", size)
        media = {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
        send("Emulation.setEmulatedMedia", media)
        self.driver.get("about:blank")
        self.driver.get_log("performance")
        address = Path(name).absolute().as_uri()
        self.driver.get(address)
        events = [
            json.loads(one["message"])["message"] for one in self.driver.get_log("performance")
        ]
        sent = [one["params"] for one in events if one["method"] == "Network.requestWillBeSent"]
        assert {one["request"]["url"] for one in sent} - {"data:,"} == {address}
        assert self.driver.get_log("browser") == []
        assert self.value("document.documentElement.scrollWidth") <= width
        assert not re.search(r"\b(nan|inf)\b", Path(name).read_text())
        targets = self.each("a", "document.getElementById(node.getAttribute('href').slice(1))")
        assert all(targets)
        return self

    def value(self, script):
        return self.driver.execute_script(f"return {script}")

    def each(self, selector, script="node.textContent"):
        return self.value(f"[...document.querySelectorAll('{selector}')].map(node => {script})")

    def text(self, selector):
        return " ".join(self.each(selector))

    def draws(self, selector):
        boxes = self.each(selector, "[node.getBBox().width, node.getBoundingClientRect().height]")
        return bool(boxes) and all(width > 0 and height > 10 for width, height in boxes)


@pytest.fixture(scope="module")
def page():
    if not (Path(CHROMIUM).exists() and Path(DRIVER).exists()):
        stop = pytest.fail if "RIFFLE_REQUIRE_BROWSER" in os.environ else pytest.skip
        stop("chromium is not installed; .ci/run lists Debian's packages")
    options = webdriver.ChromeOptions()
    options.binary_location = CHROMIUM
    for flag in [
        "--headless=new",
        "--no-sandbox",  # It does not start as root otherwise.
        "--disable-gpu",
        "--disable-dev-shm-usage",
        "--disable-background-networking",
        "--disable-component-update",
        "--host-resolver-rules=MAP * ~NOTFOUND",
    ]:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(DRIVER)) as driver:
        yield Page(driver)


def profile():
    return json.loads(Path("profile.json").read_text())


def report(made=None):
    if made is not None:
        Path("profile.json").write_text(json.dumps(made, indent=1))
    assert riffle("report", "profile.json", "-o", "report.html") == ""
    return Path("report.html").read_text()


def test_a_join_has_every_chart(page):
    write_inputs()
    riffle(*words_of("join"), *PROFILE, ranks=3, tuning=SMALL)
    report()
    for width, scheme in [(360, "dark"), (1200, "light")]:
        page.open(width=width, scheme=scheme)
        assert all(map(page.draws, CHARTS))
        paper = page.value("getComputedStyle(document.body).backgroundColor")
        assert (int(re.findall(r"\d+", paper)[0]) < 128) == (scheme == "dark")
    assert page.each("#stages li p") == [stage["name"] for stage in profile()["stages"]]
    assert page.each(".lanes span") == ["rank 0", "1", "2"]
    assert len(page.each(".matrix rect")) == 3 * 2
    assert "Rows by partition" in page.text("#rows figcaption")
    assert "hot keys: 5 " in page.text("#findings")


@pytest.mark.parametrize("ranks", [None, 2])
def test_the_memory_that_it_advises_avoids_the_spill(ranks):
    riffle("gen", "events", "--rows", 1_500_000, "-o", "events")
    sort = ["sort", "events", "--by", "user_id", "-o", "out", "--mode", "overwrite", *PROFILE]
    riffle(*sort, "--memory", "32MB", ranks=ranks)
    spilled = sum(counters("bytes_spilled", 0)) / profiles.MB
    text = report()
    said = re.search(r"Stage 1 spilled ([\d.]+) MB; about (\d+) MB of memory would avoid it", text)
    assert float(said[1]) == pytest.approx(spilled, abs=0.1)
    assert f"--memory {said[2]}MB" in text and int(said[2]) < 32 + 4 * spilled
    riffle(*sort, "--memory", f"{said[2]}MB", ranks=ranks)
    assert sum(counters("bytes_spilled", 0)) == 0


def test_skew_is_named_and_marked(page):
    write("in.parquet", row_group_size=20_000, k=[7] * 360_000 + list(range(40_000)))
    riffle("repartition", "in.parquet", "-n", 12, "--by", "k", "-o", "out", *PROFILE, ranks=3)
    report()
    rows = counters("rows_in")
    page.open()
    assert page.each("#stage-1 .marked") and page.each("#stage-2 .marked")
    assert f"in rank {rows.index(max(rows))} · {3 * max(rows) / sum(rows):.1f}×" in page.text(
        "#rows"
    )


def test_a_failure_comes_first(page):
    write("in.parquet", n=range(1000))
    query = "SELECT n, 1 / (n - 900) FROM 'in.parquet' ORDER BY n"
    message = failure("sql", "-e", query, "-o", "out", *PROFILE, ranks=2)
    report()
    first = page.open().each("#findings li")[0]
    assert "The job failed in stage" in first and message.removeprefix("error: ") in first
    assert page.each("header .badge") == ["Failed"] and len(page.each("#stages .failed")) == 1


def test_names_keys_and_sql_stay_text(page):
    name = "<img src=x onerror=alert(1)>&amp;\"'</style></title>{}"
    write("<b>.parquet", **{name: [name] * 3000 + ["a", "b"]})
    query = (
        f"SELECT /*+ SHUFFLE_HASH(b) */ count(*) -- <script>\nFROM t a JOIN t b USING (`{name}`)"
    )
    riffle("sql", "--table", "t=<b>.parquet", "-e", query, *PROFILE, ranks=2, tuning=SMALL)
    report()
    assert query in page.open().text("#sql pre") and name in page.text("#stages")
    assert not page.each("img, script")

    def marked(value):
        if isinstance(value, dict):
            return {key: marked(field) for key, field in value.items()}
        if isinstance(value, list):
            return [marked(element) for element in value]
        return "\"'><hr>`\x1b\u202e" if isinstance(value, str) else value

    made = marked({**profile(), "error": ""})
    made["launches"] = [{"outcome": "lost", "cause": "<hr>", "lost_hosts": ["<hr>`"]}] * 2
    text = report(made)
    assert not page.open().each("hr") and "\x1b" not in text and "\u202e" not in text


@pytest.mark.parametrize("ranks", [1, 1000])
def test_the_fields_that_every_profile_has_are_enough(page, ranks):
    rows = [1_000_000] * ranks
    assert "skewed" not in report(profiles.bare(rows))
    assert all(
        page.open().draws(chart) for chart in ["#timeline svg", "#stages svg", "#memory svg"]
    )
    if ranks > 1:
        rows[617] *= 20
        assert len(report(profiles.bare(rows))) < 50_000
        assert all(map(page.open().draws, CHARTS))
        assert "rank 617 took in 20.0M rows, 20 times the mean" in page.text("#findings")
        assert "rank 617 " in page.text("#rows") and len(page.each("#rows .marked")) == 1


@pytest.mark.parametrize(("ranks", "stages"), [(1000, 30), (4, 600)])
def test_a_large_job_has_a_small_page(page, ranks, stages):
    assert len(report(profiles.full(ranks, stages, straggler=3))) < 400_000
    assert all(map(page.open(width=700).draws, CHARTS))
    assert len(page.each("#stages li")) == stages and len(page.each("#findings li")) <= 6
    assert ranks == 4 or "Stage 3 is skewed: rank 3 on node000" in page.text("#findings")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ('{"version": 1, "stages": [{"na', "cut off"),
        ("a,b\n1,2\n", "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ("[1]", "not a profile"),
        ('{"version": 2, "stages": 5}', "has version 2, and this riffle reads version 1"),
        ('{"version": 1}', "stages is missing"),
        ('{"version": 1, "stages": [{"name": "", "ranks": [{"rows_in": "1"}]}]}', "s[0].rows_in"),
        ('{"version": 1, "stages": [{"name": "", "ranks": [], "inputs": [0]}]}', "out of range"),
    ],
    ids=range(9),
)
def test_a_damaged_or_newer_profile_is_refused(text, message):
    Path("in.json").write_text(text)
    error = failure("report", "in.json", "-o", "report.html")
    assert "in.json" in error and message in error


def test_any_field_may_be_wrong_without_a_crash():
    rng = random.Random(9)
    whole = profiles.full(3, 3)
    whole["launches"] = [{"outcome": "lost", "ranks": 3, "seconds": 1}, {"outcome": "succeeded"}]
    for _ in range(60):
        made = copy.deepcopy(whole)
        for _ in range(2):
            parent, key = made, rng.choice(["stages"] * 8 + list(made))
            while parent[key] and isinstance(parent[key], dict | list) and rng.random() < 0.8:
                parent = parent[key]
                key = rng.choice(list(parent if isinstance(parent, dict) else range(len(parent))))
            parent[key] = rng.choice([None, None, 0, 0, 1e18, 1e18, 1e-8, -5, [], [], {}, "x"])
        Path("profile.json").write_text(json.dumps(made))
        result = run("report", "profile.json")
        assert result.returncode == len(result.stderr.splitlines()) <= 1, made
        assert not re.search(rb"\b(nan|inf)\b", result.stdout), made


def test_it_writes_over_nothing_but_a_page():
    text = report(profiles.bare([1, 2]))
    Path("profile.json").rename("p.json")
    assert "ends in .html" in failure("report", "p.json", "-o", "p.json", status=2)
    assert "could not create no/r.html" in failure("report", "p.json", "-o", "no/r.html")
    assert "could not read no.json" in failure("report", "no.json", "-o", "r.html", ranks=2)
    assert riffle("report", "p.json", ranks=2).splitlines() == text.splitlines()


def supervise(*words, options=(), env=None):
    return run("run", "-n", 2, *options, "--", *words, env=env, tuning=SMALL).returncode


def test_a_restart_is_in_the_profile_and_the_report(page):
    write_inputs()
    dies = fault("split-written", rank=1)
    assert supervise(*words_of("sort"), *PROFILE, options=["--report", "r.html"], env=dies) == 0
    assert_result("sort")
    made = profile()
    assert made == json.loads(Path("r.profile.json").read_text()) and "error" not in made
    assert made["restarts"] == 1
    assert [launch["outcome"] for launch in made["launches"]] == ["lost", "succeeded"]
    assert re.search(
        "restarted once after rank 1 on .* died", page.open("r.html").text("#findings")
    )
    assert len(page.each("#restarts .badge")) == 2 and len(page.each("#stages .restored")) == 1


def test_ranks_that_die_without_a_profile_still_leave_one(page):
    write_inputs()
    riffle("head", "keys.parquet", *PROFILE)
    Path("bin").mkdir()
    Path("bin/mpirun").symlink_to("/bin/false")
    broken = {"PATH": f"{Path('bin').absolute()}:{os.environ['PATH']}"}
    assert supervise(*words_of("sort"), *PROFILE, options=["--retries", 1], env=broken) == 1
    made = profile()
    assert (made["restarts"], made["stages"]) == (1, []) and "launcher ended" in made["error"]
    report()
    assert "launcher ended" in page.open().each("#findings li")[0]

    Path("table.json").write_text('{"a": 1}\n')
    for env, status in [(broken, 1), (None, 2)]:
        words = [*words_of("sort"), "--profile", "table.json"]
        assert supervise(*words, options=["--retries", 0], env=env) == status
        assert Path("table.json").read_text() == '{"a": 1}\n'


def test_a_requeued_job_remembers_the_launch_that_went_with_its_supervisor():
    write_inputs()
    words = ["run", "-n", 1, "--report", "r.html", "--", *words_of("sort")]
    with start(*words, env=fault("split-written", number=signal.SIGSTOP)) as supervisor:
        wait_for_freeze()
        supervisor.kill()
        os.kill(victim()[1], signal.SIGKILL)
    assert "had not ended" in Path("r.html").read_text()
    assert run(*words, env={"SLURM_RESTART_COUNT": "1"}, tuning=SMALL).returncode == 0
    assert "restarted once after the batch script was killed" in Path("r.html").read_text()


def test_a_report_that_cannot_be_written_does_not_fail_the_job():
    write_inputs()
    result = run("run", "--report", "no/r.html", "--", *words_of("sort"))
    assert result.returncode == 0 and result.stderr.count(b"warning: could not create no/r") == 1
    assert_result("sort")
    assert not list(Path().glob(".*"))
