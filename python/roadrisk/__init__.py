"""Write a model for roadrisk, or read what a run gave. `docs/python.md` is the manual."""

from ._model import Model, Period, Task, Validated
from ._past import Past
from ._results import curves, forecasts, scores

__all__ = ["Model", "Past", "Period", "Task", "Validated", "curves", "forecasts", "scores"]
