"""Times each verb's workload beside its DataFrame form, which may take 5% longer.

./dev build && ./dev exec .dev/peers/bin/python tests/bench/frames.py
"""

import argparse
import resource
import subprocess
from collections.abc import Callable
from pathlib import Path

from bench import remove, table_row, warm
from checks import fingerprint
from engines import run_riffle, timed
from tables import ensure_table
from workloads import WORKLOADS, Workload

HEADER = ["workload", "ranks", "verb", "DataFrame", "ratio", "of CPU", "target"]
WIDTHS = [18, *map(len, HEADER[1:])]


def with_cpu_seconds(run: Callable[[], float]) -> tuple[float, float]:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    return run(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def measure(work: Workload, ranks: int, args: argparse.Namespace) -> list[str]:
    inputs = {name: ensure_table(args.dir, name, "riffle", args.scale) for name in work.tables}
    launcher = ["mpirun", "-n", str(ranks)] if ranks > 1 else []
    by_verb, by_frame = args.dir / "out-verb", args.dir / "out-frame"
    command = [*launcher, "frame_bench", work.name, str(by_frame), *map(str, inputs.values())]
    forms = {
        by_verb: lambda: run_riffle(work, inputs, by_verb, launcher),
        by_frame: lambda: timed(lambda: subprocess.run(command, check=True)),
    }
    times: dict[Path, list[tuple[float, float]]] = {out: [] for out in forms}
    for out, run in list(forms.items()) * args.runs:
        remove(out)
        warm(inputs.values())
        times[out].append(with_cpu_seconds(run))
    assert fingerprint(by_frame) == fingerprint(by_verb), "the rows differ from the verb's"
    for out in forms:
        remove(out)
    (verb, verb_cpu), (frame, frame_cpu) = (
        map(min, zip(*times[out], strict=True)) for out in forms
    )
    figures = [f"{verb:.3f}", f"{frame:.3f}", f"{frame / verb:.2f}", f"{frame_cpu / verb_cpu:.2f}"]
    return [work.name, str(ranks), *figures, "met" if frame <= 1.05 * verb else "MISSED"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[""], help="workloads, or their beginnings")
    parser.add_argument("--scale", type=float, default=1, help="fraction of the usual rows")
    parser.add_argument("--runs", type=int, default=5, help="the best of these counts")
    parser.add_argument("--ranks", type=int, nargs="+", default=[1, 2], help="1 is without mpirun")
    parser.add_argument("--dir", type=Path, default=Path(__file__).parents[2] / "build" / "bench")
    args = parser.parse_args()
    args.dir.mkdir(parents=True, exist_ok=True)
    print(table_row(HEADER, WIDTHS), table_row(["---"] * len(HEADER), WIDTHS), sep="\n")
    for work in WORKLOADS:
        for ranks in args.ranks if work.name.startswith(tuple(args.names)) else []:
            print(table_row(measure(work, ranks, args), WIDTHS), flush=True)


if __name__ == "__main__":
    main()
