"""What a finished analysis needs to place new frames: its features, its tICA and its states."""

from dataclasses import dataclass
from typing import Any

from slowmodes.data.read import read
from slowmodes.data.trajectories import Trajectories, default_names
from slowmodes.errors import InputError
from slowmodes.kinetics.states import States
from slowmodes.tica.base import projected
from slowmodes.tica.linear import TICA


@dataclass(frozen=True, eq=False)
class StateMap:
    """features: for `slowmodes.read`; None for tables, and where a function made some of the columns."""

    tica: TICA
    states: States
    n_processes: int
    features: tuple[str, ...] | None = None

    def read(self, paths: Any, *, top: Any = None, **options: Any) -> Trajectories:
        """New files, as the columns that were analysed. The options are those of `slowmodes.read`."""
        if self.features is not None:
            return read(paths, top=top, features=list(self.features), **options)
        if top is not None:
            raise InputError(
                "This analysis was of tables, or of features from a function, so it cannot make its "
                "columns from MD files. Read them as before, and pass the data."
            )
        chart = self.tica.model_.chart
        picked = chart.named or list(chart.names) != default_names(len(chart.names))
        options["columns"] = options.get("columns") or (list(chart.names) if picked else None)
        return read(paths, **options)

    def assign(self, X: Any) -> Any:
        """The state of each frame, as one integer array for each run; −1 outside the connected set."""
        return self.states.assign(self.tica.transform(X))

    def transform(self, X: Any) -> Any:
        """The slow coordinates of each frame, as the kind of thing that X is."""
        return self.coordinates(self.tica.transform(X))

    def coordinates(self, tics: Any) -> Any:
        """`transform`, of frames that `tica` has transformed."""
        return projected(self.states.model, tics, n=self.n_processes)
