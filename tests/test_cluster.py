import ipaddress
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pandas as pd
import psutil
import pytest
import torch

from halluspan import Detector, HalluspanError, InputError, Record
from halluspan.backbone.checkpoint import locate
from halluspan.batch import cluster
from halluspan.datasets.sample import load_sample
from halluspan.features.config import FeatureConfig
from halluspan.features.extractor import Extractor
from halluspan.features.store import FeatureStore

ray = pytest.importorskip("ray")

WORKER = "Map(_Worker)"
"""In the title that Ray gives a worker's process."""


def processes(named=""):
    found = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if named in " ".join(process.cmdline()):
                found.append(process)
    return found


def running(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def has_torch(process):
    with suppress(psutil.NoSuchProcess):
        return any("libtorch" in part.path for part in process.memory_maps())
    return False


@pytest.fixture(scope="module")
def address():
    """A real Ray on loopback, started the way `--ray` starts it."""
    before = processes()
    # Not pytest's folder: a socket's path must be short.
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_TMPDIR", folder)
        patch.setenv("HOME", folder)
        patch.setenv("RAY_OVERRIDE_RESOURCES", '{"CPU": 2}')
        patch.setenv("RAY_worker_niceness", "0")  # or any other job on the machine starves them
        with cluster.connected():
            yield ray.get_runtime_context().gcs_address
            started = [process for process in processes() if process not in before]
        deadline = time.monotonic() + 30
        while (left := list(filter(running, started))) and time.monotonic() < deadline:
            time.sleep(0.2)
        for process in left:
            process.kill()
        assert not left


@pytest.mark.skipif(not psutil.LINUX, reason="reads the memory maps of processes")
def test_a_killed_worker_loses_and_doubles_nothing(address, tiny_detector, tmp_path):
    rows = [
        {"id": f"{n}-{r.id}", "answer": r.answer[:30], "context": r.context[:60]}
        for n in range(4)
        for r in load_sample()
    ]
    pd.DataFrame(rows[:150]).to_json(tmp_path / "0.jsonl", orient="records", lines=True)
    pd.DataFrame(rows[150:]).to_parquet(tmp_path / "1.parquet")
    command = [sys.executable, "-m", "halluspan", "detect", tmp_path, "--detector", tiny_detector]
    command += ["--threshold", "0.2", "--ray", "--ray-address", address, "--workers", "2"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as job:
        try:
            # One dies while it starts.
            while not (loading := list(filter(has_torch, processes(WORKER)))):
                assert job.poll() is None
                time.sleep(0.5)
            loading[0].kill()
            lines = [job.stdout.readline()]
            # And one that has already delivered results.
            for worker in list(filter(has_torch, processes(WORKER)))[:1]:
                worker.kill()
            lines += job.stdout.readlines()
            job.wait()
        finally:
            job.kill()
    assert job.returncode == 0
    expected = Detector.load(tiny_detector).detect_batch(rows, threshold=0.2)
    assert [json.loads(line) for line in lines] == [result.as_json() for result in expected]


def test_workers_fill_the_store_that_this_process_reads(address, encoder, tmp_path, monkeypatch):
    monkeypatch.setenv("HALLUSPAN_CACHE", str(tmp_path))
    config = FeatureConfig(backbone=encoder, layers=(1,), precision="fp32")
    records = load_sample()[::8]
    cluster.fill_store(config, records)
    store = FeatureStore(Extractor(config))
    examples = [store.extractor.prepare(record) for record in records]
    assert store.missing(examples) == []
    for example, matrix, _ in store.stream(examples):
        torch.testing.assert_close(store.read(example), matrix)
    monkeypatch.delattr(cluster, "_Worker")
    cluster.fill_store(config, records)


def test_local_ray_uses_loopback_alone(address):
    ends = []
    for process in processes():
        with suppress(psutil.NoSuchProcess):
            ends += [end for c in process.net_connections() for end in (c.laddr, c.raddr) if end]
    hosts = {ipaddress.ip_address(end.ip.removeprefix("::ffff:")) for end in ends}
    assert hosts and all(host.is_loopback for host in hosts)
    assert not processes(f"dashboard{os.sep}dashboard.py")


def test_a_backbone_in_a_folder_is_copied_to_a_machine_without_it(encoder, tmp_path):
    folder = shutil.copytree(encoder, tmp_path / "only-on-the-driver")
    here = cluster._portable(FeatureConfig(backbone=str(folder)))
    shutil.rmtree(folder)
    config = here(lambda path: Path(encoder, path.name).read_bytes())
    assert locate(config.backbone, config.revision).revision == locate(encoder).revision


@pytest.fixture
def starts(monkeypatch):
    """What the driver would send to its workers."""
    sent = []
    monkeypatch.setattr(cluster, "_map", lambda start, *_: sent.append(start) or ())
    return sent


def test_a_worker_outside_the_shared_cache_says_so(encoder, starts):
    cluster.fill_store(FeatureConfig(backbone=encoder, precision="fp32"), [])
    with pytest.raises(HalluspanError, match=r"cannot see .* HALLUSPAN_CACHE"):
        starts[0](Path.read_bytes, "cpu")


def test_a_worker_guesses_only_if_asked(tiny_grounded, starts):
    for guess in (True, False):
        cluster.detect(tiny_grounded, [], None, None, None, guess=guess)
    guessing, refusing = (start(Path.read_bytes, "cpu") for start in starts)
    assert next(guessing([Record("Yes.")])).guessing
    with pytest.raises(InputError, match="no context"):
        refusing([Record("Yes.")])


def test_long_records_make_short_shards(tmp_path):
    long = Record("a", context="b" * cluster.SHARD_CHARACTERS)
    assert cluster._write_shards([long, long, *[replace(long, context="")] * 65], tmp_path) == 4


MIXED = [{"CPU": 16, "GPU": 2}, {"CPU": 6}, {}]


@pytest.mark.parametrize(
    ("nodes", "workers", "device", "expected"),
    [
        ([{"CPU": 2}], None, None, (1, "cpu", {"num_cpus": 2})),
        (MIXED, None, None, (2, "cuda", {"num_cpus": 0, "num_gpus": 1})),
        (MIXED, 3, None, (3, "cuda", {"num_cpus": 0, "num_gpus": 0.5})),
        (MIXED, None, "cpu", (5, "cpu", {"num_cpus": 4})),
        (MIXED, 99, "cpu", (10, "cpu", {"num_cpus": 2})),
    ],
)
def test_workers_fit_the_machines(nodes, workers, device, expected):
    assert cluster._placement(nodes, workers, device, shards=10) == expected


@pytest.mark.parametrize(("device", "cause"), [("cpu", "Ray has 2"), ("cuda", "no GPU")])
def test_workers_that_cannot_fit_are_refused(device, cause):
    with pytest.raises(HalluspanError, match=cause):
        cluster._placement([{"CPU": 2}], 3, device, shards=10)


@pytest.mark.parametrize("given", ["", "localhost", "ray://127.0.0.1:10001", ":6379"])
def test_a_malformed_address_is_refused(given):
    with pytest.raises(InputError, match="not a Ray address"):
        cluster.check_address(given)


def test_apples_gpu_is_not_taken_for_cuda(monkeypatch):
    monkeypatch.setattr(cluster.sys, "platform", "darwin")
    assert cluster._placement([{"CPU": 8, "GPU": 1}], None, None, 9) == (2, "cpu", {"num_cpus": 4})
