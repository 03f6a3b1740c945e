"""Slow coordinates as plain PLUMED input, to watch or to bias in a new simulation."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from slowmodes.arrays import Array
from slowmodes.data.chart import Chart
from slowmodes.data.trajectories import Trajectories
from slowmodes.errors import InputError, whole_number
from slowmodes.tica.model import KernelTICAModel, TICAModel

# Nothing else may reach an action: a space, a brace or a bracket in a name would be read as input.
_LABEL = re.compile(r"[A-Za-z0-9_@][A-Za-z0-9_@-]*(\.[A-Za-z0-9_-]+)*")
_PREFIX = re.compile(r"[A-Za-z][A-Za-z0-9_]*")

Model = TICAModel | KernelTICAModel


def to_plumed(
    data: Trajectories, *estimators: Any, prefix: str = "slow", n_components: int | None = None
) -> str:
    """PLUMED input that defines `slow1`, `slow2`, ... as the last estimator's `transform` gives them.

    Args:
        data: what the first estimator was fitted to. Torsions, distances and contacts are defined from their
            atoms. The columns of a table are taken as labels that the rest of the input defines.
        estimators: fitted TICA, or KernelTICA with a Gaussian or linear kernel; each fitted to the output of
            the one before.
        prefix: begins every label.
        n_components: how many coordinates to define; None defines all.
    """
    if not isinstance(data, Trajectories) or not data.named:
        raise InputError("PLUMED export needs named columns: give the data that slowmodes.read returned.")
    if not estimators:
        raise InputError("PLUMED export needs at least one fitted estimator.")
    if not _PREFIX.fullmatch(prefix):
        raise InputError(f"prefix must be a letter, then letters, digits or underscores, not {prefix!r}.")
    models = [_model(estimator) for estimator in estimators]
    most = len(models[-1].eigenvalues)
    count = most if n_components is None else whole_number("n_components", n_components)
    if count > most:
        raise InputError(f"n_components is {count}, but the last estimator has only {most}.")

    script, names = _Script(prefix), _matched(models[0].chart, data.names)
    values = _table_columns(script, names) if data.featurizer is None else _features(script, data, names)
    for stage, (estimator, model) in enumerate(zip(estimators, models, strict=True), start=1):
        last = stage == len(models)
        size = count if last else len(model.eigenvalues)
        script.comment(
            f"{type(model).__name__.removesuffix('Model')} at lag {model.clock.describe(model.lag)}"
        )
        inputs, centre, weights, offset = _affine(script, model, values)
        scales = np.broadcast_to(getattr(estimator, "output_scale", 1.0), len(offset))
        values = []
        for k in range(size):
            total = script.combine(inputs, weights[:, k] * scales[k], centre)
            label = f"{prefix}{k + 1}" if last else None
            values.append(script.custom(total, f"x-({_number(offset[k] * scales[k])})", label))
        if not last:
            outputs = {f"mode{k + 1}": value for k, value in enumerate(values)}
            values = [outputs[name] for name in _matched(models[stage].chart, list(outputs))]
    script.comment(f"To record them: PRINT ARG={','.join(values)} FILE=SLOW")
    return "\n".join(script.lines) + "\n"


class _Script:
    """Lines of input. An action that is asked for twice is defined once."""

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self.lines = ["# Slow coordinates, from slowmodes."]
        self.labels: dict[str, str] = {}

    def comment(self, text: str) -> None:
        self.lines.append(f"# {_printable(text)}")

    def define(self, action: str, label: str | None = None, remark: str = "") -> str:
        if label or action not in self.labels:
            self.labels[action] = label or f"{self.prefix}_{len(self.lines)}"
            ending = f"  # {_printable(remark)}" if remark else ""
            self.lines.append(f"{self.labels[action]}: {action}{ending}")
        return self.labels[action]

    def custom(self, value: str, formula: str, label: str | None = None, remark: str = "") -> str:
        return self.define(f"CUSTOM ARG={value} FUNC={formula} PERIODIC=NO", label, remark)

    def combine(self, values: Sequence[str], weights: Array, centre: Array, power: int = 1) -> str:
        """Σ weight · (value − centre)^power."""
        keywords = [f"ARG={','.join(values)}", f"COEFFICIENTS={','.join(map(_number, weights))}"]
        if centre.any():
            keywords.append(f"PARAMETERS={','.join(map(_number, centre))}")
        if power != 1:
            keywords.append(f"POWERS={','.join([str(power)] * len(values))}")
        return self.define(f"COMBINE {' '.join(keywords)} PERIODIC=NO")


def _model(estimator: Any) -> Model:
    model = getattr(estimator, "model_", estimator)
    if not isinstance(model, Model) or not model.chart.embed:
        raise InputError(
            f"PLUMED export takes a fitted TICA or KernelTICA; this {type(estimator).__name__} is not one."
        )
    if isinstance(model, KernelTICAModel) and model.kernel.form not in ("gaussian", "linear"):
        raise InputError(f"PLUMED export needs kernel='gaussian' or 'linear', not {model.kernel.form!r}.")
    return model


def _matched(chart: Chart, names: Sequence[str]) -> Sequence[str]:
    """Which of `names` a model takes, as `Chart.matching` decides it."""
    if chart.named and set(chart.names) <= set(names):
        return chart.names
    if not chart.named and len(chart.names) == len(names):
        return names
    raise InputError(
        f"An estimator was fitted to {len(chart.names)} column(s), from {chart.names[0]!r}, but would be "
        f"given {len(names)}, from {names[0]!r}. Give the estimators in the order that they were applied."
    )


def _table_columns(script: _Script, names: Sequence[str]) -> list[str]:
    for name in names:
        if not _LABEL.fullmatch(name):
            raise InputError(f"The column {name!r} is not a PLUMED label. Name it as the PLUMED input does.")
        if re.match(rf"{script.prefix}_?\d+(\.|$)", name):
            raise InputError(f"The column {name!r} would clash with the new labels. Choose another prefix.")
    script.comment(f"Include this after the actions that define: {' '.join(names)}")
    # COMBINE wraps a periodic argument in PLUMED 2.10 and not in 2.9, so it is never given one.
    return [script.custom(name, "x") for name in names]


def _features(script: _Script, data: Trajectories, names: Sequence[str]) -> list[str]:
    by_name = {column.name: column for column in data.featurizer.columns}
    columns, system = [by_name[name] for name in names], data.featurizer.system
    script.comment(f"Lengths are in nm. Atoms count from 1 in a topology of {system.topology.n_atoms} atoms.")
    if spanned := [atom for column in columns if column.kind == "span" for atom in column.atoms]:
        path = system.with_path(np.unique(spanned))
        molecules = np.split(path, system.imaging(path).starts[1:])
        script.lines += [f"WHOLEMOLECULES ENTITY0={_atoms(molecule)}" for molecule in molecules]
    values = []
    for column in columns:
        atoms, parameter = f"ATOMS={_atoms(column.atoms)}", _number(column.parameter)
        if column.kind in ("cos", "sin"):
            angle = script.define(f"TORSION {atoms}")
            values.append(script.custom(angle, f"{column.kind}({parameter}*x)", remark=column.name))
        elif column.kind == "contact":
            distance = script.define(f"DISTANCE {atoms}")
            values.append(script.custom(distance, f"1/(1+(x/{parameter})^6)", remark=column.name))
        elif column.kind in ("distance", "span"):
            flag = " NOPBC" if column.kind == "span" else ""
            values.append(script.define(f"DISTANCE {atoms}{flag}", remark=column.name))
        else:
            raise InputError(
                f"PLUMED input cannot be written for the {column.kind} feature {column.name!r}. "
                "Fit to torsions, distances or contacts."
            )
    return values


def _affine(script: _Script, model: Model, columns: list[str]) -> tuple[list[str], Array, Array, Array]:
    """The model as (values − centre) · weights − offset, defining those values."""
    values, shift, scale = _charted(script, model.chart, columns)
    if isinstance(model, TICAModel):
        return values, shift, scale[:, None] * model.components, model.mean @ model.components
    if model.kernel.form == "linear":
        return values, shift, scale[:, None] * (model.landmarks.T @ model.coefficients), model.offset
    # exp(−|z − landmark|² / 2σ²), with z = (x − shift) · scale
    centres = shift + model.landmarks / np.where(scale == 0, 1.0, scale)
    squares = (script.combine(values, (scale / model.sigma) ** 2 / 2, centre, 2) for centre in centres)
    kernels = [script.custom(square, "exp(-x)") for square in squares]
    return kernels, np.zeros(model.rank), model.coefficients, model.offset


def _charted(script: _Script, chart: Chart, columns: list[str]) -> tuple[list[str], Array, Array]:
    """The chart as (values − shift) · scale."""
    values = list(columns)
    for column, period in zip(chart.periodic, chart.period, strict=True):
        radius = _number(period / (2 * np.pi))
        values[column] = script.custom(columns[column], f"{radius}*cos(x/{radius})")
        values.append(script.custom(columns[column], f"{radius}*sin(x/{radius})"))
    if chart.keep is None:
        return values, np.zeros(len(values)), np.ones(len(values))
    ones = np.ones(len(chart.keep))
    return [values[i] for i in chart.keep], chart.shift * ones, chart.scale * ones


def _atoms(indices: Iterable[int]) -> str:
    return ",".join(str(index + 1) for index in indices)


def _number(value: Any) -> str:
    return repr(float(value))  # every digit: a kernel's coefficients are large, and cancel


def _printable(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9 _.,:=()@'+-]", "?", text)
