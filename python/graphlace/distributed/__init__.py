"""HILL and filters on a Dask cluster, with the same native steps as on one machine."""

from .._runtime import needing_extra

with needing_extra("distributed", "graphlace.distributed"):
    import dask.dataframe  # noqa: F401
    import distributed  # noqa: F401

from ._apply import apply
from ._embed import embed

__all__ = ["apply", "embed"]
