"""The program that roadrisk starts for each fit. It loads the user's file, and calls its model."""

from __future__ import annotations

import faulthandler
import importlib.util
import inspect
import os
import platform
import random
import signal
import socket
import sys
import traceback
from datetime import date
from pathlib import Path

import numpy as np

from ._channel import Channel, Message
from ._model import Model, Options, Period, Task, encode
from ._past import Past

MODULE = "roadrisk_user_model"


def main() -> None:
    # The socket comes as standard input, which the user's code must not read.
    channel = Channel(socket.socket(fileno=os.dup(0)))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    faulthandler.enable()
    faulthandler.register(signal.SIGUSR1)
    path = Path(sys.argv[1])
    try:
        serve(channel, path)
    except Exception as error:
        channel.send({"kind": "failed", "message": explain(error, path)})


def serve(channel: Channel, path: Path) -> None:
    message, saved = channel.receive()
    task = make_task(channel, message, bytes(saved))
    model_class = load(path)
    seed(task.seed)
    model = model_class()
    model.fit(task)
    channel.send({"kind": "fitted", "packages": packages()})
    while True:
        cutoff = date.fromisoformat(channel.receive()[0]["cutoff"])
        shape, values = encode(model.forecast(Past(cutoff, task.past.first_day, task.past.segments, channel)))
        channel.send({"kind": "forecast", "shape": shape, "packages": packages()}, values)


def make_task(channel: Channel, message: Message, saved: bytes) -> Task:
    day = date.fromisoformat
    known = Past(day(message["test_from"]), day(message["first_day"]), message["segments"], channel)

    def periods(name: str) -> list[Period]:
        return [Period(day(period["first"]), day(period["last"]), known) for period in message[name]]

    return Task(
        past=known.before(day(message["validation_from"])),
        options=Options(message["options"]),
        seed=message["seed"],
        device=message["device"],
        train=periods("train"),
        preset_train=periods("preset_train"),
        validation=periods("validation"),
        saved=saved or None,
        _channel=channel,
    )


def load(path: Path) -> type[Model]:
    spec = importlib.util.spec_from_file_location(MODULE, path)
    assert spec and spec.loader
    module = sys.modules[MODULE] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    classes = {one for one in vars(module).values() if inspect.isclass(one) and issubclass(one, Model)}
    leaves = [one for one in classes if one.__module__ == MODULE and not classes & set(one.__subclasses__())]
    if len(leaves) != 1:
        found = ", ".join(sorted(one.__name__ for one in leaves)) or "none"
        raise TypeError(f"{path.name} must define one subclass of roadrisk.Model, and has {found}")
    return leaves[0]


def seed(number: int) -> None:
    random.seed(number)
    np.random.seed(number)
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(number)


def packages() -> dict[str, str]:
    """The version of Python, and of each package that has been imported."""
    versions = {"python": platform.python_version()}
    for name, module in list(sys.modules.items()):
        if "." not in name and not name.startswith("_") and name not in sys.stdlib_module_names:
            version = getattr(module, "__dict__", {}).get("__version__")
            if isinstance(version, str):
                versions[name] = str(version)
    return versions


def explain(error: Exception, path: Path) -> str:
    """Print the traceback from the user's file on, and return its gist."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [index for index, frame in enumerate(frames) if frame.filename == str(path)]
    if own or isinstance(error, SyntaxError):
        whole = traceback.TracebackException.from_exception(error)
        del whole.stack[: own[0] if own else len(frames)]
        sys.stderr.write("".join(whole.format()).replace(str(path), path.name))
    gist = f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]}"
    if own:
        gist += f" ({path.name}, line {frames[own[-1]].lineno})"
    if isinstance(error, ModuleNotFoundError):
        gist += f"; install it for {sys.executable}, put it on PYTHONPATH, or set ROADRISK_PYTHON"
    return gist
