"""The stated limits on size. Each is checked before the memory is asked for."""

from dataclasses import dataclass

from slowmodes.errors import InputError


@dataclass(frozen=True)
class Limit:
    """A cap on a size n whose cost is a number of n × n float64 matrices."""

    what: str
    most: int
    matrices: int
    remedy: str

    def check(self, n: int) -> None:
        if n > self.most:
            gigabytes = 8 * self.matrices * float(n) ** 2 / 1e9
            raise InputError(
                f"{n:,} {self.what} would need about {gigabytes:,.1f} GB of memory; "
                f"the limit is {self.most:,}. {self.remedy}"
            )


FEATURES = Limit(
    "features", 10_000, 12, "Use fewer: backbone torsions, Cα distances, or a narrower selection of atoms."
)
RANK = Limit("landmarks", 5_000, 24, "Lower max_rank; a few hundred well-placed landmarks are enough.")
DENSE_KERNEL = Limit("rows of the dense kernel matrix", 12_000, 7, "Use solver='pivoted', the default.")
# The overlap of every two Gaussians has a d × d precision, here for d = 30.
GAUSSIANS = Limit("Gaussians", 500, 1_000, "Use fewer, or an MSM where many small states are needed.")
GMTM_COLUMNS = Limit("columns in a GMTM", 100, 12_000, "Reduce the data with TICA first.")
MICROSTATES = Limit("microstates", 100_000, 1, "Use fewer, and number labels from 0 without large gaps.")
DENSE_STATES = Limit("states in a dense matrix", 10_000, 6, "Use fewer microstates, or the sparse `flux`.")
