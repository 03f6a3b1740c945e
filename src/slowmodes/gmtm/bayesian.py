"""The posterior of a GMTM."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from slowmodes import settings
from slowmodes.arrays import Array, Seed
from slowmodes.data.trajectories import Trajectories
from slowmodes.data.units import Lag
from slowmodes.data.workers import run_here, single_threaded_blas
from slowmodes.errors import InputError, Note, one_of, whole_number
from slowmodes.gmtm import gibbs, hmc
from slowmodes.gmtm.estimator import GMTM
from slowmodes.gmtm.fit import anchored
from slowmodes.gmtm.flux import Parameters
from slowmodes.gmtm.likelihood import Likelihood
from slowmodes.gmtm.model import GMTMModel
from slowmodes.gmtm.posterior import Posterior
from slowmodes.gmtm.priors import PaperPrior, Prior, SparsePrior
from slowmodes.gmtm.published import Point
from slowmodes.gmtm.start import Survey
from slowmodes.gmtm.statistics import pair_pass
from slowmodes.kinetics.ensemble import Ensemble, HasPosterior

_SUPPORTED = 0.1  # independent counts, expected at the optimum, for an entry of F to be free
_PAIRS = 12_000  # in a stand-in
Chain = Callable[[np.random.Generator], hmc.Draws]


class BayesianGMTM(HasPosterior, GMTM):
    """A `GMTM`, and in `posterior_` samples of it. `posterior_.diagnostics` says how well the chains mixed.

    A posterior knows nothing of a wrong model or an unseen state. Prefer `slowmodes.bootstrap` for figures
    that will be published.

    Args:
        n_samples: kept from all chains together.
        n_warmup: iterations of each chain that only adapt its step. None is 60, or for "gibbs" as many as
            are kept.
        sampler: "hmc", or "gibbs" for Algorithm 1 of the paper, which uses every τ-th frame.
        prior: "sparse", or "paper" for (G3).
        metropolis_steps: L_m of Algorithm 1.
    """

    def __init__(
        self,
        lag: Lag = 1,
        n_gaussians: int | str = "auto",
        *,
        n_samples: int = 400,
        n_chains: int = 4,
        n_warmup: int | None = None,
        sampler: str = "hmc",
        prior: str = "sparse",
        metropolis_steps: int = 20,
        n_components: int | None = None,
        n_starts: int = 2,
        tol: float = 1e-6,
        max_iter: int = 500,
        kinetic_map: bool = False,
        random_state: Seed = 0,
    ) -> None:
        super().__init__(
            lag,
            n_gaussians,
            n_components=n_components,
            n_starts=n_starts,
            restraint=0.0,  # the chains start at the top of the likelihood
            tol=tol,
            max_iter=max_iter,
            kinetic_map=kinetic_map,
            random_state=random_state,
        )
        self.n_samples = n_samples
        self.n_chains = n_chains
        self.n_warmup = n_warmup
        self.sampler = sampler
        self.prior = prior
        self.metropolis_steps = metropolis_steps

    def _prepare(self, X: Any) -> Trajectories:
        one_of("sampler", self.sampler, "hmc", "gibbs")
        one_of("prior", self.prior, "sparse", "paper")
        for name in ("n_samples", "n_chains", "metropolis_steps"):
            whole_number(name, getattr(self, name))
        whole_number("n_warmup", 1 if self.n_warmup is None else self.n_warmup)
        return super()._prepare(X)

    def _posterior(self, data: Trajectories, model: GMTMModel) -> Ensemble:
        if data.weights:
            raise InputError("A Bayesian GMTM takes no weights: its posterior rests on counts of events.")
        rng, n_draws = np.random.default_rng(self.random_state), max(4, -(-self.n_samples // self.n_chains))
        look = self._survey(data, model)
        whole = Likelihood(pair_pass(look.data, model.lag, model.chart, model.n_gaussians), look.blur)
        with single_threaded_blas():
            prior = self._prior(whole, model)
            build = self._hmc if self.sampler == "hmc" else self._gibbs
            chain, decode = build(look, whole, model, prior, n_draws)
            chains = run_here(chain, rng.spawn(self.n_chains), label="Sampling")
            samples = [model.with_parameters(decode(theta)) for each in chains for theta in each.thetas]
            diagnostics = _diagnostics(Ensemble(model, tuple(samples)), chains)
        return Ensemble(model, tuple(samples[: self.n_samples]), diagnostics)

    def _prior(self, whole: Likelihood, model: GMTMModel) -> Prior:
        at, sums = model.parameters, whole.statistics(model.parameters)
        counts = at.coupling * (sums.products + sums.products.T) / model.lag
        # A Gaussian keeps its diagonal, and its best link to another, however weak.
        links = counts - np.diag(np.diag(counts))
        support = (counts > _SUPPORTED) | np.eye(len(counts), dtype=bool) | (self.prior == "paper")
        support |= ((best := links == links.max(axis=0)) | best.T) & (counts > _SUPPORTED / 100)
        flux = np.where(support, np.maximum(at.flux, _SUPPORTED / 10 * model.lag / sums.weight), 1e-30)
        start = Parameters(flux / flux.sum(), at.gaussians)
        return (PaperPrior if self.prior == "paper" else SparsePrior)(anchored(start, sums, support))

    def _hmc(
        self, look: Survey, whole: Likelihood, model: GMTMModel, prior: Prior, n_draws: int
    ) -> tuple[Chain, Callable[[Array], Parameters]]:
        few = None
        if look.data.n_pairs(model.lag) > 3 * _PAIRS or settings.current().client is not None:
            few = Likelihood(look.stand_in(model.lag, _PAIRS, model.chart), look.blur)
        target, origin = Posterior(prior, whole, 1 / model.lag, few), prior.coordinates.origin
        with settings.options(client=None):
            root = hmc.preconditioner(target, origin, target.n_pairs**-0.5, 0.02 * target.n_pairs)
        chain = partial(hmc.sample, target, origin, root, self.n_warmup or 60, n_draws)
        return chain, prior.coordinates.parameters

    def _gibbs(
        self, look: Survey, whole: Likelihood, model: GMTMModel, prior: Prior, n_draws: int
    ) -> tuple[Chain, Callable[[Array], Parameters]]:
        strided = look.data.replace(runs=[run.cut(0, run.length, model.lag) for run in look.data.runs])
        blocks = pair_pass(strided, 1, model.chart, model.n_gaussians, keep=False)
        chain = partial(gibbs.sample, blocks, prior, self.n_warmup or n_draws, n_draws, self.metropolis_steps)
        return chain, lambda theta: Point.at(theta, *model.gaussians.means.shape).parameters()

    def _notes(self, data: Trajectories, model: GMTMModel) -> list[Note]:
        notes, found = super()._notes(data, model), self.posterior_.diagnostics
        if not found["converged"]:
            message = (
                f"The sampler has not converged: R-hat is up to {found['r_hat'].max():.2f}, the effective "
                f"sample size down to {found['ess'].min():.0f}, and {found['divergences']} path(s) diverged. "
                "Use more samples or fewer Gaussians, or the bootstrap."
            )
            notes.append(Note("not_converged", message))
        return notes


def _diagnostics(ensemble: Ensemble, chains: list[hmc.Draws]) -> dict[str, Any]:
    """R-hat and effective sample size of the slowest timescale, and of three more if they outlast τ."""
    from arviz_stats.base import array_stats

    model = ensemble.model
    slow = int(np.clip((model.timescales > model.lag_time).sum(), 1, 4))
    draws = np.nan_to_num(ensemble.timescales[:, :slow]).T.reshape(-1, len(chains), len(chains[0].thetas))
    halves = draws if len(chains) > 1 else draws[..., : draws.shape[2] // 2 * 2].reshape(len(draws), 2, -1)
    with np.errstate(all="ignore"):
        r_hat, ess = (np.array([float(f(x)) for x in halves]) for f in (array_stats.rhat, array_stats.ess))
    divergences = sum(chain.divergences for chain in chains)
    return {
        "r_hat": r_hat,
        "ess": ess,
        "divergences": divergences,
        "acceptance": float(np.mean([chain.acceptance for chain in chains])),
        "step": float(np.mean([chain.step for chain in chains])),
        "converged": bool(
            (r_hat < 1.05).all() and (ess >= 50).all() and divergences <= 0.02 * len(ensemble.samples)
        ),
    }
