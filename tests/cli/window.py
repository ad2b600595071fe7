"""Runs riffle on a pseudo-terminal, and shows what a person would see there."""

import contextlib
import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
import time

import pyte
from support import command


class Window:
    def __init__(self, *words, ranks=None, columns=80, lines=50, tuning="", env=None, **streams):
        self.screen = pyte.Screen(columns, lines)
        self.stream = pyte.ByteStream(self.screen)
        self.received = b""
        self.master, terminal = pty.openpty()
        fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", lines, columns, 0, 0))
        self.process = subprocess.Popen(
            command(*words, ranks=ranks),
            env={**os.environ, "TERM": "xterm", "RIFFLE_TEST_TUNING": tuning, **(env or {})},
            **{"stdin": subprocess.DEVNULL, "stdout": terminal, "stderr": terminal, **streams},
        )
        os.close(terminal)

    def read(self):
        """Takes in what comes within a moment. False once all have closed the terminal."""
        if not select.select([self.master], [], [], 0.05)[0]:
            return True
        with contextlib.suppress(OSError):
            data = os.read(self.master, 65536)
            self.received += data
            self.stream.feed(data)
            return True
        return False

    def lines(self):
        return "\n".join(line.rstrip() for line in self.screen.display).strip("\n").splitlines()

    def wait_until(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert self.read() and time.monotonic() < deadline, self.received[-2000:]

    def finish(self, status=0):
        """The lines that stay on the screen."""
        while self.read():
            pass
        os.close(self.master)
        assert self.process.wait() == status, self.received[-2000:]
        return self.lines()
