"""The features step as one object: records in, a matrix per answer out."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice

import torch
from torch import nn

from halluspan.backbone.checkpoint import locate
from halluspan.backbone.device import pick_device, pick_precision
from halluspan.backbone.hooks import HookBackend, LensBackend, block_of, load_model
from halluspan.backbone.int8 import to_int8
from halluspan.data.records import Record
from halluspan.errors import InputError
from halluspan.features.activations import ActivationReader, Watcher, source_of
from halluspan.features.config import FeatureConfig
from halluspan.features.tokens import load_tokens
from halluspan.features.windows import Example, Prompter
from halluspan.files import digest

FEATURE_FORMAT = 1
"""Part of every store key. Raise it when the same windows would give other numbers."""
GROUP_VALUES = 2**26
"""Feature values held at once while streaming: 256 MB in fp32."""


class Extractor:
    """A backbone and a feature config. The weights load when first needed.

    `adapt` may change the fp32 model, to merge or attach adapters, before its precision is set.
    """

    def __init__(
        self,
        config: FeatureConfig,
        device: str | None = None,
        adapt: Callable[[nn.Module], None] | None = None,
    ) -> None:
        self.config, self._adapt = config, adapt
        self.device = pick_device(device)
        self.precision = pick_precision(config.precision, self.device)
        if config.backend == "transformer_lens":
            if config.precision == "int8" or adapt:
                raise InputError("int8 and adapters need `backend: hooks`.")
            self.precision = "bf16" if config.precision == "bf16" else "fp32"
        self.checkpoint = found = locate(config.backbone, config.revision)
        self.names = config.hook_names(found.blocks)
        if any((block_of(name) or 0) >= found.blocks for name in self.names):
            raise InputError(f"{found.name} has blocks 0 to {found.blocks - 1} only.")
        if config.window > found.positions:
            raise InputError(f"{found.name} takes windows of at most {found.positions} tokens.")
        self.tokens = load_tokens(found.folder, found.revision)
        self.prepare: Callable[[Record], Example] = Prompter(self.tokens, config)

    @cached_property
    def reader(self) -> ActivationReader:
        dtype = torch.bfloat16 if self.precision == "bf16" else torch.float32
        folder = self.checkpoint.folder
        if self.config.backend == "transformer_lens":
            return ActivationReader(
                LensBackend(folder, dtype, self.device), self.names, self.device
            )
        model = load_model(folder, torch.float32 if self._adapt else dtype)
        backend = HookBackend(model, [source_of(name) for name in self.names])
        if self._adapt:
            self._adapt(model)
        for weight in model.parameters():
            if not weight.requires_grad:  # adapters in training stay in fp32
                weight.data = weight.data.to(dtype)
        if self.precision == "int8":
            to_int8(model)
        model.to(self.device)
        # Rounding magnifies the last-bit changes that padding causes, so int8 never pads.
        return ActivationReader(
            backend, self.names, self.device, 0 if self.precision == "int8" else 0.1
        )

    @property
    def width(self) -> int:
        """Activation values per token."""
        if not self.reader.widths:
            with torch.no_grad():
                self.activations([self.prepare(Record("a"))])
        return sum(self.reader.widths.values())

    def key(self, example: Example) -> str:
        """A hash of everything that determines an example's activations, whichever are read."""
        model = (self.checkpoint.revision, self.config.backend, self.precision, self.device.type)
        return digest(FEATURE_FORMAT, model, [list(vars(w).values()) for w in example.windows])

    def activations(
        self, examples: Sequence[Example], to_host: bool = False, watch: Watcher | None = None
    ) -> list[torch.Tensor]:
        """One (answer tokens, width) matrix per example."""
        parts = iter(
            self.reader([w for example in examples for w in example.windows], to_host, watch)
        )
        return [
            torch.cat(list(islice(parts, len(example.windows)))) if example else torch.empty(0, 0)
            for example in examples
        ]

    def groups(self, examples: Iterable[Example], most: int = 64) -> Iterator[list[Example]]:
        """Consecutive examples: enough to sort into even batches, few enough to hold at once."""
        group: list[Example] = []
        values = 0
        for example in examples:
            group.append(example)
            # A long context weighs too: its passage index lives as long as the example.
            values += len(example) * self.width + 32 * len(example.record.context)
            if len(group) == most or values >= GROUP_VALUES:
                yield group
                group, values = [], 0
        if group:
            yield group
