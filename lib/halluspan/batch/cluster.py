"""Detection and feature extraction on Ray Data, with one model per worker.

The driver reads the input with the one reader, so every format and check is the same as without
Ray, and cuts it into shards in a temporary folder. The dataset holds only the shards' numbers:
a worker fetches each shard, and the weights, through a task on the driver's machine. So no disk
is shared, the driver's memory is flat, and Ray can repeat any shard of a worker that died.
"""

import logging
import math
import os
import pickle
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from halluspan.backbone.checkpoint import locate
from halluspan.batch.ray_session import check_address, connected
from halluspan.data.records import Record
from halluspan.detector import Detector
from halluspan.errors import HalluspanError, InputError
from halluspan.features.config import FeatureConfig
from halluspan.features.extractor import Extractor
from halluspan.features.store import FeatureStore
from halluspan.files import atomic, cache_dir
from halluspan.probe.saved import Probe
from halluspan.result import Result
from halluspan.settings import Precision

log = logging.getLogger(__name__)

SHARD_RECORDS = 64
SHARD_CHARACTERS = 2**21
CPUS_PER_WORKER = 4
RETRIES = 5
"""Per shard. Ray's default is no limit, so a record that kills its worker would never end."""

Fetch = Callable[[Path], bytes]
"""Reads a file on the driver's machine."""
Work = Callable[[list[Record]], Iterable[Any] | None]


def detect(
    folder: Path,
    records: Iterable[Record],
    address: str | None,
    workers: int | None,
    precision: Precision | None,
    **options: Any,
) -> Iterator[Result]:
    """`Detector.stream` with these options, for the detector saved in `folder`."""
    probe = Probe.load(folder)
    features = _portable(probe.config.features)

    def start(fetch: Fetch, device: str) -> Work:
        config = probe.config.changed(features=features(fetch).model_dump())
        detector = Detector(replace(probe, config=config), device, precision)
        return lambda shard: detector.stream(shard, **options)

    is_int8 = (precision or probe.config.features.precision) == "int8"
    device = "cpu" if is_int8 or os.environ.get("HALLUSPAN_DEVICE") == "cpu" else None
    return _map(start, records, address, workers, device)


def fill_store(
    features_config: FeatureConfig,
    records: Iterable[Record],
    address: str | None = None,
    workers: int | None = None,
) -> None:
    """Extract what this machine's `FeatureStore` lacks. Workers must share its cache folder.

    A file's name holds the kind of device and the precision, so the workers use this machine's.
    """
    store = FeatureStore(extractor := Extractor(features_config))
    features, root = _portable(features_config.changed(precision=extractor.precision)), store.root

    def start(fetch: Fetch, device: str) -> Work:
        if not Path(witness).is_dir():
            raise HalluspanError(
                f"A Ray worker cannot see {root}. Point HALLUSPAN_CACHE at a folder that "
                "every machine has at the same path."
            )
        own = FeatureStore(Extractor(features(fetch), device), root)
        return lambda shard: own.fill(list(map(own.extractor.prepare, shard)))

    root.mkdir(0o700, parents=True, exist_ok=True)
    missing = (record for record in records if store.missing([extractor.prepare(record)]))
    with TemporaryDirectory(prefix=".shared-", dir=root) as witness:
        list(_map(start, missing, address, workers, extractor.device.type))


def _portable(config: FeatureConfig) -> Callable[[Fetch], FeatureConfig]:
    """Gives any machine a config for the same backbone: one commit, or a folder's files."""
    found = locate(config.backbone, config.revision)
    config, folder = config.changed(backbone=found.name, revision=found.revision), Path(found.name)
    files = [*folder.glob("*.json"), *folder.glob("model*.safetensors")]

    def here(fetch: Fetch) -> FeatureConfig:
        if all(file.exists() for file in files):
            return config
        copy = cache_dir() / "backbones" / str(config.revision)
        for file in files:
            if not (copy / file.name).exists():
                with atomic(copy / file.name) as scratch:
                    scratch.write_bytes(fetch(file))
        return config.changed(backbone=str(copy))

    return here


