import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data_folder():
    """The public data sets with their manifest.json; tests that need them skip where they are absent."""
    folder = Path(os.environ.get("MFSKNN_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not (folder / "manifest.json").exists():
        pytest.skip("set MFSKNN_DATA to a folder with the public data sets")
    return folder.resolve()
