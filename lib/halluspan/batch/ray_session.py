"""Start or join Ray. This is the one place that uses names which are private to Ray."""

import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from typing import Any

from halluspan.errors import HalluspanError, InputError

log = logging.getLogger(__name__)

LOCAL = "local"


def check_address(address: str | None) -> None:
    """Stop early if Ray is not installed, or cannot run at this address."""
    if not find_spec("ray"):
        raise HalluspanError(
            'Ray is not installed. In a clone of halluspan, run: pip install ".[ray]"'
        )
    host, _, port = (address or "").rpartition(":")
    if address not in (None, LOCAL, "auto") and ("/" in host or not (host and port.isdecimal())):
        raise InputError(
            f"{address!r} is not a Ray address. Run on a machine of the cluster, and give "
            "HOST:PORT or auto; or give local. Ray Data does not work through ray://."
        )


@contextmanager
def connected(address: str | None = None) -> Iterator[None]:
    """A Ray session: the caller's own if there is one, or else one that ends with the block."""
    from unittest.mock import patch

    import ray

    if ray.is_initialized():
        yield
        return
    options: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
    with ExitStack() as stack:
        # Ray Data's statistics would also query a Prometheus server on this machine.
        stack.enter_context(patch.dict(os.environ, RAY_USAGE_STATS_ENABLED="0"))
        # Ray reports a worker's death on standard output, among the results.
        stack.enter_context(patch("ray._private.worker.print_to_stdstream", _log_notice))
        if address in (None, LOCAL):
            stack.enter_context(_loopback_only())
            # On finding a TPU, Ray asks Google's metadata server about it.
            options |= {"include_dashboard": False, "resources": {"TPU": 0}}
        stack.callback(ray.shutdown, wait_for_processes=True)
        try:
            ray.init(address or LOCAL, **options)
        except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
            raise HalluspanError(f"Could not use Ray at {address or LOCAL}: {error}") from None
        yield


def _log_notice(notice: dict[str, Any], **_: object) -> None:
    log.warning("Ray: %s", "\n".join(notice["lines"]))


@contextmanager
def _loopback_only() -> Iterator[None]:
    """What `ray.init` has no option for. If Ray renames these, `patch` fails before it starts."""
    from unittest.mock import patch

    with (
        # Without this, Ray finds its outward address by a route to 8.8.8.8, and listens there.
        patch.dict(os.environ, RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0"),
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        # This one probes three clouds' metadata servers, even with dashboard and statistics off.
        patch("ray._private.node.Node.start_api_server"),
        # One machine needs no autoscaler, nor its metrics port.
        patch("ray._private.node.Node.start_monitor"),
    ):
        yield
