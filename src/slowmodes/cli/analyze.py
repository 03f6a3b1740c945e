"""`slowmodes analyze`: the main job."""

import shlex
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from slowmodes.cli import inputs, running
from slowmodes.cli.inputs import option


class Model(StrEnum):
    auto = "auto"
    gmtm = "gmtm"
    msm = "msm"


def analyze(
    files: inputs.Files,
    out: running.Out,
    top: inputs.Top = None,
    features: inputs.Features = None,
    columns: inputs.Columns = None,
    dt: inputs.Dt = None,
    periodic: inputs.Periodic = None,
    stride: inputs.Stride = 1,
    discard: inputs.Discard = None,
    join: inputs.Join = False,
    lag: running.Lag = None,
    tica_lag: Annotated[str | None, option("--tica-lag", "TIME", "The lag of tICA alone.")] = None,
    components: Annotated[int | None, option("--components", "N", "tICA coordinates to keep.")] = None,
    states: Annotated[int | None, option("--states", "N", "Metastable states.")] = None,
    model: Annotated[
        Model,
        option("--model", None, "Which gives the answer. Default: the GMTM, if it agrees with the MSM."),
    ] = Model.auto,
    microstates: Annotated[int | None, option("--microstates", "N", "Bins of the MSM.")] = None,
    gaussians: Annotated[int | None, option("--gaussians", "N", "Gaussians of the GMTM.")] = None,
    replicates: Annotated[int, option("--replicates", "N", "Of the bootstrap. Default: 100.")] = 100,
    restarts: Annotated[int, option("--restarts", "N", "Pick N frames of the least-sampled states.")] = 0,
    seed: Annotated[int, option("--seed", "N", "Default: 0.")] = 0,
    scheduler: running.Scheduler = None,
) -> None:
    """Find the slow processes, states and rates, and write a report. What is not given is chosen."""
    import slowmodes as sm
    from slowmodes.errors import whole_number
    from slowmodes.output import destination, names

    running.check_times(lag, tica_lag)
    whole_number("--restarts", restarts, 0)
    destination.check(out, names.ANALYSIS)
    with running.on(scheduler):
        data = inputs.open_data(files, top, features, columns, dt, periodic, stride, discard, join)
        result = sm.analyze(
            data,
            lag,
            components=components,
            states=states,
            model=model.value,
            tica_lag=tica_lag,
            microstates=microstates,
            gaussians=gaussians,
            replicates=replicates,
            seed=seed,
        )
        print(result)
        sm.write_results(result, out, restarts=restarts, command=shlex.join(["slowmodes", *sys.argv[1:]]))
    print(f"\nReport: {Path(out, 'report.html')}")
