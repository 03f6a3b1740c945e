"""Feature sets on one topology: the columns of data that was read from MD files."""

from collections.abc import Sequence
from dataclasses import replace

from slowmodes import limits
from slowmodes.data.columns import distinct
from slowmodes.data.feature_cache import digest
from slowmodes.data.features.base import Calculator, FeatureSet
from slowmodes.data.topology import System


class Featurizer:
    """What made the columns.

    names, residues, columns: for each column, its name, the labels of its residues, and its definition.
    spec: strings for `read(features=...)` that give the same columns; None if a function is among them.
    topology, top_path: the MDTraj topology, and its file if it came from one.
    """

    def __init__(self, sets: Sequence[FeatureSet], system: System) -> None:
        bound = [features.bind(system) for features in sets]
        columns = [column for part in bound for column in part.columns]
        limits.FEATURES.check(len(columns))
        self.system, self.topology, self.top_path = system, system.topology, system.path
        self.names = distinct((column.name for column in columns), mark="#")
        self.columns = [replace(column, name=name) for column, name in zip(columns, self.names, strict=True)]
        self.residues = [column.residues for column in columns]
        specs = [part.spec for part in bound if part.spec is not None]
        self.spec = specs if len(specs) == len(bound) else None
        self.calculator = Calculator([part.measure for part in bound], len(columns))
        self.key = digest(system.key, sorted(system.gaps), columns, *(part.constants for part in bound))

    def __repr__(self) -> str:
        return f"<Featurizer: {len(self.names)} column(s) of {' + '.join(self.spec or ['a function'])}>"
