"""The report: one HTML file that needs nothing else."""

import base64
import html
import io
import platform
from importlib.metadata import version

import jinja2

from ergodica.analysis import Analysis
from ergodica.errors import InputError
from ergodica.plots.chart import Chart
from ergodica.plots.dispatch import analysis_charts, render
from ergodica.report import details
from ergodica.report.chaos import chaos_rows
from ergodica.report.conclusions import describe_series, findings
from ergodica.report.forecasts import model_rows
from ergodica.report.measures import measure_rows
from ergodica.report.methods import methods_paragraphs

_LIBRARIES = ("ergodica", "numpy", "scipy", "numba", "matplotlib")


def html_report(analysis: Analysis, *, title: str = "", embedded: bool = False) -> str:
    """Return an analysis as an HTML page that works offline and holds no script.

    Args:
        analysis: What `analyze` returned.
        title: The heading; by default the names of the columns.
        embedded: Wrap the page in a frame, so that its styles stay out of a notebook's.

    Returns:
        The page, with its conclusions, figures, settings, methods and references.

    Raises:
        InputError: If `analysis` is not the result of `analyze`.

    Example:
        >>> from pathlib import Path
        >>> import ergodica as eg
        >>> page = eg.html_report(eg.analyze([3.1, 1.4, 4.2, 1.5, 5.9]), title="Five values")
        >>> _ = Path("report.html").write_text(page, encoding="utf-8")
        >>> "<h1>Five values</h1>" in page
        True
    """
    if not isinstance(analysis, Analysis):
        raise InputError(f"a report needs the result of analyze, not {type(analysis).__name__}")
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    parts = {
        "Reading": analysis,
        "Dimension": analysis.dimension,
        "Chaos": analysis.exponent,
        "Surrogates": analysis.surrogates,
        "Measures": analysis.measures,
        "Density": analysis.density,
        "Dynamics": analysis.dynamics,
        "Model": analysis.model,
        "Back-test": analysis.backtest,
        "Check": analysis.check,
        "Forecast": analysis.forecast,
    }
    settings = {
        name: details.setting_rows(part.settings, name)
        for name, part in parts.items()
        if part is not None and part.settings
    }
    settings["Versions"] = [(name, version(name)) for name in _LIBRARIES]
    settings["Versions"].append(("Python", platform.python_version()))
    paragraphs, references = methods_paragraphs(analysis)
    charts = analysis_charts(analysis)
    names = ", ".join(analysis.labels)
    page = templates.get_template("page.html").render(
        title=title or ("Time series" if names == "value" else names),
        subject=describe_series(analysis),
        analysis=analysis,
        findings=findings(analysis),
        images={name: _image(chart) for name, chart in charts.items()},
        panels={name: chart.shown for name, chart in charts.items()},
        details=details,
        chaos_rows=chaos_rows,
        model_rows=model_rows,
        measure_rows=measure_rows,
        settings=settings,
        paragraphs=paragraphs,
        references=references,
    )
    if not embedded:
        return page
    style = "width:100%;height:700px;border:0"
    return f'<iframe title="ergodica report" style="{style}" srcdoc="{html.escape(page)}"></iframe>'


def _image(chart: Chart) -> str:
    image = io.BytesIO()
    render(chart, image, "svg")
    return f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"
