"""Two shards as a pytest fixture. Tests that share it keep apart by the name of their database.

    from shards_fixture import shards  # noqa: F401

    def test_example(run, shards):
        run("store", "init", "--store", shards.url("example"), "--cluster", "fleet", status=0)
"""

import pytest
from shards import start_shards


@pytest.fixture(scope="session")
def shards(tmp_path_factory):
    """A test that stops one must start it again."""
    with start_shards(tmp_path_factory.mktemp("shards"), 2) as cluster:
        yield cluster
