"""Compressed text, from the real programs: every member, every checksum, shared among ranks."""

import gzip
import random
import shutil
import struct
import subprocess
import zlib
from pathlib import Path

import pyarrow as pa
import pytest
from support import counters, failure, imbalance, parts, read, riffle

SPLIT = "split_bytes=32KB"
PROGRAMS = {
    "gz": "gzip",
    "bgz": "bgzip",
    "bz2": "bzip2 -1",
    "xz": "xz -1 --block-size=100000",
    "lz": "lzip -0 --member-size=100000",
    "zst": "zstd",
    "lz4": "lz4",
    "lzo": "lzop",
}


def sample(count):
    chance = random.Random(count)
    words = [f"{chance.getrandbits(40):x}é" for _ in range(count)]
    text = "n,word\r\n" + "".join(f"{n},{word}\r\n" for n, word in enumerate(words))
    return text.encode(), pa.table({"n": pa.array(range(count), pa.int32()), "word": words})


TEXT, TABLE = sample(30_000)


def through(program, data, *words):
    name, *options = program.split()
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    return subprocess.run(
        [name, *options, *words], input=data, capture_output=True, check=True
    ).stdout


def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    return crc ^ 0xFFFFFFFF


def snappy_file(extension, text):
    """Both framings, from their specifications."""
    out = b"\xff\x06\x00\x00sNaPpY" if extension == "sz" else b""
    for start in range(0, len(text), 5000):
        piece = text[start : start + 5000]
        block = pa.compress(piece, "snappy", asbytes=True)
        if extension == "sz":
            crc = crc32c(piece)
            masked = ((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32
            out += struct.pack("<II", len(block) + 4 << 8, masked) + block
        else:
            out += struct.pack(">II", len(piece), len(block)) + block
    return out


def loaded(name, data, *words, **how):
    Path(name).write_bytes(data)
    riffle("convert", name, "-o", "out.parquet", "--mode", "overwrite", *words, **how)
    return read("out.parquet")


@pytest.mark.parametrize("extension", PROGRAMS)
def test_every_member_is_read_once(extension):
    cuts = [0, 3, 3, 200_001, TEXT.index(b"\n", 400_000), len(TEXT)]
    members = [
        through(PROGRAMS[extension], TEXT[a:b], "-c") for a, b in zip(cuts, cuts[1:], strict=False)
    ]
    for ranks in None, 4:
        assert loaded(f"in.csv.{extension}", b"".join(members), ranks=ranks, tuning=SPLIT) == TABLE


@pytest.mark.parametrize("extension", ["gz", "bgz", "bz2", "xz", "lzo"])
def test_ranks_share_one_file(extension):
    text, table = sample(120_000)
    data = through(PROGRAMS[extension], text, "-c")
    words = ["--profile", "profile.json", "--threads", 1]
    assert loaded(f"in.csv.{extension}", data, *words, ranks=4, tuning=SPLIT) == table
    inflated = counters("bytes_inflated")
    assert len(text) <= sum(inflated) < 4 * len(text) and imbalance(inflated) < 1.5


@pytest.mark.parametrize(
    ("level", "strategy", "flush"),
    [
        (1, 0, 0),
        (9, 0, zlib.Z_SYNC_FLUSH),
        (0, 0, 0),
        (6, zlib.Z_FIXED, 0),
        (6, zlib.Z_RLE, zlib.Z_FULL_FLUSH),
    ],
)
def test_one_gzip_member_with_any_kind_of_block(level, strategy, flush):
    packer = zlib.compressobj(level, wbits=31, memLevel=5, strategy=strategy)
    pieces = (TEXT[start : start + 9999] for start in range(0, len(TEXT), 9999))
    data = (
        b"".join(packer.compress(piece) + packer.flush(flush) for piece in pieces) + packer.flush()
    )
    assert loaded("in.csv.gz", data + bytes(100), "--threads", 1, ranks=5, tuning=SPLIT) == TABLE


@pytest.mark.parametrize("extension", PROGRAMS)
def test_a_cut_or_damaged_file_fails(extension):
    text = sample(150_000)[0]  # Longer than the sample, so that the parallel readers must notice.
    data = through(PROGRAMS[extension], text, "-c")
    checksum = {"gz": -6, "bgz": -34, "bz2": -3, "lz": -19, "zst": -2, "lz4": -2}.get(
        extension, -200
    )
    flipped = bytearray(data)
    flipped[checksum] ^= 4
    name = f"in.csv.{extension}"
    for damaged in data[:-4], flipped:
        Path(name).write_bytes(damaged)
        error = failure("convert", name, "-o", "out", "--threads", 1, ranks=4, tuning=SPLIT)
        assert name in error and ("cut off" in error or "damaged" in error)


def test_bgzf_that_is_cut_between_blocks_fails():
    Path("in.csv.gz").write_bytes(through("bgzip", TEXT, "-c")[:-28])
    assert "cut off" in failure("convert", "in.csv.gz", "-o", "out")


@pytest.mark.parametrize("extension", ["sz", "snappy"])
def test_both_snappy_framings(extension):
    text, table = sample(3000)
    data = snappy_file(extension, text)
    assert loaded(f"in.csv.{extension}", data, ranks=3, tuning=SPLIT) == table
    Path(f"in.csv.{extension}").write_bytes(data[:-4])
    assert "cut off" in failure("convert", f"in.csv.{extension}", "-o", "out")


def test_lzop_blocks_that_did_not_compress():
    noise = "".join(random.Random(1).choices([chr(c) for c in range(48, 123)], k=5000))
    for text, program in ("x", "lzop"), (noise, "lzop --crc32"):
        data = through(program, f"a\n{text}\n".encode(), "-c")
        assert loaded("in.csv.lzo", data)["a"].to_pylist() == [text]


@pytest.mark.parametrize("extension", ["gz", "bgz", "bz2", "xz", "zst", "lz4", "sz", "snappy"])
def test_what_riffle_compresses_others_read(extension):
    Path("in.csv").write_bytes(TEXT)
    name = f"out.csv.{extension}"
    riffle("convert", "in.csv", "-o", name, ranks=3)
    data = Path(name).read_bytes()
    if extension in PROGRAMS:
        assert through(PROGRAMS[extension].split()[0], data, "-dc") == TEXT.replace(b"\r", b"")
    assert loaded(name, data, ranks=2, tuning=SPLIT) == TABLE


def test_compressed_parts_each_have_a_header():
    Path("in.csv").write_bytes(TEXT)
    riffle(
        "repartition", "in.csv", "-n", 3, "--format", "csv", "--compression", "gzip", "-o", "out"
    )
    assert [part.name for part in parts("out")] == [f"part-0000{i}.csv.gz" for i in range(3)]
    for part in parts("out"):
        lines = gzip.decompress(part.read_bytes()).splitlines()
        assert (lines[0], len(lines)) == (b"n,word", 10_001)
    assert "reads lzip but" in failure("convert", "in.csv", "-o", "x.csv.lz", status=2)
