"""A run's results as pandas data frames, read through the `roadrisk` command."""

from __future__ import annotations

import io
import os
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas


def scores(run: str) -> pandas.DataFrame:
    """A row for each dataset, arm, seed, window and metric."""
    return _read_csv(_roadrisk("scores", "--format=csv", "--", run))


def curves(run: str) -> pandas.DataFrame:
    """A row for each fit, epoch and series."""
    return _read_csv(_roadrisk("curves", "--format=csv", "--", run))


def forecasts(
    run: str,
    arm: str | None = None,
    dataset: str | None = None,
    seed: int | None = None,
    window: str | None = None,
) -> pandas.DataFrame:
    """A row for each dataset, seed, window and segment. `window` is a first day, or "next"."""
    import pandas

    chosen = {"arm": arm, "dataset": dataset, "seed": seed, "window": window}
    options = [f"--{name}={value}" for name, value in chosen.items() if value is not None]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "forecasts.parquet")
        _roadrisk("forecasts", *options, f"--out={path}", "--", run)
        return pandas.read_parquet(path)


def _read_csv(text: bytes) -> pandas.DataFrame:
    import pandas

    types = {"dataset": str, "arm": str, "seed": "Int64"}
    return pandas.read_csv(io.BytesIO(text), dtype=types, float_precision="round_trip")


def _roadrisk(*arguments: str) -> bytes:
    # A notebook's environment is seldom on its path.
    folders = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    program = shutil.which("roadrisk", path=folders)
    if program is None:
        raise FileNotFoundError("the `roadrisk` command is not on the path")
    done = subprocess.run([program, *arguments], capture_output=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(done.stderr.decode().strip().removeprefix("error: "))
    return done.stdout
