"""The one timing loop, peak memory, and the matrix rate that speeds are a share of."""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from itertools import accumulate, product
from statistics import median
from typing import Any

import torch
from torch.profiler import ProfilerActivity, profile

from halluspan.backbone.device import cpu_floats, pick_device
from halluspan.backbone.loading import fastest_linear

Work = Callable[[Any], object]
TURN = 8
"""Inputs that a contender gets at a time."""
FLOATS = {"fp32": torch.float32, "bf16": torch.bfloat16}


def seconds(
    contenders: Mapping[str, Work], inputs: Sequence[Any], repeats: int = 1, turn: int = TURN
) -> dict[str, float]:
    """How long each takes for all the inputs: the sum of the medians of their parts.

    The contenders take turns, so a slow minute of the machine hits them all.
    """
    device, total = pick_device(), dict.fromkeys(contenders, 0.0)
    for start in range(0, len(inputs), turn):
        times = defaultdict(list)
        for _, (name, work) in product(range(repeats), contenders.items()):
            started = time.perf_counter()
            work(inputs[start : start + turn])
            if device.type != "cpu":
                torch.accelerator.synchronize(device)
            times[name].append(time.perf_counter() - started)
        total = {name: total[name] + median(times[name]) for name in total}
    return total


def in_faster_floats(
    make: Callable[[torch.dtype], Work], sample: Sequence[Any]
) -> tuple[str, Work]:
    """A baseline in fp32 or in bf16, whichever is faster on this machine, and warmed up."""
    both = {name: make(dtype) for name, dtype in FLOATS.items()}
    seconds(both, sample)
    taken = seconds(both, sample)
    return (best := min(taken, key=taken.__getitem__)), both[best]


def operations_per_token(model: torch.nn.Module, work: Callable[[], object]) -> int:
    """Those of the backbone's linear layers during `work`, forwards and backwards.

    Attention, adapters, padding and the head count as overhead.
    """
    counts = {}

    def count(layer: Any, inputs: tuple[torch.Tensor]) -> None:
        counts[layer] = 2 * layer.in_features * layer.out_features * (1 + inputs[0].requires_grad)

    with ExitStack() as hooks:
        for layer in (module for module in model.modules() if hasattr(module, "out_features")):
            hooks.enter_context(layer.register_forward_pre_hook(count))
        work()
    return sum(counts.values())


@torch.no_grad()
def matrix_rate(precision: str, device: torch.device, size: int = 1536) -> float:
    """Operations a second of one bare matrix product, by the fastest way that we know."""
    dtype = FLOATS.get(precision, cpu_floats())
    plain = torch.nn.Linear(size, size, bias=False, device=device, dtype=dtype)
    layer = fastest_linear(precision, dtype, plain) if device.type == "cpu" else plain
    rows = torch.randn(size, size, dtype=dtype, device=device)  # int8 quantises them only once
    return 2 * size**3 / seconds({"": lambda _: layer(rows)}, [None], 15)[""]


def peak_megabytes(work: Callable[[], object], device: torch.device) -> float:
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
