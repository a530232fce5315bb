"""The native core: the fastest build that this processor runs, unless GRAPHLACE_SIMD names one."""

import os
from importlib import import_module
from types import ModuleType


def _load() -> ModuleType:
    baseline = import_module("graphlace._core_baseline")
    usable = ["baseline", "avx2"] if baseline.supports_avx2() else ["baseline"]
    build = os.environ.get("GRAPHLACE_SIMD") or usable[-1]
    if build not in usable:
        raise ImportError(
            f"GRAPHLACE_SIMD is {build!r}, but this processor runs only {' or '.join(usable)}. "
            "Set it to one of those, or unset it."
        )
    return import_module(f"graphlace._core_{build}")


globals().update({name: item for name, item in vars(_load()).items() if name[0] != "_"})
