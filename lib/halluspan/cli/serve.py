"""`halluspan serve`: the detector as an HTTP service."""

import logging
import socket
from importlib.util import find_spec
from ipaddress import ip_address
from typing import Annotated

import typer

from halluspan.cli.inputs import Column, parse_columns
from halluspan.cli.options import Arithmetic, DetectorName, Threshold
from halluspan.errors import HalluspanError

log = logging.getLogger(__name__)


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    detector: DetectorName = None,
    threshold: Threshold = None,
    precision: Arithmetic = None,
    column: Column = None,
    max_body: Annotated[int, typer.Option(min=1, help="Bytes in a request.")] = 1_000_000,
    max_records: Annotated[int, typer.Option(min=1, help="Records in a request.")] = 100,
    max_characters: Annotated[int, typer.Option(min=1, help="In a request's answers.")] = 20_000,
    max_queue: Annotated[int, typer.Option(min=1, help="Records that may wait.")] = 128,
) -> None:
    """Check the records that are sent to POST /v1/detect."""
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise HalluspanError(
            'FastAPI or uvicorn is missing. In a clone of halluspan, run: pip install ".[serve]"'
        )
    from halluspan.batch.job import Job
    from halluspan.server import Limits, Server

    job = Job(detector, threshold=threshold, precision=precision)
    limits = Limits(max_body, max_records, max_characters, max_queue)
    server = Server(job, limits, parse_columns(column))
    with _listen(host, port) as listener:
        server.run(listener)


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise HalluspanError(f"{error.strerror}. Choose another --host or --port.") from None
    # asyncio does not set this on a socket that it is given, and each reply would wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if not ip_address(listener.getsockname()[0]).is_loopback:
        log.warning("There is no authentication: anyone who can reach %r can use the server.", host)
    return listener
