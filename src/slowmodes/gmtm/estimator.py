"""Estimating a GMTM."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from slowmodes import limits
from slowmodes.arrays import Array, Seed
from slowmodes.data.folds import Group, divide
from slowmodes.data.trajectories import Trajectories
from slowmodes.data.units import Lag
from slowmodes.data.workers import single_threaded_blas
from slowmodes.errors import InputError, Note, one_of, whole_number
from slowmodes.gmtm.fit import Convergence, maximise
from slowmodes.gmtm.flux import Parameters
from slowmodes.gmtm.likelihood import Likelihood
from slowmodes.gmtm.model import GMTMModel
from slowmodes.gmtm.published import expectation_maximisation
from slowmodes.gmtm.replicates import Replicates
from slowmodes.gmtm.selection import SIZES, Search
from slowmodes.gmtm.start import Survey, survey
from slowmodes.gmtm.statistics import pair_pass
from slowmodes.kinetics.counts import dropped_note
from slowmodes.tica.base import Estimator
from slowmodes.tica.diagnostics import doubts


class GMTM(Estimator[GMTMModel]):
    """The Gaussian Markov transition model of Wu & Noé, by maximum likelihood.

    Args:
        lag: frames, or a time such as "0.5 ns".
        n_gaussians: a number, or "auto" to choose by the held-out score of the memberships.
        n_components: how many slow processes to report; None is up to 10. Choices are scored on these,
            or on the first four.
        n_starts: starts for each number of Gaussians, among which the held-out score chooses.
        restraint: how firmly the Gaussians are tied to their starts, which keeps them on rare states.
            0 is plain maximum likelihood. None is 0 for a given number of Gaussians, and 1 for "auto".
        method: "lbfgs", or "em" for Algorithms 2 and 3 of the paper, from the same first start.
        tol: stop when an iteration gains less than this, in nats for each pair. None is 1e-5 for a given
            number of Gaussians, and 1e-4 for "auto".
        max_iter: the most iterations; M_em of the paper.
        es_steps: M_es of the paper, for "em".
        kinetic_map: multiply each slow coordinate by its eigenvalue.
    """

    def __init__(
        self,
        lag: Lag = 1,
        n_gaussians: int | str = "auto",
        *,
        n_components: int | None = None,
        n_starts: int = 2,
        restraint: float | None = None,
        method: str = "lbfgs",
        tol: float | None = None,
        max_iter: int = 500,
        es_steps: int = 2000,
        kinetic_map: bool = False,
        random_state: Seed = 0,
    ) -> None:
        self.lag = lag
        self.n_gaussians = n_gaussians
        self.n_components = n_components
        self.n_starts = n_starts
        self.restraint = restraint
        self.method = method
        self.tol = tol
        self.max_iter = max_iter
        self.es_steps = es_steps
        self.kinetic_map = kinetic_map
        self.random_state = random_state

    def resampler(self, data: Trajectories, units: Sequence[Group]) -> Callable[[Array], GMTMModel]:
        model = self._fitted()
        if model.dropped_share:
            data = self._survey(data, model).data
            units = divide(data.lengths, model.lag, len(units))
        return Replicates(model, data, units)

    def _survey(self, data: Trajectories, model: GMTMModel) -> Survey:
        """The survey that `fit` made, again: the model holds no training data."""
        return survey(data, model.lag, max(self._sizes(data)), np.random.default_rng(self.random_state))

    def _models(self, data: Trajectories, lags: Sequence[int]) -> list[GMTMModel]:
        sizes = self._sizes(data)
        rng = np.random.default_rng(self.random_state)
        models: dict[int, GMTMModel] = {}
        with single_threaded_blas():  # its threads only get in the way of the small matrices
            look = survey(data, min(lags), max(sizes), rng)
            at = None
            for lag in sorted(set(lags)):
                look.data.lag_frames(lag)
                at, ended, scores = self._fit(look, lag, sizes, at and look.recounted(at, lag), rng)
                jacobian = float(np.log(look.chart.scale).sum())
                models[lag] = GMTMModel(
                    chart=look.chart,
                    lag=lag,
                    clock=data.clock,
                    flux=at.flux,
                    gaussians=at.gaussians,
                    n_processes=self.n_components or 10,
                    dropped_share=look.dropped_share,
                    convergence=replace(
                        ended,
                        log_likelihood=ended.log_likelihood + jacobian,
                        history=ended.history + jacobian,
                    ),
                    scores=scores,
                )
        return [models[lag] for lag in lags]

    def _fit(
        self, look: Survey, lag: int, sizes: list[int], start: Parameters | None, rng: np.random.Generator
    ) -> tuple[Parameters, Convergence, dict[str, Array]]:
        """One lag. `start` comes from the lag before."""
        scores: dict[str, Array] = {}
        restraint = float(self.n_gaussians == "auto") if self.restraint is None else self.restraint
        tol = (1e-4 if self.n_gaussians == "auto" else 1e-5) if self.tol is None else self.tol
        climb = partial(maximise, tol=tol, max_iter=self.max_iter, restraint=restraint)
        if self.method == "lbfgs" and look.data.n_pairs(lag) >= 20 and len(look.centers) > 1:
            search = Search(look, lag, self.n_components or 4, min(max(sizes), 24), climb)
            if self.n_gaussians == "auto":
                best = search.ladder(sizes, self.n_starts, start, rng)
            else:
                best = search.best_of(sizes[0], self.n_starts, start, rng)
            start, scores = best.at, search.table()
            if not search.thinned:
                return start, best.ended, scores
        start = start or look.start(look.counts(lag), sizes[0], rng)
        likelihood = Likelihood(pair_pass(look.data, lag, look.chart, len(start.flux)), look.blur)
        if self.method == "em":
            return *expectation_maximisation(likelihood, start, self.max_iter, self.es_steps, rng), scores
        return *climb(likelihood, start), scores

    def _sizes(self, data: Trajectories) -> list[int]:
        """The numbers of Gaussians to try, once the settings are checked."""
        one_of("method", self.method, "lbfgs", "em")
        for name in ("n_starts", "max_iter", "es_steps"):
            whole_number(name, getattr(self, name))
        if not (0 <= (self.restraint or 0) < np.inf and (self.tol or 0) >= 0):
            raise InputError(f"restraint and tol must be 0 or more, not {self.restraint!r} and {self.tol!r}.")
        limits.GMTM_COLUMNS.check(data.n_columns)
        if self.n_gaussians != "auto":
            limits.GAUSSIANS.check(m := whole_number("n_gaussians", self.n_gaussians))
            return [m]
        if self.method == "em":
            raise InputError(
                "method='em' needs a number for n_gaussians, since it is too slow to try several."
            )
        # Each Gaussian should have several frames for each of its parameters.
        most = data.n_frames // (3 * (data.n_columns + 1) * (data.n_columns + 2))
        return [m for m in SIZES if m <= most] or [2]

    def _notes(self, data: Trajectories, model: GMTMModel) -> list[Note]:
        notes = dropped_note(model.dropped_share, "some regions")
        if self.method == "lbfgs" and model.convergence and not model.convergence.converged:
            notes.append(
                Note("not_converged", f"The GMTM fit was still improving at max_iter={self.max_iter}.")
            )
        return notes + doubts(data, model, model.n_gaussians * (model.chart.width + 1))
