"""Times jobs that draw their progress on a terminal beside the same jobs with --quiet.

./dev exec .dev/peers/bin/python tests/bench/progress.py sort join
"""

import argparse
import contextlib
import os
import pty
import statistics
import subprocess
import time
from pathlib import Path

from bench import remove, warm
from checkpoint import JOBS
from tables import ensure_table


def time_on_terminal(words: list[str], out: Path) -> float:
    remove(out)
    screen, terminal = pty.openpty()
    start = time.perf_counter()
    job = subprocess.Popen(
        [*words, "-o", str(out)], stderr=terminal, env={**os.environ, "TERM": "xterm"}
    )
    os.close(terminal)
    with contextlib.suppress(OSError):  # That is how a terminal says that all have closed it.
        while os.read(screen, 4096):
            pass
    if job.wait() != 0:
        raise subprocess.CalledProcessError(job.returncode, words)
    seconds = time.perf_counter() - start
    os.close(screen)
    remove(out)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="+", choices=JOBS)
    parser.add_argument("--runs", type=int, default=9, help="of each kind, in turn")
    parser.add_argument("--ranks", type=int, default=2, help="0 for no launcher")
    parser.add_argument("--dir", type=Path, default=Path(__file__).parents[2] / "build" / "bench")
    args = parser.parse_args()
    args.dir.mkdir(parents=True, exist_ok=True)
    tables = {name: ensure_table(args.dir, name, "duckdb", 1) for name in ["events", "users"]}
    out = args.dir / "out-progress"

    for job in args.jobs:
        words = ["mpirun", "-n", str(args.ranks)] if args.ranks else []
        words += ["riffle", *(word.format(**tables) for word in JOBS[job].split())]
        shown, quiet = [], []
        for _ in range(args.runs):
            warm(tables.values())
            shown.append(time_on_terminal(words, out))
            quiet.append(time_on_terminal([*words, "--quiet"], out))
        for name, with_bar, without in [
            ("best", min(shown), min(quiet)),
            ("median", statistics.median(shown), statistics.median(quiet)),
        ]:
            print(
                f"{job}, {name}: {with_bar:.3f} s with the bar, {without:.3f} s with --quiet"
                f" ({with_bar / without - 1:+.1%})",
                flush=True,
            )


if __name__ == "__main__":
    main()
