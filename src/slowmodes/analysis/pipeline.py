"""The main job: features → tICA → kernel tICA, GMTM and MSM → states and rates → checks."""

import copy
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from slowmodes import limits
from slowmodes.analysis import choices, verdicts
from slowmodes.analysis.assigned import Assigned
from slowmodes.analysis.choices import Choice
from slowmodes.analysis.estimates import Estimates
from slowmodes.analysis.result import Analysis
from slowmodes.analysis.scan import on_coordinates, scan_lags
from slowmodes.arrays import Array
from slowmodes.data.trajectories import Trajectories, as_trajectories
from slowmodes.data.units import Lag
from slowmodes.data.workers import single_threaded_blas
from slowmodes.errors import InputError, Note, SlowmodesWarning, one_of, whole_number
from slowmodes.kinetics.states import find_states
from slowmodes.msm.estimator import MSM
from slowmodes.settings import running_on
from slowmodes.tica.diagnostics import NO_SLOW_PROCESS, noise_level
from slowmodes.tica.linear import TICA
from slowmodes.validation.bootstrap import Bootstrap, TooLittleData, bootstrap
from slowmodes.validation.chapman_kolmogorov import on_cell_labels
from slowmodes.validation.events import round_trips
from slowmodes.validation.lag_scan import LagScan

_OFF_EQUILIBRIUM = 0.1  # the share of the frames that would have to move for the data to be at equilibrium


def analyze(
    data: Any,
    lag: Lag | None = None,
    *,
    components: int | None = None,
    states: int | None = None,
    model: str = "auto",
    tica_lag: Lag | None = None,
    microstates: int | None = None,
    gaussians: int | None = None,
    replicates: int = 100,
    seed: int = 0,
    client: Any = None,
) -> Analysis:
    """The slow processes, states and rates of some runs, and how far to trust them.

    Whatever is left as None is chosen from the data. The result's `choices` give the reasons.

    Args:
        data: what `slowmodes.read` returned, or arrays.
        lag: of the kinetic models, and of tICA unless `tica_lag` is given.
        components: tICA coordinates to keep.
        model: "gmtm" or "msm" for the headline. "auto" takes the GMTM where it agrees with the MSM.
            "msm" fits nothing else, and is the quickest.
        replicates: of the bootstrap.
        client: a Dask client, to run on its workers.
    """
    settings = {
        "lag": lag,
        "components": components,
        "states": states,
        "model": model,
        "tica_lag": tica_lag,
        "microstates": microstates,
        "gaussians": gaussians,
        "replicates": replicates,
        "seed": seed,
    }
    _check(settings)
    with running_on(client), warnings.catch_warnings(action="ignore", category=SlowmodesWarning):
        result = _Job(as_trajectories(data), settings).run()
    for note in result.warnings:
        note.warn()
    return result


def _check(settings: dict[str, Any]) -> None:
    """Before any file is decoded."""
    one_of("model", settings["model"], "auto", "gmtm", "msm")
    least = {"components": 1, "states": 1, "microstates": 2, "gaussians": 1, "replicates": 20, "seed": 0}
    for name, bound in least.items():
        if settings[name] is not None:
            whole_number(name, settings[name], bound)
    limits.GAUSSIANS.check(settings["gaussians"] or 0)
    limits.MICROSTATES.check(settings["microstates"] or 0)


