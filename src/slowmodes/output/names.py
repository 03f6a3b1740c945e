"""The files that the commands write, so that a clash can be found before any work is done."""

FIGURES = (
    "free_energy",
    "state_map",
    "network",
    "slow_coordinate1",
    "slow_coordinate2",
    "trace",
    "implied_timescales",
    "chapman_kolmogorov",
    "methods",
    "features",
    "residues",
)
_TABLES = ("timescales", "states", "passages", "implied_timescales", "features", "structures")
FRAMES = ("frames/states.npy", "frames/slow_coordinates.npy", "frames/runs.csv")
ANALYSIS = (
    "summary.json",
    "report.html",
    *FRAMES,
    *(f"figures/{name}.svg" for name in FIGURES),
    *(f"tables/{name}.csv" for name in _TABLES),
    *(f"models/{name}.npz" for name in ("tica", "kernel_tica", "gmtm", "msm", "state_map")),
    *(f"structures/{name}[0-9].pdb" for name in ("state", "process")),
    *(f"plumed/{name}.dat" for name in ("tica", "kernel_tica")),
)
