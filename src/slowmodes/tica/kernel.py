"""Kernel tICA."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from slowmodes import limits
from slowmodes.arrays import Array, Seed, Stack
from slowmodes.data.chart import Chart
from slowmodes.data.folds import Group, folds, part_of
from slowmodes.data.passes import total
from slowmodes.data.sampling import sample_frames
from slowmodes.data.trajectories import Trajectories, as_trajectories
from slowmodes.data.units import Clock, Lag
from slowmodes.data.workers import single_threaded_blas
from slowmodes.errors import InputError, one_of, whole_number
from slowmodes.tica import kernels
from slowmodes.tica.base import Estimator
from slowmodes.tica.dense import dense_model
from slowmodes.tica.kernels import Kernel
from slowmodes.tica.koopman import directed_moments, koopman_weights
from slowmodes.tica.model import KernelTICAModel
from slowmodes.tica.moments import Moments, lagged_moments, rough_mean
from slowmodes.tica.pivots import Basis, landmark_basis, pivoted_basis
from slowmodes.tica.regularised import Regularised
from slowmodes.tica.scaling import scaled_chart
from slowmodes.tica.tuning import Trial, score_table, search_width, try_etas

_SEARCH_RANK = 128  # widths are compared at this rank at most, which costs a small part of the final pass
_SEARCH_PAIRS = 50_000  # and on this many pairs, or a fifth of them
_N_FOLDS = 4
_SMALL_RANK = 1000


class KernelTICA(Estimator[KernelTICAModel]):
    """Slow coordinates that need not be linear: K R K β = λ (KK + ηI) β, of Schwantes & Pande.

    Args:
        lag: frames, or a time such as "0.5 ns".
        n_components: how many to keep. Automatic choices score these; None keeps 10 and scores 4.
        kernel: "gaussian", "laplacian", "matern32", "matern52", "polynomial", "linear", "rmsd", or k(X, Z).
        sigma, eta: the kernel's width and the regulariser, or "auto" to choose by held-out score.
        max_rank, tol: landmarks are added until the kernel is reproduced to `tol`, or there are `max_rank`.
        landmarks: frames to use in place of that search.
        scale: measure distances with each column standardised and weighted by its autocorrelation.
            "auto" does so when sigma is "auto"; a given sigma is then in the columns' own units.
        solver: "pivoted", or "dense" for the equations as printed, on small data.
        pivoting: "random" or "greedy".
        degree: of the polynomial kernel.
        kinetic_map: multiply each coordinate by its eigenvalue.
        reweight: correct for runs that did not start at equilibrium, by Koopman reweighting.
    """

    def __init__(
        self,
        lag: Lag = 1,
        n_components: int | None = None,
        *,
        kernel: str | Callable[[Array, Array], Array] = "gaussian",
        sigma: float | str = "auto",
        eta: float | str = "auto",
        max_rank: int = 500,
        tol: float = 1e-6,
        landmarks: Any = None,
        scale: bool | str = "auto",
        solver: str = "pivoted",
        pivoting: str = "random",
        degree: int = 3,
        kinetic_map: bool = False,
        reweight: bool = False,
        random_state: Seed = 0,
    ) -> None:
        self.lag = lag
        self.n_components = n_components
        self.kernel = kernel
        self.sigma = sigma
        self.eta = eta
        self.max_rank = max_rank
        self.tol = tol
        self.landmarks = landmarks
        self.scale = scale
        self.solver = solver
        self.pivoting = pivoting
        self.degree = degree
        self.kinetic_map = kinetic_map
        self.reweight = reweight
        self.random_state = random_state

    def resampler(self, data: Trajectories, units: Sequence[Group]) -> Callable[[Array], KernelTICAModel]:
        model = self._fitted()
        if model.stopped_by == "dense":
            raise InputError("The bootstrap needs solver='pivoted', which gives the same answer.")
        basis = landmark_basis(model.kernel, model.landmarks, model.landmarks, tol=self.tol / 100)
        shift, [parts] = self._moments(data, [model.lag], model.chart, basis, units)
        moments, n = Stack(parts), len(model.eigenvalues)
        return lambda times: _model(
            model.clock, model.lag, model.chart, basis, shift, moments(times), model.eta, n
        )

    def _prepare(self, X: Any) -> Trajectories:
        return as_trajectories(X, periodic=False if self.kernel == "rmsd" else None)

    def _models(self, data: Trajectories, lags: Sequence[int]) -> list[KernelTICAModel]:
        # NumPy and SciPy each bring a BLAS, whose idle threads spin in the other's way between small calls.
        small = self.solver != "dense" and whole_number("max_rank", self.max_rank) <= _SMALL_RANK
        with single_threaded_blas() if small else nullcontext():
            return self._search(data, lags)

    def _search(self, data: Trajectories, lags: Sequence[int]) -> list[KernelTICAModel]:
        kernel, sigma, eta = self._settings(data, lags)
        lag, n = min(lags), self.n_components or 10
        searching = sigma is None and kernel.has_width
        scale = searching and kernel.form != "rmsd" if self.scale == "auto" else self.scale
        chart = scaled_chart(data, lag) if scale else Chart.of(data)
        if kernel.form == "linear" and not scale:  # centring changes nothing but the rounding
            chart = replace(chart, keep=np.arange(chart.width), shift=rough_mean(data, chart))
        points = chart(sample_frames(data, max(5000, 10 * self.max_rank), chart))
        if not np.ptp(points, axis=0).any():
            raise InputError("Every column is constant, so there is no process to find.")
        seed = np.random.default_rng(self.random_state).integers(2**32)

        def basis_for(width: float, rank: int) -> Basis:
            sized = replace(kernel, sigma=width)
            if self.landmarks is not None:
                return landmark_basis(sized, chart(chart.frames(self.landmarks)), points, self.tol)
            return pivoted_basis(
                sized, points, rank, self.tol, self.pivoting == "greedy", np.random.default_rng(seed)
            )

        def attempt(width: float, rank: int, share: float = 1.0) -> Trial:
            basis, groups = basis_for(width, rank), folds(data.lengths, lag, _N_FOLDS)
            shift, [parts] = self._moments(data, [lag], chart, basis, [part_of(g, share) for g in groups])
            return try_etas(basis, shift, parts, eta, self.n_components or 4)

        share = float(np.clip(_SEARCH_PAIRS / data.n_pairs(lag), 0.2, 1))
        rough = partial(attempt, rank=min(_SEARCH_RANK, self.max_rank), share=share)
        trial, trials = search_width(rough, _spread(kernel, points)) if searching else (None, [])
        sigma = trial.basis.kernel.sigma if trial else sigma or 1.0
        if share < 1 or (trial and trial.basis.stopped_by == "max_rank" and self.max_rank > _SEARCH_RANK):
            trial = None
        if trial is None and eta is None:
            trials.append(trial := attempt(sigma, self.max_rank))
        eta = trial.etas[trial.best] if trial else eta or 0.0

        if self.solver == "dense":
            models = [dense_model(data, each, chart, replace(kernel, sigma=sigma), eta, n) for each in lags]
        else:
            basis = trial.basis if trial else basis_for(sigma, self.max_rank)
            reuse = trial is not None and len(lags) == 1
            shift, moments = (
                (trial.shift, [trial.folds]) if trial and reuse else self._moments(data, lags, chart, basis)
            )
            models = [
                _model(data.clock, each, chart, basis, shift, total(parts), eta, n)
                for each, parts in zip(lags, moments, strict=True)
            ]
        return [replace(_signed(model, points), scores=score_table(trials)) for model in models]

    def _moments(
        self,
        data: Trajectories,
        lags: Sequence[int],
        chart: Chart,
        basis: Basis,
        groups: Sequence[Group] | None = None,
    ) -> tuple[Array, list[list[Moments]]]:
        features = basis.features(chart)
        shift, weigh = rough_mean(data, features), None
        if self.reweight:
            [directed] = directed_moments(data, min(lags), features, shift)
            problem = Regularised(basis, directed.symmetrised())
            # The weights are a sum of slow eigenfunctions. Fast directions would only add noise to them,
            # and negative weights would let a flexible basis find eigenvalues above 1.
            span = problem.solve((1e-5 * problem.w.sum()) ** 2, 20)[2]
            weigh = koopman_weights(directed, span, floor=0.0)
        return shift, lagged_moments(
            data, lags, features, shift, groups=groups, weigh=weigh, label="Kernel tICA"
        )

    def _settings(self, data: Trajectories, lags: Sequence[int]) -> tuple[Kernel, float | None, float | None]:
        """The kernel, σ and η, checked; None stands for "auto"."""
        if not callable(self.kernel):
            one_of("kernel", self.kernel, *kernels.NAMES)
        one_of("solver", self.solver, "pivoted", "dense")
        one_of("pivoting", self.pivoting, "random", "greedy")
        one_of("scale", self.scale, "auto", True, False)
        limits.FEATURES.check(data.n_columns)
        limits.RANK.check(
            whole_number("max_rank", self.max_rank) if self.landmarks is None else len(self.landmarks)
        )
        if self.solver == "dense":
            limits.DENSE_KERNEL.check(2 * data.n_pairs(min(lags)))
            if self.reweight or data.weights or self.landmarks is not None:
                raise InputError("The dense solver takes no weights or landmarks. Use solver='pivoted'.")
        if self.kernel == "rmsd" and (data.n_columns % 3 or data.periodic or self.scale is True):
            raise InputError(
                "The RMSD kernel needs unscaled x, y, z of each atom: read with features='positions'."
            )
        if not 0 <= self.tol < 1:
            raise InputError(f"tol must be at least 0 and below 1, not {self.tol!r}.")
        sigma, eta = _auto_or_number("sigma", self.sigma), _auto_or_number("eta", self.eta)
        if sigma == 0:
            raise InputError("sigma must be above 0.")
        return Kernel(self.kernel, degree=whole_number("degree", self.degree)), sigma, eta


def _auto_or_number(name: str, value: Any) -> float | None:
    if value != "auto" and not (isinstance(value, Real) and 0 <= float(value) < np.inf):
        raise InputError(f"{name} must be 'auto' or a number of 0 or more, not {value!r}.")
    return None if value == "auto" else float(value)


def _spread(kernel: Kernel, points: Array) -> float:
    """The root mean square distance between two frames: a kernel this wide is nearly linear."""
    if kernel.form == "rmsd":
        some = points[:: max(1, len(points) // 100)]
        return float(np.sqrt(np.mean(kernels.rmsd(some, some) ** 2)))
    return float(np.sqrt(2 * points.var(axis=0).sum()))


def _model(
    clock: Clock, lag: int, chart: Chart, basis: Basis, shift: Array, moments: Moments, eta: float, n: int
) -> KernelTICAModel:
    values, own, vectors = Regularised(basis, moments).solve(eta, n)
    return KernelTICAModel(
        chart=chart,
        lag=lag,
        clock=clock,
        kernel=basis.kernel,
        landmarks=basis.landmarks,
        coefficients=basis.coefficients(vectors),
        offset=(shift + moments.mean) @ vectors,
        regularised=values,
        autocorrelations=own,
        eta=eta,
        stopped_by=basis.stopped_by,
        left_out=basis.left_out,
    )


def _signed(model: KernelTICAModel, points: Array) -> KernelTICAModel:
    """Give each coordinate a positive skew, so that a rare state is on its positive side."""
    some = points[:: max(1, len(points) // 1000)]
    values = model.kernel(some, model.landmarks) @ model.coefficients - model.offset
    sign = np.where((values**3).sum(axis=0) < 0, -1.0, 1.0)
    return replace(model, coefficients=model.coefficients * sign, offset=model.offset * sign)
