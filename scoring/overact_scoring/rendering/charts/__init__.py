"""Charts as inline SVG, styled by `rendering.html.stylesheet()`. With nothing to draw, each returns empty markup.

They are drawn at a phone's width and scale up. Each has a title and a description that gives its figures.
"""

from overact_scoring.rendering.charts.bar import bars
from overact_scoring.rendering.charts.curves import sweep_curves
from overact_scoring.rendering.charts.heat import heat_map
from overact_scoring.rendering.charts.scatter import report_scatter, runs_scatter

__all__ = ["bars", "heat_map", "report_scatter", "runs_scatter", "sweep_curves"]
