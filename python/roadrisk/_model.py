"""A model, and what it is given to learn from."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._channel import Channel
from ._past import Past


class Model(ABC):
    """A file that is given as an arm defines one subclass. Each fit has its own process and instance."""

    def fit(self, task: Task) -> None:
        """Learn from the task. A model with nothing to learn may leave it out."""

    @abstractmethod
    def forecast(self, past: Past) -> ArrayLike:
        """Expected crashes in the window from `past.cutoff`: `[segments]` or `[steps, segments]`."""


@dataclass(frozen=True)
class Period:
    """A fortnight or month whose crashes are known."""

    start: date
    last: date
    _after: Past = field(repr=False)

    @property
    def past(self) -> Past:
        """What was known as it began."""
        return self._after.before(self.start)

    def counts(self) -> NDArray[np.int64]:
        """Each segment's crashes in it."""
        return self._after.before(self.last + timedelta(1)).counts(since=self.start)


class Validated(NamedTuple):
    loss: float
    hit_rate: float


class Options(dict[str, str]):
    def __missing__(self, name: str) -> str:
        raise KeyError(f"the arm has no option `{name}`; give it as FILE.py:{name}=VALUE")


@dataclass(frozen=True)
class Task:
    """`past` ends as the validation block begins, so nothing that is made from it has seen that block."""

    past: Past
    options: dict[str, str]
    seed: int
    device: str
    train: list[Period]
    preset_train: list[Period]
    validation: list[Period]
    saved: bytes | None
    _channel: Channel = field(repr=False)

    def report(self, epoch: int, loss: Any, forecast: ArrayLike | None = None) -> Validated | None:
        """Record an epoch's training loss. A `forecast` made from `self.past` is scored on validation."""
        shape, values = ([], b"") if forecast is None else encode(forecast)
        number = float(loss.detach() if hasattr(loss, "detach") else loss)
        finite = number if math.isfinite(number) else None
        answer, _ = self._channel.ask("report", values, epoch=int(epoch), loss=finite, shape=shape)
        return Validated(**answer["validation"]) if answer["validation"] else None

    def save(self, state: bytes) -> None:
        """Keep a checkpoint. If the fit is stopped and resumed, it is `saved`."""
        self._channel.ask("save", state)


def encode(forecast: Any) -> tuple[list[int], bytes]:
    """Its shape and values. It may be a tensor on any device."""
    if forecast is None:
        raise TypeError("forecast() returned nothing; return the expected crashes, one for each segment")
    values = np.asarray(forecast.detach().cpu() if hasattr(forecast, "detach") else forecast, "<f8")
    return list(values.shape), values.tobytes()
