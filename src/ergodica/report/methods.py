"""The methods section for one analysis, with the sources that it cites."""

import ergodica
from ergodica.analysis import Analysis
from ergodica.density.result import Density
from ergodica.report.chaos import chaos_sentences, shows_fitted_map
from ergodica.report.conclusions import describe_series
from ergodica.report.dimension_methods import dimension_sentences
from ergodica.report.forecasts import model_sentences
from ergodica.report.measures import measures_sentences

# Keyed by the citation as it stands in the text.
REFERENCES = {
    "Bandt and Pompe 2002": "Bandt, C. and Pompe, B. (2002). Permutation entropy: a natural "
    "complexity measure for time series. Physical Review Letters 88, 174102.",
    "Diks 1996": "Diks, C. (1996). Estimating invariants of noisy attractors. Physical Review E "
    "53, R4263–R4266.",
    "Eckmann et al. 1986": "Eckmann, J.-P., Oliffson Kamphorst, S., Ruelle, D. and Ciliberto, S. "
    "(1986). Liapunov exponents from time series. Physical Review A 34, 4971–4979.",
    "Farmer and Sidorowich 1987": "Farmer, J. D. and Sidorowich, J. J. (1987). Predicting chaotic "
    "time series. Physical Review Letters 59, 845–848.",
    "Fraser and Swinney 1986": "Fraser, A. M. and Swinney, H. L. (1986). Independent coordinates "
    "for strange attractors from mutual information. Physical Review A 33, 1134–1140.",
    "Gneiting and Raftery 2007": "Gneiting, T. and Raftery, A. E. (2007). Strictly proper scoring "
    "rules, prediction, and estimation. Journal of the American Statistical Association 102, "
    "359–378.",
    "Grassberger and Procaccia 1983": "Grassberger, P. and Procaccia, I. (1983). Measuring the "
    "strangeness of strange attractors. Physica D 9, 189–208.",
    "Hoeting et al. 1999": "Hoeting, J. A., Madigan, D., Raftery, A. E. and Volinsky, C. T. "
    "(1999). Bayesian model averaging: a tutorial. Statistical Science 14, 382–417.",
    "Jaeger 2001": "Jaeger, H. (2001). The “echo state” approach to analysing and training "
    "recurrent neural networks. GMD Report 148.",
    "Kilminster, Allingham and Mees 2002": "Kilminster, D., Allingham, D. and Mees, A. I. (2002). "
    "Estimating invariant probability densities for dynamical systems. Annals of the Institute of "
    "Statistical Mathematics 54, 224–233.",
    "Marwan et al. 2007": "Marwan, N., Romano, M. C., Thiel, M. and Kurths, J. (2007). Recurrence "
    "plots for the analysis of complex systems. Physics Reports 438, 237–329.",
    "Peng et al. 1994": "Peng, C.-K., Buldyrev, S. V., Havlin, S., Simons, M., Stanley, H. E. and "
    "Goldberger, A. L. (1994). Mosaic organization of DNA nucleotides. Physical Review E 49, "
    "1685–1689.",
    "Richman and Moorman 2000": "Richman, J. S. and Moorman, J. R. (2000). Physiological "
    "time-series analysis using approximate entropy and sample entropy. American Journal of "
    "Physiology: Heart and Circulatory Physiology 278, H2039–H2049.",
    "Rosenstein, Collins and De Luca 1993": "Rosenstein, M. T., Collins, J. J. and De Luca, C. J. "
    "(1993). A practical method for calculating largest Lyapunov exponents from small data sets. "
    "Physica D 65, 117–134.",
    "Schreiber and Schmitz 1996": "Schreiber, T. and Schmitz, A. (1996). Improved surrogate data "
    "for nonlinearity tests. Physical Review Letters 77, 635–638.",
    "Theiler 1986": "Theiler, J. (1986). Spurious dimension from correlation algorithms applied to "
    "limited time-series data. Physical Review A 34, 2427–2432.",
    "Theiler et al. 1992": "Theiler, J., Eubank, S., Longtin, A., Galdrikian, B. and Farmer, J. D. "
    "(1992). Testing for nonlinearity in time series: the method of surrogate data. Physica D 58, "
    "77–94.",
}


def methods_paragraphs(analysis: Analysis) -> tuple[list[str], list[str]]:
    """Return paragraphs on what was done to this series, and their references."""
    dimension = [
        f"We analysed {describe_series(analysis)}, with ergodica {ergodica.__version__}.",
        *dimension_sentences(analysis.dimension, len(analysis.labels)),
    ]
    tests = [] if analysis.exponent is None else chaos_sentences(analysis.exponent)
    if (test := analysis.surrogates) is not None:
        tests.append(
            f"The series was ranked among {len(test.surrogate_statistics):,} iterated "
            f"amplitude-adjusted Fourier surrogates (Schreiber and Schmitz 1996), giving "
            f"p = {test.p_value:.3g}."
        )
    if analysis.measures is not None:
        tests += measures_sentences(analysis.measures)
    density = [] if analysis.density is None else _density_sentences(analysis.density)
    if analysis.dynamics is not None:
        density += _dynamics_sentences(analysis)
    parts = (dimension, tests, density, model_sentences(analysis))
    paragraphs = [" ".join(sentences) for sentences in parts if sentences]
    text = " ".join(paragraphs)
    return paragraphs, sorted(source for key, source in REFERENCES.items() if key in text)


def _dynamics_sentences(analysis: Analysis) -> list[str]:
    sentences = [
        "The mutual information of successive values and the entropy rate, −E ln p(next | past), "
        "were summed over its cells. The mixing time is −1 / ln|μ|, where μ is the second "
        "eigenvalue of the Markov chain that it defines."
    ]
    chaotic = analysis.exponent is not None and analysis.exponent.verdict == "chaotic"
    listed = analysis.dynamics and analysis.dynamics.exponents
    if listed and shows_fitted_map(analysis.exponent) and not chaotic:
        sentences.append(
            "The exponents listed with it come from the Jacobians of a map with additive noise, "
            "fitted to the series (after Eckmann et al. 1986). They describe that map, and are no "
            "evidence of chaos."
        )
    return sentences


def _density_sentences(density: Density) -> list[str]:
    axes = density.cells.shape[1]
    if density.order == 0:
        subject = "The density of the state vectors"
    else:
        apart = (
            f"values {density.delay} samples apart" if density.delay > 1 else "successive values"
        )
        subject = f"The joint density of {axes} {apart}"
    sentences = [
        f"{subject} was estimated with {density.bins} cells per axis, from candidate models "
        "weighted by their likelihood on held-out stretches of time."
    ]
    steps = []
    if density.settings.get("tomography_steps"):
        steps.append("refined by tomography from one-dimensional projections of the data")
    if density.invariant:
        steps.append("constrained to be invariant")
    if steps:
        sentences.append(f"It was {' and '.join(steps)} (Kilminster, Allingham and Mees 2002).")
    return sentences
