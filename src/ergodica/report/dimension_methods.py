"""The sentences of a methods paragraph that say how the correlation dimension was estimated."""

from ergodica.dimension.result import DimensionEstimate


def dimension_sentences(estimate: DimensionEstimate, columns: int) -> list[str]:
    """Describe the default estimate of an analysis, whose series has this many columns."""
    if estimate.curve is None:
        cause = "unevenly sampled" if estimate.verdict == "uneven" else "too short"
        return [f"The series was {cause}, so no correlation dimension was estimated."]
    sentences = [_counting(estimate, columns), _slopes(estimate)]
    if estimate.value is None or estimate.interval is None or estimate.region is None:
        reason = estimate.reason.split(". ")[0].split("; ")[0].rstrip(".")
        return [*sentences, f"{reason}. No correlation dimension is therefore reported."]
    sentences.append(
        "The slopes' limit at small radii was fitted by generalised least squares under many "
        "models of the approach, which were averaged by marginal likelihood (Hoeting et al. 1999)."
    )
    outcome = "a correlation dimension of {:.2f} (95% interval {:.2f} to {:.2f}).".format(
        estimate.value, *estimate.interval
    )
    outcome += " The interval covers sampling error and the choice of model and radii."
    if estimate.entropy is not None:
        outcome += (
            " The correlation entropy K2 is the rate at which the logarithm of the correlation sum "
            "falls with the length of the delay vectors, on the plateau."
        )
    if estimate.saturation_dim is None:
        return [*sentences, f"This gave {outcome}"]
    return [
        *sentences,
        f"The limits were level from embedding dimension {estimate.saturation_dim} on, with a "
        "common plateau over radii {:.3g} to {:.3g}".format(*estimate.plateau or estimate.region)
        + f", and their weighted mean gave {outcome}",
    ]


def _counting(estimate: DimensionEstimate, columns: int) -> str:
    first, last = estimate.dims[0], estimate.dims[-1]
    dims = f"dimension {first}" if first == last else f"dimensions {first} to {last}"
    subject = (
        f"embedding {dims} at an embedding delay of {estimate.delay}" if last > 1 else "the points"
    )
    if "first minimum" in str(estimate.settings.get("delay_rule")):
        subject += ", the first minimum of the mutual information (Fraser and Swinney 1986)"
    if columns > 1 and estimate.slopes is not None:
        subject += ", with the columns scaled to equal spread"
    if estimate.settings.get("angle"):
        subject += ", from the sine of the recorded angle"
    if estimate.theiler:
        subject += f", leaving out pairs up to {estimate.theiler} samples apart (Theiler 1986)"
    return (
        "Correlation sums (Grassberger and Procaccia 1983) were estimated in the Euclidean norm "
        f"for {subject}."
    )


def _slopes(estimate: DimensionEstimate) -> str:
    correction = ""
    if estimate.noise is not None:
        correction = (
            f", corrected for measurement noise of standard deviation {estimate.noise:.2g}, "
            "which was found from the rounding step and the rise of the slopes at small radii"
        )
    return f"Local slopes were taken with a Gaussian kernel (Diks 1996){correction}."
