"""Reaching the user's cluster."""

import asyncio
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import dask
from dask.utils import parse_timedelta
from distributed import Client, Security, rpc
from distributed.utils import silence_logging_cmgr

PATIENCE = 3.0  # seconds; Dask itself would keep trying for thirty


def check_client(client: Any) -> None:
    if not isinstance(client, Client) or client.asynchronous:
        raise TypeError(f"client must be a synchronous distributed.Client, or None, not {client!r}.")


async def _is_scheduler(address: str, timeout: float) -> bool:
    """`Client` would wait forever on something that accepts the connection and then says nothing."""
    arguments = Security().get_connection_args("client")
    async with asyncio.timeout(timeout), rpc(address, connection_args=arguments) as peer:
        return bool((await peer.identity())["type"] == "Scheduler")


@contextmanager
def connect(address: str, timeout: float = PATIENCE) -> Iterator[Client]:
    """A client of the scheduler at `address`, closed afterwards. Raises ConnectionError if none answers in time."""
    if not address.strip():  # as from an unset variable; Dask would supply an address of its own
        raise ValueError("The scheduler's address is empty. Give the one that `dask scheduler` printed.")
    absent = ConnectionError(
        f"No Dask scheduler answers at {address}. Check the address that `dask scheduler` printed."
    )
    try:
        found = asyncio.run(_is_scheduler(address, timeout))
    except Exception as error:  # some other server's reply can be misread in any way
        raise absent from error
    if not found:
        raise absent
    client = Client(address, set_as_default=False)
    try:
        yield client
    finally:
        with silence_logging_cmgr(logging.CRITICAL):  # if the scheduler has died, closing logs a traceback
            client.close()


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
