"""Choose the device and the fastest precision that it has."""

import ctypes
import logging
import math
import os
import platform
import shutil
import time
import timeit
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import torch

from halluspan.backbone.int8 import Int8Linear
from halluspan.backbone.linear import FrozenLinear, PackedLinear
from halluspan.errors import InputError
from halluspan.files import cache_dir, digest, write_text
from halluspan.progress import warn_once
from halluspan.settings import Precision

_warn_once = warn_once(logging.getLogger(__name__))
_NAMES: dict[torch.dtype, Precision] = {torch.bfloat16: "bf16", torch.float32: "fp32"}


def pick_device(name: str | None = None) -> torch.device:
    """`name`, else HALLUSPAN_DEVICE, else CUDA, MPS or the CPU as available."""
    cuda = torch.cuda.is_available() or _has_nvidia_driver()
    present = {"cuda": cuda, "mps": torch.mps.is_available(), "cpu": True}
    asked = name or os.environ.get("HALLUSPAN_DEVICE")
    chosen = asked or next(kind for kind in present if present[kind])
    if not present.get(chosen.partition(":")[0]):
        raise InputError(f"This machine has no device {chosen!r}.")
    if chosen.startswith("cuda") and (fault := _cuda_fault(chosen)):
        if asked:
            raise InputError(fault)
        _warn_once(f"{fault} Running on the CPU.")
        return torch.device("cpu")
    return torch.device(chosen)


def _has_nvidia_driver() -> bool:
    """Under a driver that is too old for its build, torch says only that there is no card."""
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    return not hidden and shutil.which("nvidia-smi") is not None


@cache
def _cuda_fault(name: str) -> str | None:
    """A card that is too old for the build counts as available, and fails at its first kernel."""
    try:
        (torch.ones(1, device=name) + 1).item()
    except (RuntimeError, AssertionError) as error:
        return f"This build of torch cannot use {name}: {str(error).splitlines()[0].rstrip('.')}."
    return None


def is_out_of_memory(error: RuntimeError) -> bool:
    """MPS has no exception class for it."""
    return isinstance(error, torch.OutOfMemoryError) or "out of memory" in str(error)


def free_memory(device: torch.device) -> float:
    """Bytes that a card has left, with what torch holds but does not use. Only CUDA tells."""
    if device.type != "cuda":
        return math.inf
    unused = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return torch.cuda.mem_get_info(device)[0] + unused


def pick_precision(wanted: Precision, device: torch.device) -> Precision:
    if wanted == "int8" and device.type != "cpu":
        raise InputError("int8 runs on the CPU only. Set HALLUSPAN_DEVICE=cpu, or use bf16.")
    if wanted == "int8" and not works(Int8Linear):
        raise InputError(
            f"This build of torch ({torch.__version__}) has no working int8 operators, as on "
            "macOS. Use the precision auto or fp32."
        )
    if wanted != "auto":
        return wanted
    if device.type == "cuda":
        return "bf16" if torch.cuda.get_device_capability(device)[0] >= 8 else "fp32"
    if device.type != "cpu":
        return "fp32"
    return "int8" if works(Int8Linear) and _int8_is_faster() else _NAMES[cpu_floats()]


def cpu_floats() -> torch.dtype:
    """The fastest floats of this processor, which also carry the values between int8 layers."""
    has_bf16 = getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
    return torch.bfloat16 if has_bf16 else torch.float32


@cache
@torch.no_grad()
def works(layer: type[FrozenLinear], dtype: torch.dtype | None = None) -> bool:
    """oneDNN's operators are missing from some builds, and their signatures may change."""
    dtype = dtype or cpu_floats()
    with torch.random.fork_rng(devices=[]):
        plain, x = torch.nn.Linear(64, 64), torch.randn(8, 64)
    try:
        return bool((layer(plain, dtype)(x.to(dtype)) - plain(x)).std() < 0.05 * plain(x).std())
    except (RuntimeError, AttributeError, TypeError):
        return False


@cache
@torch.no_grad()
def _int8_is_faster() -> bool:
    """Measured once per processor and remembered, because the answer is part of cache keys."""
    note = cache_dir() / "precision" / digest(processor(), torch.__version__, "floats")[:16]
    with suppress(OSError):
        if (known := note.read_bytes()) in (b"True", b"False"):
            return known == b"True"
    with torch.random.fork_rng(devices=[]):
        plain, x = torch.nn.Linear(768, 3072), torch.randn(256, 768, dtype=cpu_floats())
    layers = (PackedLinear(plain, x.dtype), Int8Linear(plain, x.dtype))
    clock = partial(timeit.timeit, number=1, timer=time.process_time)  # other programs may be busy
    turns = [[clock(partial(layer, x + 0)) for layer in layers] for _ in range(9)]
    floats, int8 = map(min, zip(*turns, strict=True))
    with suppress(OSError):  # a cache that cannot be written costs a second measurement, no more
        write_text(note, str(1.15 * int8 < floats))
    return 1.15 * int8 < floats


def keep_freed_memory() -> None:
    """glibc would give each freed activation back to the system, and fault the next one in."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold, mallopt = -1, -3, ctypes.CDLL(None).mallopt
        mallopt(mmap_threshold, 2**25)
        mallopt(trim_threshold, 2**30)


def processor() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    name = names[0] if names else platform.processor() or platform.machine()
    return f"{name} ({torch.backends.cpu.get_cpu_capability()})"


def describe(device: torch.device) -> dict[str, object]:
    """The hardware, for a manifest."""
    return {
        "processor": processor(),
        "threads": torch.get_num_threads(),
        "device": torch.cuda.get_device_name(device) if device.type == "cuda" else device.type,
    }
