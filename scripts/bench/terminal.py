"""The workbench in a pseudo-terminal, with a stopwatch."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
import time
from pathlib import Path

COLUMNS, ROWS = 160, 45
# Every frame ends by hiding or showing the cursor.
FRAME_END = b"\x1b[?25"
PATIENCE_SECONDS = 120


class Workbench:
    def __init__(self, program: str, environment: dict[str, str]) -> None:
        self.terminal, inner = pty.openpty()
        fcntl.ioctl(inner, termios.TIOCSWINSZ, struct.pack("HHHH", ROWS, COLUMNS, 0, 0))
        environment = environment | {"TERM": "xterm-256color", "LC_ALL": "C.UTF-8"}
        self.since = time.perf_counter()
        self.process = subprocess.Popen(
            [program], stdin=inner, stdout=inner, stderr=inner, env=environment, start_new_session=True
        )
        os.close(inner)

    def read_for(self, seconds: float) -> int:
        """The bytes that it sent."""
        count, end = 0, time.perf_counter() + seconds
        while select.select([self.terminal], [], [], max(0, end - time.perf_counter()))[0]:
            count += len(os.read(self.terminal, 1 << 16))
        return count

    def until(self, text: bytes = b"") -> float:
        """Milliseconds from the last key, or the start, to the end of a frame with this text in it."""
        seen = b""
        while text not in seen or FRAME_END not in seen[seen.index(text) :]:
            if not select.select([self.terminal], [], [], PATIENCE_SECONDS)[0]:
                raise TimeoutError(f"the workbench never showed {text!r}")
            seen += os.read(self.terminal, 1 << 16)
        return 1e3 * (time.perf_counter() - self.since)

    def press(self, key: str, text: bytes = b"") -> float:
        self.read_for(0.05)
        self.since = time.perf_counter()
        os.write(self.terminal, key.encode())
        return self.until(text)

    def slowest(self, keys: str) -> float:
        return max(self.press(key) for key in keys)

    def cpu_seconds(self) -> float:
        """Linux only, like `peak_mb`."""
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rsplit(")", 1)[1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def peak_mb(self) -> float:
        return int(Path(f"/proc/{self.process.pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024

    def close(self) -> None:
        self.process.terminate()
        self.read_for(0)
        self.process.wait()
        os.close(self.terminal)
