"""Cell outlines, tracks and lineage trees from time-lapse microscopy."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from celltrail.api import Result, load, track
    from celltrail.core.errors import InputError

__all__ = ["InputError", "Result", "load", "track"]
__version__ = "0.2.0"


def __getattr__(name: str) -> Any:
    """Every job imports this package, and most need no pandas."""
    if name not in __all__:
        raise AttributeError(name)
    from celltrail import api

    return getattr(api, name)
