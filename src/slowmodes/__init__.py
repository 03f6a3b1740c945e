"""Slow processes, states and rates from molecular dynamics.

Names are imported on first use, so that the command starts without the numerical libraries.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "Analysis": "analysis.result",
    "BayesianGMTM": "gmtm.bayesian",
    "BayesianMSM": "msm.bayesian",
    "GMTM": "gmtm.estimator",
    "GMTMModel": "gmtm.model",
    "InputError": "errors",
    "KernelTICA": "tica.kernel",
    "MSM": "msm.estimator",
    "MSMModel": "msm.model",
    "SlowmodesWarning": "errors",
    "StateMap": "analysis.state_map",
    "TICA": "tica.linear",
    "Trajectories": "data.trajectories",
    "analyze": "analysis.pipeline",
    "bootstrap": "validation.bootstrap",
    "chapman_kolmogorov": "validation.chapman_kolmogorov",
    "frames_along": "kinetics.representatives",
    "implied_timescales": "validation.lag_scan",
    "load": "output.model_file",
    "options": "settings",
    "passages": "validation.events",
    "rank_features": "analysis.ranking",
    "read": "data.read",
    "round_trips": "validation.events",
    "save": "output.model_file",
    "state_frames": "kinetics.representatives",
    "to_plumed": "output.plumed",
    "write_results": "output.folder",
    "write_structures": "output.structures",
}
_MODULES = {"plots": "output.plots", "systems": "systems", "features": "data.features"}

__all__ = [*_HOMES, *_MODULES]


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    if name in _MODULES:
        return import_module(f"{__name__}.{_MODULES[name]}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
