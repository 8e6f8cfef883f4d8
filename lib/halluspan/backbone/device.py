"""Choose the device and the fastest precision that it has."""

import os
import platform
import timeit
from functools import cache
from pathlib import Path

import torch

from halluspan.backbone.int8 import Int8Linear
from halluspan.errors import InputError
from halluspan.features.config import Precision
from halluspan.files import cache_dir, digest, write_text


def pick_device(name: str | None = None) -> torch.device:
    """`name`, else HALLUSPAN_DEVICE, else CUDA, MPS or the CPU as available."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.mps.is_available(), "cpu": True}
    chosen = name or os.environ.get("HALLUSPAN_DEVICE") or next(d for d in present if present[d])
    if not present.get(chosen.partition(":")[0]):
        raise InputError(f"This machine has no device {chosen!r}.")
    return torch.device(chosen)


def pick_precision(wanted: Precision, device: torch.device) -> Precision:
    if wanted == "int8" and device.type != "cpu":
        raise InputError("int8 runs on the CPU only. Set HALLUSPAN_DEVICE=cpu, or use bf16.")
    if wanted != "auto":
        return wanted
    if device.type == "cuda":
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp32"
    if device.type != "cpu":
        return "fp32"
    if torch.cpu._is_avx512_bf16_supported():
        return "bf16"
    return "int8" if _int8_is_faster() else "fp32"


@cache
def _int8_is_faster() -> bool:
    """Measured once per processor and remembered, because the answer is part of cache keys."""
    note = cache_dir() / "precision" / digest(processor(), torch.__version__)[:16]
    if note.is_file() and (known := note.read_bytes()) in (b"int8", b"fp32"):
        return known == b"int8"
    with torch.no_grad(), torch.random.fork_rng(devices=[]):
        plain, x = torch.nn.Linear(768, 3072), torch.randn(256, 768)
        try:
            fast = Int8Linear(plain)
            error = (fast(x) - plain(x)).std() / plain(x).std()
        except RuntimeError:  # a build without oneDNN
            return False
        seconds = [[timeit.timeit(lambda f=f: f(x + 0), number=1) for f in (plain, fast)]  # type: ignore[misc]
                   for _ in range(9)]  # fmt: skip
    fp32, int8 = map(min, zip(*seconds, strict=True))
    faster = bool(error < 0.05) and 1.15 * int8 < fp32
    write_text(note, "int8" if faster else "fp32")
    return faster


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
