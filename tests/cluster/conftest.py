import pytest
from distributed import LocalCluster

from mfsknn.cluster import connect


@pytest.fixture(scope="session")
def cluster():
    """Two worker processes, which their nannies restart. Everything listens on loopback, at free ports."""
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, scheduler_kwargs=quiet
    ) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    with connect(cluster.scheduler_address, timeout=30) as client:
        client.wait_for_workers(2, timeout=60)
        yield client
