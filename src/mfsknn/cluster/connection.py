"""Reaching the user's cluster."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import dask
from dask.utils import parse_timedelta
from distributed import Client

PATIENCE = 3.0  # seconds; Dask itself would keep trying for thirty


def check_client(client: Any) -> None:
    if not isinstance(client, Client) or client.asynchronous:
        raise TypeError(f"client must be a synchronous distributed.Client, or None, not {client!r}.")


@contextmanager
def connect(address: str, timeout: float = PATIENCE) -> Iterator[Client]:
    """A client of the scheduler at `address`, closed afterwards. Raises ValueError if none answers."""
    if not address.strip():  # given no address, Dask would start a cluster of its own
        raise ValueError("The scheduler's address is empty. Give one such as tcp://127.0.0.1:8786.")
    try:
        client = Client(address, timeout=timeout, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ValueError(
            f"No Dask scheduler answers at {address}. Check the address that `dask scheduler` printed."
        ) from error
    with client:
        yield client


def threads_by_worker(client: Client) -> dict[str, int]:
    """Never empty: it waits for a worker as long as Dask is set to wait for a connection."""
    patience = parse_timedelta(dask.config.get("distributed.comm.timeouts.connect"))
    deadline = time.monotonic() + patience
    while True:
        if client.status != "running":
            raise ConnectionError("The Dask client is closed, or has lost its scheduler. Give another client, or none.")
        if threads := client.nthreads():
            return dict(threads)
        if time.monotonic() > deadline:
            raise ConnectionError(
                f"The Dask scheduler has had no workers for {patience:g} s. Start some with "
                f"`dask worker {client.scheduler.address}`."
            )
        time.sleep(0.1)
