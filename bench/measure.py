"""Timing, memory and tables."""

import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

_SETTLE_SECONDS = 0.15  # for the last contender's idle threads to stop spinning


def timed(call: Callable[[], Any]) -> tuple[float, Any]:
    began = time.perf_counter()
    result = call()
    return time.perf_counter() - began, result


def race(contenders: dict[str, Callable[[], Any]], rounds: int) -> dict[str, float]:
    """Each call's best time. They take turns, so that a slow spell of the machine hits all."""
    best = dict.fromkeys(contenders, float("inf"))
    for _ in range(rounds):
        for name, call in contenders.items():
            time.sleep(_SETTLE_SECONDS)
            best[name] = min(best[name], timed(call)[0])
    return best


def resident_gigabytes(field: str = "VmRSS") -> float:
    """This process's memory now, or with "VmHWM" at its peak. Linux only."""
    text = Path("/proc/self/status").read_text()
    return int(re.findall(rf"{field}:\s+(\d+)", text)[0]) * 1024 / 1e9


def peak_gigabytes(call: Callable[[], Any]) -> float:
    """How far resident memory rises during a call."""
    Path("/proc/self/clear_refs").write_text("5")  # resets the high-water mark
    before = resident_gigabytes()
    call()
    return resident_gigabytes("VmHWM") - before


def header(*names: object) -> None:
    row(*names)
    print("|" + "---|" * len(names))


def row(*cells: object) -> None:
    text = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("| " + " | ".join(text) + " |", flush=True)
