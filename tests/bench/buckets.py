"""Times a join and a grouping of bucketed tables, with their buckets and without.

    ./dev exec .dev/peers/bin/python tests/bench/buckets.py --memory 256MB

Each line gives the seconds on the clock and of CPU, and the megabytes sent and spilled.
"""

import argparse
import json
import subprocess
from pathlib import Path

from bench import remove
from tables import ensure_table

CREATE = """
CREATE OR REPLACE TABLE events CLUSTERED BY (user_id) INTO {n} BUCKETS AS TABLE `events file`;
CREATE OR REPLACE TABLE users CLUSTERED BY (id) INTO {n} BUCKETS AS TABLE `users file`"""
QUERIES = {
    "join": "SELECT * FROM events JOIN users ON user_id = users.id",
    "group": "SELECT user_id, count(*) AS n, max(amount) AS most FROM events GROUP BY user_id",
}


def measure(words: list[str], profile: Path) -> tuple[float, float, float, float]:
    subprocess.run([*words, "--profile", str(profile)], check=True)
    job = json.loads(profile.read_text())
    ranks = [rank for stage in job["stages"] for rank in stage["ranks"]]
    cpu, sent, spilled = (
        sum(rank[name] for rank in ranks) for name in ["cpu_seconds", "bytes_sent", "bytes_spilled"]
    )
    return job["seconds"], cpu, sent / 1e6, spilled / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3, help="the best of these counts")
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--buckets", type=int, default=64)
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--memory")
    parser.add_argument("--dir", type=Path, default=Path(__file__).parents[2] / "build" / "bench")
    args = parser.parse_args()
    args.dir.mkdir(parents=True, exist_ok=True)
    warehouse, out, profile = (args.dir / name for name in ["wh", "out-buckets", "buckets.json"])
    words = ["mpirun", "-n", str(args.ranks), "riffle", "sql", f"--warehouse={warehouse}"]
    words += [f"--scratch={args.dir}", *([f"--memory={args.memory}"] if args.memory else [])]
    for name in ["events", "users"]:
        words.append(f"--table={name} file={ensure_table(args.dir, name, 'duckdb', args.scale)}")

    jobs = {"create": ["-e", CREATE.format(n=args.buckets)]}
    for name, query in QUERIES.items():
        for label, enabled in [("by bucket", "true"), ("exchanged", "false")]:
            script = f"SET spark.sql.sources.bucketing.enabled = {enabled}; {query}"
            jobs[f"{name}, {label}"] = ["-e", script, "-o", str(out)]
    for name, job in jobs.items():
        runs = []
        for _ in range(args.runs):
            remove(out)
            runs.append(measure([*words, *job], profile))
        print(
            "{:18} {:.2f} s, {:.2f} s of CPU, {:.0f} sent, {:.0f} spilled".format(name, *min(runs))
        )
    remove(out)
    remove(warehouse)


if __name__ == "__main__":
    main()
