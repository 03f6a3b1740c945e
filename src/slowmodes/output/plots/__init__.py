"""Each plot draws on the Matplotlib axis `ax`, or on a new one, and returns it."""

from slowmodes.output.plots.checks import chapman_kolmogorov, implied_timescales, methods
from slowmodes.output.plots.maps import free_energy, slow_coordinate, state_map, trace
from slowmodes.output.plots.states import features, network, residues
from slowmodes.output.plots.style import state_color

__all__ = [
    "chapman_kolmogorov",
    "features",
    "free_energy",
    "implied_timescales",
    "methods",
    "network",
    "residues",
    "slow_coordinate",
    "state_color",
    "state_map",
    "trace",
]
