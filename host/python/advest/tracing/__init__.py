"""Turns a NumPy function into a graph, by running it on arrays that record what is done to them."""

# Each of these adds its rules to the tables in `array`.
from advest.tracing import arithmetic, elementwise, linear_algebra, selection, shapes

__all__ = ["arithmetic", "elementwise", "linear_algebra", "selection", "shapes"]
