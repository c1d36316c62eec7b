import pytest


@pytest.fixture
def saved(tmp_path):
    """Saves text or bytes in a new file and returns its path."""

    def save(content):
        path = tmp_path / f"table{len(list(tmp_path.iterdir()))}.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save
