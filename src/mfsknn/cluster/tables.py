"""Each worker's copy of a training table."""

import threading
from collections.abc import Iterable

from dask.sizeof import sizeof
from distributed import Client, Future

from mfsknn.cluster.parcel import Parcel
from mfsknn.search import Space


@sizeof.register(Space)
def _size(space: Space) -> int:
    return int(space.values.nbytes + space.labels.nbytes + space.points.leaves.nbytes)


def unpack_table(parcel: Parcel) -> Space:
    return parcel.open()


class Copies:
    """Kept among what is derived from a space, so Dask frees the copies when its rows change or it is dropped.

    Each copy has a key of its own: of one broadcast key, Dask's memory manager would delete the replicas whenever
    the workers are idle, and their trees with them.
    """

    def __init__(self, client: Client) -> None:
        self._client, self._lock = client, threading.Lock()
        self._by_worker: dict[str, Future] = {}
        self._forest: object = None
        self._season = 0

    @classmethod
    def of(cls, space: Space, client: Client) -> "Copies":
        return space.derived.setdefault(("copies", client.id), cls(client))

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
