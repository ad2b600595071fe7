"""./dev on a machine without micromamba, mamba or conda, against a loopback server."""

import functools
import hashlib
import http.server
import platform
import shutil
import subprocess
import threading
from pathlib import Path

import pytest

DEV = Path(__file__).parents[2] / "dev"
ASSET = "micromamba-linux-" + platform.machine().replace("x86_64", "64")
STAND_IN = (
    b'#!/bin/sh\necho "noise"\nwhile [ "$1" != --prefix ]; do shift; done\nmkdir -p "$2/bin"\n'
)
TOOLS = "bash cat chmod cmp cp curl dirname echo mkdir mv rm sha256sum uname"


@pytest.fixture
def dev_exec(tmp_path):
    for folder in ("bin", "releases"):
        Path(folder).mkdir()
    for tool in TOOLS.split():
        Path("bin", tool).symlink_to(shutil.which(tool))
    Path("releases", ASSET).write_bytes(STAND_IN)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory="releases")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        variables = {
            "PATH": str(tmp_path / "bin"),
            "RIFFLE_DEV_DIR": str(tmp_path / "dev"),
            "RIFFLE_MICROMAMBA_RELEASES": f"http://127.0.0.1:{server.server_port}",
        }
        yield lambda *words: subprocess.run(
            [DEV, "exec", *words], env=variables, capture_output=True
        )
        server.shutdown()


def test_downloads_micromamba_and_keeps_standard_output_clean(dev_exec):
    Path("releases", ASSET + ".sha256").write_text(hashlib.sha256(STAND_IN).hexdigest() + "\n")
    result = dev_exec("echo", "only this")
    assert (result.returncode, result.stdout) == (0, b"only this\n"), result.stderr
    assert Path("dev/bin/micromamba").read_bytes() == STAND_IN
    assert dev_exec("echo").stderr == b"", "the environment is created once"


def test_refuses_a_download_with_the_wrong_checksum(dev_exec):
    Path("releases", ASSET + ".sha256").write_text("0" * 64)
    result = dev_exec("echo")
    assert result.returncode != 0 and b"checksum" in result.stderr
    assert list(Path("dev/bin").iterdir()) == []
