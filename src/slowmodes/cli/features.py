"""`slowmodes features`: which features hold the slowest processes."""

from typing import Annotated

from slowmodes.cli import inputs, running
from slowmodes.cli.inputs import option


def features(
    files: inputs.Files,
    top: inputs.Top = None,
    sets: Annotated[
        list[str] | None,
        option(
            "--features",
            "KINDS",
            "A set to rank, as in backbone+contacts; repeat it. Default: the usual sets.",
        ),
    ] = None,
    dt: inputs.Dt = None,
    stride: inputs.Stride = 1,
    discard: inputs.Discard = None,
    join: inputs.Join = False,
    lag: running.Lag = None,
    components: Annotated[int, option("--components", "N", "Slow processes to score. Default: 4.")] = 4,
    scheduler: running.Scheduler = None,
) -> None:
    """Rank sets of features by held-out score, best first."""
    import slowmodes as sm

    running.check_times(lag)
    with running.on(scheduler):
        reading = {"top": top, "dt": dt, "stride": stride, "discard": discard or 0, "join": join}
        print(sm.rank_features(list(files), features=sets, lag=lag, n_components=components, **reading))