class _Job:
    """The steps of one analysis, and the choices and notes that they leave on the way."""

    def __init__(self, data: Trajectories, settings: dict[str, Any]) -> None:
        self.data, self.settings, self.seed = data, settings, settings["seed"]
        self.lag = None if settings["lag"] is None else data.lag_frames(settings["lag"])
        self.choices: list[Choice] = []
        self.notes: list[Note] = []
        self.fitted: dict[str, Any] = {}
        self.weights: list[Array] | None = None  # the MSM's, where the runs are off equilibrium

    def run(self) -> Analysis:
        tics = self._reduce()
        with single_threaded_blas():  # from here on the matrices are small
            scan, index, binned = self._count(tics)
            msm, rising = self.fitted["msm"].model_, choices.still_rising(scan, index)
            trips = round_trips(*binned.quickest)
            n_states = self._choose("states", lambda: self._n_states(trips))
            noise = max(noise_level(len(msm.populations), tics.n_pairs(msm.lag)), np.exp(-2))
            n = min(int((msm.eigenvalues > noise).sum()), max(n_states - 1, 4))
            if self.settings["model"] != "msm":
                self._fit_others(tics, max(n, 1))
            name = self._headline(trips[: max(n_states - 1, 1)])
            headline = self.fitted[name]
            n = min(n, int((headline.eigenvalues_ > 0).sum()))
            states = find_states(headline.model_, n_states)
            frames = binned if name == "msm" else Assigned(states.model, tics, states.model.cell_labels(tics))
            replicates = self._replicates(headline, frames)
            found = Estimates.of(states, frames, n, replicates, rising)
            test = on_cell_labels(states, frames.cells) if len(states) > 1 else None
            compared = self._compared(tics, found)

        notes = [
            note for note in (*self.notes, *headline.notes_, *states.notes) if note.code != "no_slow_process"
        ]
        notes += verdicts.on_sampling(headline.model_, self.fitted["tica"].model_, self.data, found)
        if n == 0 and not any(note.code in ("undersampled", "disconnected") for note in notes):
            notes.append(NO_SLOW_PROCESS)
        notes += verdicts.on_memory(headline.model_, rising[:n], test)
        return Analysis(
            data=self.data,
            assigned=frames,
            estimators=self.fitted,
            model=name,
            states=states,
            estimates=found,
            compared=compared,
            scan=scan,
            chapman_kolmogorov=test,
            choices=tuple(self.choices),
            notes=tuple(_distinct(notes)),
            settings=self.settings,
        )

    def _choose(
        self, setting: str, automatic: Callable[[], tuple[int, str]], given: int | None = None
    ) -> int:
        given = given or self.settings[setting]
        value, reason = automatic() if given is None else (given, "As given.")
        shown = self.data.clock.describe(value) if setting.endswith("lag") else str(value)
        self.choices.append(Choice(setting, shown, reason))
        return value

    def _reduce(self) -> Trajectories:
        data, own = self.data, self.settings["tica_lag"]
        lag = self._choose(
            "tica_lag", lambda: choices.tica_lag(data), self.lag if own is None else data.lag_frames(own)
        )
        tica = TICA(lag, self.settings["components"] or 5 * choices.MOST_COMPONENTS, kinetic_map=True).fit(
            data
        )
        # There may be fewer than were asked for.
        given = self.settings["components"] and len(tica.eigenvalues_)
        tica.truncate(self._choose("components", lambda: choices.n_components(tica.model_), given))
        self.fitted["tica"] = tica
        self.notes += tica.notes_
        return tica.transform(data)

    def _count(self, tics: Trajectories) -> tuple[LagScan, int, Assigned]:
        """The lag scan, the place in it of the model's lag, and the MSM there with the frames in its bins."""
        lag = self.lag or 1
        size = self._choose("microstates", lambda: choices.n_microstates(tics, lag))
        bins = MSM(lag, size, scale=False, random_state=self.seed)
        blank, cells = bins.discretise(tics, lag)
        scan = scan_lags(cells, lag, self.seed)
        longest = tics.usual_length / 4
        index = scan.lags.tolist().index(
            self._choose("lag", lambda: choices.model_lag(scan, longest), self.lag)
        )
        msm = self.fitted["msm"] = on_coordinates(scan.estimators[index], bins, blank)
        binned = Assigned(msm.model_, tics, cells)
        self.notes += msm.notes_
        if choices.off_equilibrium(*binned.quickest) > _OFF_EQUILIBRIUM:
            self.weights = binned.of_cells.weights(cells)
            message = (
                "The runs are not at equilibrium. The GMTM and the MSM do not assume that they are; the "
                "timescales of both tICAs, and every histogram, are weighted by the MSM."
            )
            self.notes.append(Note("reweighted", message))
        return scan, index, binned

    def _n_states(self, trips: Array) -> tuple[int, str]:
        if any(note.code in ("random_walk", "too_few_frames") for note in self.notes):
            return 1, "The slow coordinates are not those of states."
        return choices.n_states(self.fitted["msm"].model_, trips)

    def _fit_others(self, tics: Trajectories, n: int) -> None:
        from slowmodes.gmtm.estimator import GMTM  # Numba takes a while to start
        from slowmodes.tica.kernel import KernelTICA

        msm, size = self.fitted["msm"].model_, self.settings["gaussians"]
        others: dict[str, tuple[Any, Any]] = {
            "kernel_tica": (KernelTICA(msm.lag, n, max_rank=200, random_state=self.seed), self.weights),
            "gmtm": (GMTM(msm.lag, size or "auto", n_components=n, random_state=self.seed), None),
        }
        for name, (estimator, given) in others.items():
            try:
                self.fitted[name] = estimator.fit(tics, weights=given)
            except InputError as error:
                if name == self.settings["model"]:
                    raise
                self.notes.append(
                    Note("not_fitted", f"{type(estimator).__name__} could not be fitted. {error}")
                )
        if "gmtm" in self.fitted:
            self._choose("gaussians", lambda: choices.n_gaussians(self.fitted["gmtm"].model_))

    def _replicates(self, headline: Any, frames: Assigned) -> Bootstrap | None:
        estimator = copy.copy(headline)
        estimator.model_, data = frames.quickest
        with suppress(TooLittleData):
            return bootstrap(estimator, data, self.settings["replicates"], seed=self.seed)
        return None

    def _compared(self, tics: Trajectories, found: Estimates) -> dict[str, Array]:
        """Each method's timescales, without those that rest on no events."""
        fitted, msm, n = dict(self.fitted), self.fitted["msm"].model_, len(found.timescales)
        if self.weights is not None:
            fitted["tica"] = TICA(fitted["tica"].lag).fit(tics, weights=self.weights)
        compared = {}
        for name, estimator in fitted.items():
            times = estimator.timescales_[:n]
            unseen = np.isnan(found.timescales[: len(times)])
            if msm.dropped_share > 0.01:  # the tICAs keep the frames that lead nowhere
                unseen |= (
                    round_trips(estimator, self.data if estimator is self.fitted["tica"] else tics)[:n] == 0
                )
            compared[name] = np.where(unseen, np.nan, times)
        return compared

    def _headline(self, trips: Array) -> str:
        name, reason = self.settings["model"], "As given."
        if "gmtm" in self.fitted:
            gap, apart = verdicts.disagreement(self.fitted["gmtm"].model_, self.fitted["msm"].model_, trips)
            told = f"The timescales of the GMTM and the MSM differ by up to {gap:.0%}"
            if name == "auto":
                name = "msm" if apart else "gmtm"
                reason = f"{told}, so they {'do not ' * apart}agree. The GMTM leads where they do."
            if apart and (name == "msm" or gap > 2 * verdicts.AGREEMENT):
                self.notes.append(
                    Note("models_disagree", f"{told}. The answer shown is the {name.upper()}'s.")
                )
        elif name == "auto":
            name, reason = "msm", "No GMTM could be fitted."
        self.choices.append(Choice("model", name.upper(), reason))
        return name


def _distinct(notes: list[Note]) -> list[Note]:
    """Each model says the same of the data. The last to say it, the headline, is kept."""
    once = {"short_runs", "disconnected", "dropped_frames", "random_walk", "too_few_frames"}
    return list({note.code if note.code in once else note: note for note in notes}.values())
