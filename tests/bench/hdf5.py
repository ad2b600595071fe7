"""Times compressed HDF5 to Parquet, and back, beside scripts that use h5py and pyarrow."""

import argparse
import subprocess
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from engines import timed
from tables import ensure_table

NAMES = [f"hdf5-{way}-{table}" for way in ("write", "read") for table in ("particles", "events")]
HEADER = ["workload", "h5py", "threaded", "riffle", "mpirun", "speed-up", "size", "target"]
WIDTHS = [20, 6, 8, 6, 6, 13, 4, 9]
PARTICLES = 10_000_000
EVENTS_SCALE = 1 / 3
CHUNK_ROWS = 1 << 16
BATCH_ROWS = 1 << 20
GZIP_LEVEL = 4  # h5py's default.
MASK = ".nulls"

Array = np.ndarray[Any, Any]
Convert = Callable[[Path, Path], object]


def ensure_particles(folder: Path, scale: float) -> Path:
    """A snapshot as N-body codes write it: by cell, with shuffled ids."""
    rows = max(1, round(PARTICLES * scale))
    path = folder / f"particles-{rows}.parquet"
    if path.exists():
        return path
    rng = np.random.default_rng(1)
    cells = np.stack(np.unravel_index(np.arange(rows) * 64**3 // rows, (64,) * 3), axis=1)
    columns: dict[str, Array] = {
        "id": rng.permutation(rows),
        "position": ((cells + rng.random((rows, 3))) * (100 / 64)).astype(np.float32),
        "velocity": rng.normal(0, 300, (rows, 3)).astype(np.float32),
        "mass": rng.lognormal(0, 0.3, rows).astype(np.float32),
        "halo": (np.arange(rows) // 5000).astype(np.int32),
    }
    table = pa.table({name: to_arrow(values) for name, values in columns.items()})
    pq.write_table(table, path.with_suffix(".tmp"), use_dictionary=False)
    return path.with_suffix(".tmp").rename(path)


def to_arrow(values: Array) -> pa.Array:
    if values.ndim > 1:
        return pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])
    if values.dtype.kind == "S":
        return pa.array(values).cast(pa.string())
    return pa.array(values)


def to_numpy(column: pa.Array, width: int) -> Array:
    """`width` is that of the longest string."""
    if pa.types.is_fixed_size_list(column.type):
        return np.reshape(column.flatten().to_numpy(), (len(column), -1))
    if pa.types.is_dictionary(column.type):
        labels = np.array(column.dictionary.cast(pa.binary()).to_pylist(), f"S{width}")
        return np.asarray(labels[column.indices.to_numpy()])
    if pa.types.is_timestamp(column.type):
        column = column.cast(pa.int64())
    return np.asarray(column.fill_null(0) if column.null_count else column)


def arrays_of(source: Path) -> Iterator[dict[str, Array]]:
    """Batches of a Parquet file, with strings of fixed width and a mask where there are NULLs."""
    texts = [field.name for field in pq.read_schema(source) if field.type == pa.string()]
    file = pq.ParquetFile(source, read_dictionary=texts)
    width = 1
    for batch in file.iter_batches(BATCH_ROWS, columns=texts) if texts else []:
        for column in batch.columns:
            width = max(width, pc.max(pc.binary_length(column.dictionary)).as_py())
    groups = [file.metadata.row_group(i) for i in range(file.num_row_groups)]
    nullable = {
        group.column(i).path_in_schema
        for group in groups
        for i in range(group.num_columns)
        if group.column(i).statistics.null_count
    }

    def arrays(table: pa.RecordBatch) -> dict[str, Array]:
        masks = {name + MASK: np.asarray(table[name].is_null()) for name in nullable}
        return {name: to_numpy(table[name], width) for name in table.column_names} | masks

    # A batch ends where a dictionary does, so they are joined again into whole chunks.
    held: list[dict[str, Array]] = []
    rows = 0
    left = file.metadata.num_rows
    for batch in file.iter_batches(BATCH_ROWS):
        held.append(arrays(batch))
        rows += len(batch)
        left -= len(batch)
        if rows >= BATCH_ROWS or left == 0:
            joined = {name: np.concatenate([piece[name] for piece in held]) for name in held[0]}
            whole = rows - rows % CHUNK_ROWS if left else rows
            yield {name: values[:whole] for name, values in joined.items()}
            held, rows = [{name: values[whole:] for name, values in joined.items()}], rows - whole


def deflate(values: Array, chunk_rows: int) -> bytes:
    if len(values) < chunk_rows:
        values = np.resize(values, (chunk_rows, *values.shape[1:]))
    planes = values.view(np.uint8).reshape(-1, values.itemsize).T
    return zlib.compress(planes.tobytes(), GZIP_LEVEL)


def write_hdf5(source: Path, out: Path, threaded: bool) -> None:
    """libhdf5 compresses on one thread; with `threaded` the script does so itself, on all."""
    rows = pq.read_metadata(source).num_rows
    chunk_rows = min(CHUNK_ROWS, rows)
    with h5py.File(out, "w", track_order=True) as file, ThreadPoolExecutor() as pool:
        done = 0
        for arrays in arrays_of(source):
            for name, values in arrays.items():
                rest = values.shape[1:]
                dataset = file.require_dataset(
                    name,
                    (rows, *rest),
                    values.dtype,
                    chunks=(chunk_rows, *rest),
                    compression=GZIP_LEVEL,
                    shuffle=True,
                )
                if not threaded:
                    dataset[done : done + len(values)] = values
                    continue
                starts = range(0, len(values), chunk_rows)
                pieces = [values[start : start + chunk_rows] for start in starts]
                chunks = pool.map(partial(deflate, chunk_rows=chunk_rows), pieces)
                for start, chunk in zip(starts, chunks, strict=True):
                    dataset.id.write_direct_chunk((done + start, *[0] * len(rest)), chunk)
            done += len(values)


def inflate(dataset: h5py.Dataset, start: int) -> Array:
    rest = dataset.shape[1:]
    _, chunk = dataset.id.read_direct_chunk((start, *[0] * len(rest)))
    planes = np.frombuffer(zlib.decompress(chunk), np.uint8).reshape(dataset.dtype.itemsize, -1)
    values = np.stack(list(planes), axis=1).view(dataset.dtype)
    return np.reshape(values, (-1, *rest))[: len(dataset) - start]


def read_hdf5(source: Path, out: Path, threaded: bool) -> None:
    """One thread writes a batch while the next is read; with `threaded`, by all threads."""
    with h5py.File(source) as file, ThreadPoolExecutor() as pool, ThreadPoolExecutor(1) as behind:

        def batch_of(dataset: h5py.Dataset, start: int) -> Array:
            end = min(start + BATCH_ROWS, len(dataset))
            if not threaded:
                return np.asarray(dataset[start:end])
            starts = range(start, end, dataset.chunks[0])
            return np.concatenate(list(pool.map(partial(inflate, dataset), starts)))

        datasets = dict(file.items())  # h5py holds its lock while it iterates.
        writer = None
        written = behind.submit(lambda: None)
        for start in range(0, len(next(iter(datasets.values()))), BATCH_ROWS):
            table = pa.table({n: to_arrow(batch_of(d, start)) for n, d in datasets.items()})
            few = [field.name for field in table.schema if field.type in (pa.string(), pa.int32())]
            writer = writer or pq.ParquetWriter(out, table.schema, use_dictionary=few)
            written.result()
            written = behind.submit(writer.write_table, table)
        written.result()
        assert writer
        writer.close()


def run_riffle(launcher: list[str], source: Path, out: Path) -> None:
    subprocess.run([*launcher, "riffle", "convert", source, "-o", out], check=True)


def check(ours: Path, theirs: Path) -> None:
    if ours.suffix == ".parquet":
        table, expected = pq.read_table(ours), pq.read_table(theirs)
        assert table.select(expected.column_names).cast(expected.schema).equals(expected)
        return
    with h5py.File(ours) as file, h5py.File(theirs) as expected:
        for name, dataset in expected.items():
            column = name.removesuffix(MASK)
            path = file[column].attrs["nulls"] if name.endswith(MASK) else name
            assert file[path].compression == "gzip" and np.array_equal(file[path], dataset), name


def measure(name: str, args: argparse.Namespace, warm: Callable[[list[Path]], None]) -> list[str]:
    """Returns the cells of a row under HEADER. The target is set against the plain script."""
    _, way, table = name.split("-")
    if table == "events":
        source = ensure_table(args.dir, table, "duckdb", args.scale * EVENTS_SCALE)
    else:
        source = ensure_particles(args.dir, args.scale)
    if way == "read":
        parquet, source = source, source.with_suffix(".h5")
        if not source.exists():
            write_hdf5(parquet, source.with_suffix(".tmp"), threaded=True)
            source.with_suffix(".tmp").rename(source)
    script, suffix = (read_hdf5, ".parquet") if way == "read" else (write_hdf5, ".h5")
    engines: dict[str, Convert] = {
        "h5py": partial(script, threaded=False),
        "threaded": partial(script, threaded=True),
        "riffle": partial(run_riffle, []),
        "mpirun": partial(run_riffle, ["mpirun", "-n", str(args.ranks)]),
    }
    outputs = {engine: args.dir / f"out-{engine}{suffix}" for engine in engines}
    best = dict.fromkeys(engines, float("inf"))
    for engine, convert in list(engines.items()) * args.runs:
        outputs[engine].unlink(missing_ok=True)
        warm([source])
        best[engine] = min(best[engine], timed(partial(convert, source, outputs[engine])))

    ours = ["riffle", "mpirun"]
    for engine in ours:
        check(outputs[engine], outputs["h5py"])
    size = max(outputs[engine].stat().st_size for engine in ours) / outputs["h5py"].stat().st_size
    for out in outputs.values():
        out.unlink()
    ratios = [best["h5py"] / best[engine] for engine in ours]
    return [
        name,
        *(f"{seconds:.3f}" for seconds in best.values()),
        " / ".join(f"{ratio:.1f}x" for ratio in ratios),
        f"{size:.2f}",
        f"2x {'met' if min(ratios) >= 2 and size <= 1.1 else 'MISSED'}",
    ]
