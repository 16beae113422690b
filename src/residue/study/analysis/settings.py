"""The keys of the window sweep."""

from pydantic import PositiveInt

from residue.core.settings import Settings


class WindowSettings(Settings):
    size: PositiveInt = 5
    step: PositiveInt = 5