def _map(
    start: Callable[[Fetch, str], Work],
    records: Iterable[Record],
    address: str | None,
    workers: int | None,
    device: str | None,
) -> Iterator[Any]:
    """Each worker calls `start` once, and what that returns on its shards. In input order."""
    check_address(address)
    import ray

    with TemporaryDirectory(prefix="halluspan-") as scratch, connected(address):
        folder = Path(scratch)
        (folder / "start").write_bytes(ray.cloudpickle.dumps(start))
        if not (shards := _write_shards(records, folder)):
            return
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        workers, device, resources = _placement(nodes, workers, device, shards)
        log.info("Running on %d Ray worker(s), on %s.", workers, device)
        dataset = ray.data.from_items(list(range(shards)), override_num_blocks=shards)
        dataset.context.execution_options.preserve_order = True
        dataset.context.enable_progress_bars = False
        logging.getLogger("ray.data").setLevel(logging.CRITICAL)
        with warnings.catch_warnings(action="ignore"):  # Ray 2.64 is to drop `max_task_retries`
            done = dataset.map(
                _Worker,
                fn_constructor_args=(ray.get_runtime_context().get_node_id(), folder, device),
                compute=ray.data.ActorPoolStrategy(size=workers),
                max_task_retries=RETRIES,
                **resources,
            )
        try:
            for shard, row in zip(range(shards), done.iter_rows(), strict=True):
                if row["item"] != shard:
                    raise HalluspanError(f"Ray gave shard {row['item']} in place of {shard}.")
                outcome = pickle.loads(row["outcome"])
                if isinstance(outcome, Exception):
                    raise outcome
                yield from outcome
        except ray.exceptions.RayError as error:
            raise HalluspanError(f"A Ray worker failed: {error}") from None


def _write_shards(records: Iterable[Record], folder: Path) -> int:
    shards, characters = 0, 0
    shard: list[Record] = []
    for record in records:
        shard.append(record)
        characters += len(record.answer) + len(record.question) + len(record.context)
        if len(shard) == SHARD_RECORDS or characters >= SHARD_CHARACTERS:
            (folder / str(shards)).write_bytes(pickle.dumps(shard))
            shards, characters, shard = shards + 1, 0, []
    if shard:
        (folder / str(shards)).write_bytes(pickle.dumps(shard))
    return shards + bool(shard)


def _placement(
    nodes: list[dict[str, float]], workers: int | None, device: str | None, shards: int
) -> tuple[int, str, dict[str, float]]:
    """How many workers, on which device, and what each reserves. Ray would wait for too many."""
    gpus = sum(int(node.get("GPU", 0)) for node in nodes)
    gpus = 0 if sys.platform == "darwin" else gpus  # Ray counts Apple's, which have no CUDA
    device = device or ("cuda" if gpus else "cpu")
    if device == "cuda":
        if not gpus:
            raise HalluspanError("The Ray cluster has no GPU. Set HALLUSPAN_DEVICE=cpu.")
        workers = min(workers or gpus, shards)
        return workers, device, {"num_cpus": 0, "num_gpus": 1 / math.ceil(workers / gpus)}
    cpus = [int(node["CPU"]) for node in nodes if node.get("CPU", 0) >= 1]
    workers = min(workers or sum(max(n // CPUS_PER_WORKER, 1) for n in cpus) or 1, shards)
    for each in range(max(cpus, default=0), 0, -1):
        if sum(n // each for n in cpus) >= workers:
            return workers, device, {"num_cpus": each}
    raise InputError(f"{workers} worker(s) need a CPU each, but Ray has {sum(cpus)}.")


class _Worker:
    def __init__(self, node: str, folder: Path, device: str) -> None:
        import ray

        self._folder, self._device = folder, device
        on_driver = ray.remote(num_cpus=0, label_selector={"ray.io/node-id": node})
        read = on_driver(lambda path: path.read_bytes())
        self._fetch: Fetch = lambda path: ray.get(read.remote(path))

    @cached_property
    def _work(self) -> Work:
        return pickle.loads(self._fetch(self._folder / "start"))(self._fetch, self._device)

    def __call__(self, row: dict[str, Any]) -> dict[str, Any]:
        outcome: list[Any] | Exception
        try:
            shard = pickle.loads(self._fetch(self._folder / str(row["item"])))
            outcome = list(self._work(shard) or ())
        except (HalluspanError, OSError) as error:  # raised, Ray would bury it in tracebacks
            outcome = error
        return {"item": row["item"], "outcome": pickle.dumps(outcome)}
