"""Profiles of jobs that are larger than a test can run, made up from a seed."""

import random

MB = 1 << 20


def bare(rows_by_rank):
    """One stage, with only the fields that every profile has."""
    ranks = [
        {
            "rows_in": rows,
            "rows_out": rows,
            "rows_written": 0,
            "bytes_sent": 20 * rows,
            "bytes_spilled": 0,
            "bytes_inflated": 0,
            "cpu_seconds": rows / 1e7,
            "peak_memory_bytes": 400 * MB,
        }
        for rows in rows_by_rank
    ]
    stage = {"name": "scan events > exchange hash(user_id)", "restored": False, "ranks": ranks}
    return {"version": 1, "seconds": 2.41, "stages": [stage]}


def full(ranks, stages, straggler=None):
    """Joins of two scans each, on hosts of 8 ranks. `straggler` has 6 times the rows in stage 3."""
    rng = random.Random(ranks * stages)
    hosts = [list(range(first, min(first + 8, ranks))) for first in range(0, ranks, 8)]
    size = -(-ranks // 32)
    groups = -(-ranks // size)
    made, now = [], 0.8
    for index in range(stages):
        joins = index % 3 == 2
        pace = rng.uniform(4, 12) if index < 3 else rng.expovariate(1.5)
        rows = [int(1e6 * rng.uniform(0.9, 1.1)) for _ in range(ranks)]
        if index == 2 and straggler is not None:
            rows[straggler] *= 6
            pace = 4
        seconds = pace * max(rows) / 1e6
        sent = 0 if joins or ranks == 1 else 30
        work = [
            {
                "rows_in": count,
                "rows_out": count,
                "rows_written": count if joins else 0,
                "rows_received": 0 if joins else int(count * rng.uniform(0.97, 1.03)),
                "bytes_sent": sent * count,
                "bytes_received": sent * count,
                "cpu_seconds": 4 * 0.7 * pace * count / 1e6,
                "peak_memory_bytes": 150 * count,
                "memory_budget_bytes": 1024 * MB,
                "threads": 4,
                "seconds": seconds,
                "compute_seconds": (0.8 if joins else 0.6) * pace * count / 1e6,
                "io_seconds": 0.2 * pace * count / 1e6,
                "exchange_seconds": (0 if joins else 0.2) * pace * count / 1e6,
                "waiting_seconds": seconds - pace * count / 1e6,
            }
            for count in rows
        ]
        stage = {
            "name": f"hash inner join > write parquet to out{index // 3}"
            if joins
            else f"scan table{index} > exchange hash(id)",
            "restored": False,
            "inputs": [index - 2, index - 1] if joins else [],
            "start_seconds": now,
            "seconds": seconds,
            "ranks": work,
        }
        if sent:
            largest = [int(ranks * 250 * rng.uniform(0.95, 1.1)) for _ in range(256)]
            bars = [15 * count for count in largest]
            stage["partitions"] = {"count": 4096, "per_bar": 16, "rows": bars, "largest": largest}
            members = [min(size, ranks - group * size) for group in range(groups)]
            stage["traffic"] = {
                "ranks_per_group": size,
                "bytes": [
                    [
                        int(3e7 / ranks * ours * (theirs - (i == j)) * rng.uniform(0.8, 1.2))
                        for j, theirs in enumerate(members)
                    ]
                    for i, ours in enumerate(members)
                ],
            }
        made.append(stage)
        now += seconds + 0.01
    return {
        "version": 1,
        "seconds": now,
        "command": ["riffle", "sql", "-f", "nightly.sql"],
        "hosts": [
            {"name": f"node{number:03}", "ranks": own, "memory_budget_bytes": 8192 * MB}
            for number, own in enumerate(hosts)
        ],
        "stages": made,
    }
