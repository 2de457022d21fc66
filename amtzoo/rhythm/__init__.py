"""Tempo, beats and bars, found from notes alone, and notes moved onto them."""

from amtzoo.rhythm.finding import find_grid
from amtzoo.rhythm.grid import Grid, Metre

__all__ = ["Grid", "Metre", "find_grid"]
