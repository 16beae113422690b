"""The figures by their targets' names, in the report's order."""

from residue.study.report.figures import budgets, components, learning, reproduction, surface

FIGURES = {
    "figure_reproduction": reproduction.REPRODUCTION,
    "figure1": components.FIGURE1,
    "figure2": components.FIGURE2,
    "figureA1": budgets.FIGURE_A1,
    "figureA2": components.FIGURE_A2,
    "figure_strength": budgets.STRENGTH,
    "figure_learning": learning.LEARNING,
    "figure_surface": surface.SURFACE,
}
