"""Each worker's copy of a training table."""

import threading
from collections.abc import Iterable

from distributed import Client, Future

from mfsknn.cluster.parcel import Parcel
from mfsknn.search import Space


class Copy:
    """On a worker."""

    def __init__(self, space: Space) -> None:
        self._space, self._season = space, 0

    def __sizeof__(self) -> int:
        return int(self._space.values.nbytes + self._space.labels.nbytes + self._space.points.leaves.nbytes)

    def in_season(self, season: int) -> Space:
        """The table, without the trees of an earlier season."""
        if season != self._season:
            self._season = season
            self._space.forget_trees()
        return self._space


def unpack_table(parcel: Parcel) -> Copy:
    return Copy(parcel.open())


class Copies:
    """On the client. A fact of a space, so Dask frees the copies when its rows change or it is dropped.

    Each copy has a key of its own: of one broadcast key, Dask's memory manager would delete the replicas whenever
    the workers are idle, and their trees with them.
    """

    def __init__(self, space: Space, client: Client) -> None:
        self._client, self._lock = client, threading.Lock()
        self._by_worker: dict[str, Future] = {}
        self._forest, self._season = space.forest, 0

    def on(self, workers: Iterable[str], space: Space) -> dict[str, Future]:
        """The table on each of these workers. It goes out once, and those that lack it fetch it from the first."""
        with self._lock:
            usable = {worker for worker, copy in self._by_worker.items() if copy.status in ("pending", "finished")}
            if lacking := [worker for worker in workers if worker not in usable]:
                parcel = self._client.scatter(Parcel.of(space), workers=lacking[:1], hash=False)
                for worker in lacking:
                    self._by_worker[worker] = self._client.submit(unpack_table, parcel, workers=[worker], pure=False)
            return dict(self._by_worker)

    def forget(self, worker: str) -> None:
        with self._lock:
            self._by_worker.pop(worker, None)

    def season(self, space: Space) -> int:
        """A number that changes whenever `space` has forgotten its trees, so that the copies can follow."""
        with self._lock:
            if space.forest is not self._forest:
                self._forest, self._season = space.forest, self._season + 1
            return self._season
