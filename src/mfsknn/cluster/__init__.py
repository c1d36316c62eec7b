"""Votes taken on a Dask cluster. Imported only once the user gives a client, an address or a Dask collection."""

try:
    import distributed  # noqa: F401
except ImportError as error:
    raise ImportError("A cluster needs Dask. Install it with: pip install 'mfsknn[dask]'") from error

from mfsknn.cluster.connection import check_client, connect
from mfsknn.cluster.dispatch import Cluster
from mfsknn.cluster.parcel import Parcel

__all__ = ["Cluster", "Parcel", "check_client", "connect"]
