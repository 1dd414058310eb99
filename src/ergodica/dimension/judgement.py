"""A verdict before it is put into the data's units, and the reasons for giving no number."""

from dataclasses import dataclass

from ergodica.dimension.method import Fit
from ergodica.dimension.result import Verdict

AS_POINTS = "; if the values are a set of points and not a series, pass dim=1 (--dim 1)"

REFUSALS: dict[str, tuple[Verdict, str]] = {
    "few-points": (
        "too-short",
        "The slopes reach {slope:.1f} where the pairs run out; such a dimension needs at least "
        "{needed:,.0f} points",
    ),
    "few-cycles": (
        "too-short",
        "The series decorrelates over about {delay:,} samples, so its {count:,} values hold too "
        "few independent points; a dimension needs at least {needed:,}",
    ),
    "fixed-point": ("periodic", "The series settles on one value, a point of dimension 0"),
    "exact-period": (
        "periodic",
        "The series repeats exactly every {period:,} samples, so it visits only that many points "
        "and has no dimension to estimate",
    ),
    "noisy-period": (
        "periodic",
        "The slopes are near 0, so the values fall into a few tight clusters, visited in a fixed "
        "order",
    ),
    "rising-slopes": (
        "no-saturation",
        "The slopes show no saturation up to embedding dimension {dim}, as with noise, or dynamics "
        "of a higher dimension than this record can resolve",
    ),
    "drift": (
        "no-saturation",
        "The series drifts, so the correlation sum measures the drift and not an attractor. Remove "
        "the trend, take differences or use a stationary stretch",
    ),
    "clusters": (
        "no-scaling",
        "The slopes are near 0, so the values fall into a few tight clusters, which have no "
        "dimension to estimate",
    ),
    "no-plateau": (
        "no-scaling",
        "The local slopes have no plateau between the smallest radii that hold pairs and the size "
        "of the set; a longer or less noisy record may show one",
    ),
    "coarse-rounding": (
        "no-scaling",
        "The values are rounded to {step:.2g} standard deviations, which leaves no range of radii "
        "to fit; a finer resolution is needed",
    ),
    "stated-region": (
        "no-scaling",
        "The stated region holds too few pairs above the rounding step, or no common slope; choose "
        "radii from the figure",
    ),
    "no-region": ("no-scaling", "This method found no region to fit; try method auto"),
    "linear-noise": (
        "no-scaling",
        "The slopes have a plateau near {slope:.1f}, but so would those of linear noise with the "
        "same autocorrelation. It shows a narrow spectrum, not an attractor",
    ),
    "resonant-sampling": (
        "no-scaling",
        "The series is periodic or quasiperiodic, but its samples do not fill the attractor: they "
        "are too few, or lie on a few curves because the sampling rate is nearly commensurate with "
        "its frequencies. Use a longer record, or another sampling interval or embedding delay",
    ),
    "shadowing": (
        "no-scaling",
        "The records start in nearly the same state and stay together, which inflates the number "
        "of close pairs. Drop the start of each record, up to where they have diverged",
    ),
    "random-events": (
        "no-scaling",
        "The slopes level off, but neighbours do not predict what follows, as with events at "
        "random times on a flat baseline. Analyse the intervals between them, or their heights",
    ),
    "bursts": (
        "no-scaling",
        "The series rests between bursts, so its close pairs are mostly at rest and their slopes "
        "are too low for the dynamics. Analyse its peaks, its logarithm or another variable",
    ),
}


@dataclass(frozen=True)
class Judgement:
    """A verdict, and when it is ok the fit that it stands for, in standard units."""

    verdict: Verdict
    code: str
    reason: str
    fit: Fit | None = None
    saturation_dim: int | None = None
    entropy: float | None = None
    plateau: tuple[float, float] | None = None


def refusal(code: str, advice: str = "", **facts: float) -> Judgement:
    """Return the judgement with this code, with the facts put into its reason."""
    verdict, reason = REFUSALS[code]
    return Judgement(verdict, code, f"{reason.format(**facts)}{advice}.")
