"""The backbone while its adapters train, and the threads that share each step.

Two threads with a core and half a step each are faster than two cores on one small product. Their
gradients are added in a fixed order, so the weights do not depend on which was first.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import torch
from torch import nn

from halluspan.datasets.wrong_spans import wrong_spans
from halluspan.features.config import FeatureConfig
from halluspan.features.extractor import Extractor
from halluspan.features.matching import Seen
from halluspan.features.windows import Example
from halluspan.probe import adapters
from halluspan.probe.config import AdapterConfig
from halluspan.probe.heads import passes
from halluspan.probe.reasons import Explanation, Reasons

Activations = Callable[[Sequence[Example]], list[torch.Tensor]]
Loss = Callable[[Sequence[Example], Activations], torch.Tensor]
Scale = Callable[[torch.Tensor], torch.Tensor]


class Adapting:
    def __init__(
        self,
        features: FeatureConfig,
        config: AdapterConfig,
        start: adapters.Factors | None = None,
        reasons: Reasons | None = None,
    ) -> None:
        """The adapters begin as `start`. Any `reasons` are trained with them."""
        self.config, self._reasons = config, reasons
        self.extractor = first = Extractor(features, adapt=partial(adapters.attach, config, start))
        self.model = first.reader.backend.model
        self.weights = [weight for weight in self.model.parameters() if weight.requires_grad]
        self.weights += reasons.to(first.device).parameters() if reasons else []
        others = range(config.workers - 1 if first.device.type == "cpu" else 0)
        share = partial(adapters.share, config, self.model)
        self._readers = [first, *(Extractor(features, adapt=share) for _ in others)]
        for extractor in self._readers:
            extractor.reader  # noqa: B018  loading draws random numbers: not in a worker
        self._map: Callable[..., Iterator[tuple[float, dict[nn.Parameter, torch.Tensor]]]] = map
        self._random = threading.Lock()

    @contextmanager
    def working(self) -> Iterator[None]:
        """Within it, the workers divide torch's threads among them."""
        if len(self._readers) == 1:
            yield
            return
        threads = torch.get_num_threads()
        divide = partial(torch.set_num_threads, max(threads // len(self._readers), 1))
        divide()
        try:
            with ThreadPoolExecutor(min(len(self._readers), threads), initializer=divide) as pool:
                self._map = pool.map
                yield
        finally:
            self._map = map
            torch.set_num_threads(threads)

    def backward(
        self, batch: Sequence[Example], head: nn.Module, loss: Loss, scale: Scale, step: int
    ) -> float:
        """Give every weight its gradient for the batch, and return the sum of the head's `loss`."""
        weights = [weight for weight in head.parameters() if weight.requires_grad] + self.weights

        def work(worker: int, own: list[Example]) -> tuple[float, dict[nn.Parameter, torch.Tensor]]:
            total, sums = 0.0, dict[nn.Parameter, torch.Tensor]()
            for turn, some in enumerate(passes(own)):
                activations, further = self._read(self._readers[worker], some)
                with self._random:  # dropout has one generator for all threads
                    if len(self._readers) > 1:
                        torch.default_generator.manual_seed(hash((step, worker, turn)) % 2**32)
                    found = loss(some, lambda _: activations)  # noqa: B023
                gradients = torch.autograd.grad(scale(found + further), weights, allow_unused=True)
                for weight, gradient in zip(weights, gradients, strict=True):
                    if gradient is not None:
                        sums[weight] = sums[weight] + gradient if weight in sums else gradient
                total += float(found.detach())
            return total, sums

        shares = _shares(batch, len(self._readers))
        done = list(self._map(work, range(len(shares)), shares))
        for _, sums in done:
            for weight, gradient in sums.items():
                summed = gradient if weight.grad is None else weight.grad + gradient
                weight.grad = summed.contiguous()
        return sum(total for total, _ in done)

    def _read(
        self, extractor: Extractor, examples: Sequence[Example]
    ) -> tuple[list[torch.Tensor], torch.Tensor | float]:
        """The activations, and the loss of the reasons."""
        if not self._reasons:
            return extractor.activations(examples), 0
        explanation = Explanation(extractor.names, self._reasons)
        labelled = {window for one in examples if wrong_spans(one.record) for window in one.windows}

        def watch(name: str, seen: Seen) -> None:
            if seen.window in labelled:
                explanation.keep(name, seen)

        activations = extractor.activations(examples, share=watch)
        return activations, self.config.reasons * explanation.loss(examples)


def _shares(batch: Sequence[Example], count: int) -> list[list[Example]]:
    """Parts that take about equally long. A token costs more in a longer window."""
    if count == 1:
        return [list(batch)]

    def cost(example: Example) -> float:
        return sum(len(window.ids) * (1 + len(window.ids) / 1000) for window in example.windows)

    shares: list[list[Example]] = [[] for _ in range(count)]
    for example in sorted(batch, key=cost, reverse=True):
        min(shares, key=lambda share: sum(map(cost, share))).append(example)
    return shares
