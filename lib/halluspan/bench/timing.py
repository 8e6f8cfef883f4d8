"""Medians and peak memory."""

import time
from collections.abc import Callable, Mapping
from itertools import accumulate
from statistics import median

import torch
from torch.profiler import ProfilerActivity, profile

from halluspan.backbone.device import pick_device

Work = Callable[[], object]


def medians(contenders: Mapping[str, Work], repeats: int) -> dict[str, float]:
    """Median seconds. The contenders take turns, so a slow minute of the machine hits them all."""
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    device = pick_device()
    for _ in range(repeats):
        for name, work in contenders.items():
            started = time.perf_counter()
            work()
            if device.type != "cpu":
                torch.accelerator.synchronize(device)
            seconds[name].append(time.perf_counter() - started)
    return {name: median(times) for name, times in seconds.items()}


def peak_megabytes(work: Work, device: torch.device) -> float:
    """The most tensor memory that `work` holds at once, above what was held before it.

    Allocations are counted, not pages, so what an earlier contender freed makes no difference.
    """
    if device.type == "cuda":
        before = torch.cuda.memory_allocated(device)
        torch.cuda.reset_peak_memory_stats(device)
        work()
        return (torch.cuda.max_memory_allocated(device) - before) / 1e6
    with profile(activities=[ProfilerActivity.CPU], profile_memory=True) as profiler:
        work()
    events = [e for e in profiler.profiler.kineto_results.events() if e.name() == "[memory]"]
    changes = (event.nbytes() for event in sorted(events, key=lambda event: event.start_ns()))
    return max(accumulate(changes), default=0) / 1e6
