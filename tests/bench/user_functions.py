"""Times user functions from a plugin beside the built-in functions that do the same.

./dev exec .dev/peers/bin/python tests/bench/user_functions.py
"""

import argparse
import resource
import shutil
import subprocess
import time
from pathlib import Path

from bench import warm
from tables import ensure_table

# The query does little else, so that the function is as much of it as it can be.
CASES = {
    "multiply": ("SELECT max({}) FROM events", "amount * 1.5D", "my_times(amount, 1.5D)"),
    "square root": ("SELECT max({}) FROM events", "sqrt(amount)", "my_sqrt(amount)"),
    "add, with NULLs": (
        "SELECT max({}) FROM events",
        "user_id + hot_id",
        "my_plus(user_id, hot_id)",
    ),
    "text to number": ("SELECT sum({}) FROM users", "octet_length(name)", "my_octet_length(name)"),
    "search": (
        "SELECT count(*) FROM users WHERE {}",
        "contains(name, 'ab')",
        "my_contains(name, 'ab')",
    ),
    "part of text": ("SELECT max({}) FROM users", "left(name, 8)", "my_left(name, 8)"),
    "new text": ("SELECT max({}) FROM users", "upper(name)", "my_upper(name)"),
    "coded text": ("SELECT max({}) FROM events", "upper(site)", "my_upper(site)"),
    "coded filter": (
        "SELECT count(*) FROM events WHERE {}",
        "contains(site, '7')",
        "my_contains(site, '7')",
    ),
    "aggregate": (
        "SELECT max(s) > 0 FROM (SELECT {} s FROM events GROUP BY site)",
        "sum(amount)",
        "my_sum(amount)",
    ),
}


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def time_query(words: list[str], runs: int) -> tuple[float, float, bytes]:
    """Returns the least seconds on the clock and on the processors, and the result's rows."""
    walls, cpus = [], []
    for _ in range(runs):
        start, cpu_start = time.perf_counter(), cpu_seconds()
        output = subprocess.run(words, check=True, stdout=subprocess.PIPE).stdout
        walls.append(time.perf_counter() - start)
        cpus.append(cpu_seconds() - cpu_start)
    return min(walls), min(cpus), output.partition(b"\n")[2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="fraction of the usual rows")
    parser.add_argument("--runs", type=int, default=5, help="the best of these counts")
    parser.add_argument("--dir", type=Path, default=Path(__file__).parents[2] / "build" / "bench")
    args = parser.parse_args()
    args.dir.mkdir(parents=True, exist_ok=True)
    tables = {t: ensure_table(args.dir, t, "duckdb", args.scale) for t in ["events", "users"]}
    plugin = Path(shutil.which("riffle") or "riffle").parents[1] / "tests" / "libtwins.so"
    words = ["riffle", "sql", f"--plugin={plugin}"]
    words += [f"--table={name}={path}" for name, path in tables.items()]

    print("| Case | Built-in | User function | Ratio | Ratio of CPU time |\n|---|---|---|---|---|")
    for name, (query, *calls) in CASES.items():
        warm(tables.values())
        own, users = (time_query([*words, "-e", query.format(c)], args.runs) for c in calls)
        assert own[2] == users[2], f"{name}: the results differ"
        ratios = f"{users[0] / own[0]:.2f} | {users[1] / own[1]:.2f}"
        print(f"| {name} | {own[0]:.3f} s | {users[0]:.3f} s | {ratios} |", flush=True)


if __name__ == "__main__":
    main()
