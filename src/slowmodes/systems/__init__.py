"""Diffusion in model potentials, with exact spectra to test estimators against."""

from slowmodes.systems.diffusion import Spectrum, System
from slowmodes.systems.potentials import ALL, double_well, four_wells, muller_brown, ornstein_uhlenbeck

__all__ = ["ALL", "Spectrum", "System", "double_well", "four_wells", "muller_brown", "ornstein_uhlenbeck"]
