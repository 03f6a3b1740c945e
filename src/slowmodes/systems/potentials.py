"""The model systems. Energies are in kT, and the diffusion constant is 1."""

from slowmodes.systems.diffusion import System

# x² / 2. The timescales are 1, 1/2, 1/3, ..., and the eigenfunctions are the Hermite polynomials.
ornstein_uhlenbeck = System(
    "ornstein-uhlenbeck", (0, 0, 0.5), (), bounds=((-9, 9),), step=0.002, interval=0.1
)

# 4 (x² − 1)²: two equal wells and a barrier of 4 kT.
double_well = System("double-well", (4, 0, -8, 0, 4), (), bounds=((-2.2, 2.2),), step=0.001, interval=0.05)

# 4 (x⁸ + 0.8 e^(−80x²) + 0.2 e^(−80(x−0.5)²) + 0.5 e^(−40(x+0.5)²)),
# of Prinz et al., J. Chem. Phys. 134, 174105.
four_wells = System(
    "four-wells",
    (0, 0, 0, 0, 0, 0, 0, 0, 4),
    ((3.2, 0, 0, -80, 0, 0), (0.8, 0.5, 0, -80, 0, 0), (2.0, -0.5, 0, -40, 0, 0)),
    bounds=((-1.3, 1.3),),
    step=0.0001,
    interval=0.01,
)

# The surface of Müller & Brown, divided by 20. Its second process lives on a plateau near (−1.9, 1.9).
muller_brown = System(
    "muller-brown",
    (0,),
    (
        (-10.0, 1, 0, -1, 0, -10),
        (-5.0, 0, 0.5, -1, 0, -10),
        (-8.5, -0.5, 1.5, -6.5, 11, -6.5),
        (0.75, -1, 1, 0.7, 0.6, 0.7),
    ),
    bounds=((-3.5, 2), (-1.5, 3.5)),
    step=0.0002,
    interval=0.02,
)

ALL = {system.name: system for system in (ornstein_uhlenbeck, double_well, four_wells, muller_brown)}
