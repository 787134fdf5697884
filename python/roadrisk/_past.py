"""What was known before a day. roadrisk works out each answer, and refuses any later day."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._channel import Channel

if TYPE_CHECKING:
    import pyarrow
    from torch_geometric.data import Data


@dataclass(frozen=True)
class Past:
    """The records before `cutoff`. Arrays have a row for each segment, in one order throughout."""

    cutoff: date
    first_day: date
    segments: int
    _channel: Channel = field(repr=False)

    def before(self, cutoff: date) -> Past:
        """An earlier view."""
        if cutoff > self.cutoff:
            raise ValueError(f"{cutoff} is after the cut-off, {self.cutoff}")
        return Past(cutoff, self.first_day, self.segments, self._channel)

    def counts(self, days: int | None = None, since: date | None = None) -> NDArray[np.int64]:
        """Each segment's crashes in the last `days`, or from the day `since`, or in all the records."""
        return self._array("counts", days=self._days(days, since))

    def covered_days(self, days: int | None = None, since: date | None = None) -> int:
        """How many of the same days the records cover."""
        answer, _ = self._channel.ask("covered_days", cutoff=str(self.cutoff), days=self._days(days, since))
        return int(answer["days"])

    def crashes(self) -> pyarrow.Table:
        """`day`, `segment`, `x` and `y` in metres, and a count of each kind of casualty."""
        table = self._channel.table("crashes", cutoff=str(self.cutoff))
        return table.set_column(0, "day", table["day"].cast("date32"))

    def links(self) -> pyarrow.Table:
        """`segment`, `source_id`, `from`, `to`, `length`, `class`, `name`, and WKB `geometry` in metres."""
        return self._channel.table("links", cutoff=str(self.cutoff))

    def edges(self, relation: str = "touching") -> NDArray[np.int64]:
        """`[2, edges]` of sources and targets. The other relations are `onward`, `cross` and `near`."""
        return self._array("edges", relation=relation)

    def features(self, groups: str = "all", history: int = 1825) -> pyarrow.Table:
        """`gat-gru`'s on the last day, by name and unscaled. A missing value is NaN."""
        return self._channel.table("features", cutoff=str(self.cutoff), groups=groups, history=history)

    def sequence(self, groups: str = "all", history: int = 1825) -> NDArray[np.float32]:
        """The same on each of the last 20 days or 12 months: `[steps, segments, features]`."""
        return self._array("sequence", groups=groups, history=history)

    def link_features(self) -> NDArray[np.float32]:
        """`road-gnn`'s, which are of about unit size: `[segments, features]`."""
        return self._array("link_features")

    def baseline(self, arm: str = "graph-bayes") -> NDArray[np.float64]:
        """An untrained built-in arm's expected crashes in the window that begins at the cut-off."""
        return self._array("baseline", arm=arm)

    def to_pyg(self, x: ArrayLike | None = None, relation: str = "touching") -> Data:
        """A PyTorch Geometric graph with a node for each segment. `x` defaults to `link_features()`."""
        import torch
        from torch_geometric.data import Data

        features = self.link_features() if x is None else np.asarray(x, np.float32)
        return Data(x=torch.from_numpy(features), edge_index=torch.from_numpy(self.edges(relation)))

    def _array(self, kind: str, **arguments: object) -> NDArray[Any]:
        return self._channel.array(kind, cutoff=str(self.cutoff), **arguments)

    def _days(self, days: int | None, since: date | None) -> int | None:
        if since is not None and days is not None:
            raise ValueError("give `days` or `since`, not both")
        if since is not None:
            return (self.cutoff - since).days
        return None if days is None else int(days)
