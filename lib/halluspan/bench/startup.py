"""One answer from the command line, start to finish: its time, and the memory of its process."""

import shlex
import subprocess
import sys
from functools import partial

from halluspan.bench import timing
from halluspan.errors import HalluspanError

ARGUMENTS = ["detect", "-q", "When did it open?", "-a", "In 1942.", "-c", "It opened in 1937."]
# A child's peak starts at its parent's size, so a small process stands between.
_PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def measure(repeats: int, baseline: str | None = None) -> dict[str, float]:
    """`baseline` is the command of another halluspan, such as an earlier release."""
    commands = {"ours": [sys.executable, "-m", "halluspan", *ARGUMENTS]}
    if baseline:
        commands["baseline"] = [*shlex.split(baseline), *ARGUMENTS]
    report = {}
    for name, command in commands.items():  # which also warms the disk's cache
        peak = int(_output([sys.executable, "-c", _PEAK, *command]).split()[-1])
        report[f"peak_mb_{name}"] = peak * (1 if sys.platform == "darwin" else 1024) / 1e6
    work = {name: partial(_output, command) for name, command in commands.items()}
    seconds = timing.seconds(work, [None], repeats)
    report |= {f"seconds_{name}": taken for name, taken in seconds.items()}
    return report | ({"time_ratio": seconds["ours"] / seconds["baseline"]} if baseline else {})


def _output(command: list[str], _: object = None) -> bytes:
    done = subprocess.run(command, capture_output=True)
    if done.returncode:
        raise HalluspanError(f"The command failed: {done.stderr.decode(errors='replace')[-500:]}")
    return done.stdout
