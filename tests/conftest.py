"""The fixtures `run` and `table`, which call stackmill as a user does.

    def test_example(run, table):
        assert run("fold", stdin="a;b 1\\n").stdout == "a;b 1\\n"
        assert table("top", stdin="a;b 1\\n")["total"] == 1
"""

import pytest
from command import read_table, run_command

CLICKHOUSE_FIXTURES = {"shards", "cluster"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if CLICKHOUSE_FIXTURES & set(item.fixturenames):
            item.add_marker("clickhouse")


@pytest.fixture(scope="session")
def run():
    return run_command


@pytest.fixture(scope="session")
def table():
    return read_table


@pytest.fixture
def files(tmp_path):
    """Writes each text or bytes to a file of its own, named a, b, c..., and gives their paths."""
    def write(*contents):
        paths = [tmp_path / name for name in "abcdefgh"[:len(contents)]]
        for path, content in zip(paths, contents):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return paths

    return write
