"""A fresh store of each sort, for tests that must hold on all of them.

STACKMILL_TEST_URL adds a ClickHouse that is already running; scripts/test-chdb uses that.
"""

import os
import uuid
from dataclasses import dataclass

import pytest
from command import read_table, run_command

# These spend their time in the server.
IN_CLICKHOUSE = [pytest.mark.clickhouse, pytest.mark.no_tsan]
SORTS = ["folder", pytest.param("server", marks=IN_CLICKHOUSE), pytest.param("cluster", marks=IN_CLICKHOUSE)]
if "STACKMILL_TEST_URL" in os.environ:
    SORTS.append(pytest.param("other", marks=[*IN_CLICKHOUSE, pytest.mark.external_store]))


@dataclass
class Store:
    location: str

    def push(self, *args, service="shop", status=0, **options):
        named = ["--service", service] if service else []
        return run_command("push", "--store", self.location, *named, *args, status=status, **options)

    def run(self, *args, service="shop", status=0):
        return run_command(*args, "--store", self.location, "--service", service, status=status)

    def table(self, *args, service="shop"):
        return read_table(*args, "--store", self.location, "--service", service)

    def fold(self, *args, service="shop"):
        return self.run("fold", *args, service=service).lines

    def listing(self, *args):
        rows = read_table("store", "list", "--store", self.location, *args)["rows"]
        return {(row["service"], row["label"], row["value"]): row["profiles"] for row in rows}

    def drop(self, *args):
        return run_command("store", "drop", "--store", self.location, *args, status=0)


def new_store(request, tmp_path):
    """Of the sort that is the request's parameter."""
    if request.param == "folder":
        return Store(str(tmp_path / "new" / "store"))
    database = f"t{uuid.uuid4().hex}"
    if request.param == "other":
        url = f"{os.environ['STACKMILL_TEST_URL']}/{database}"
    else:
        url = request.getfixturevalue("shards").url(database)
    cluster = ["--cluster", "fleet"] if request.param == "cluster" else []
    if cluster:
        run_command("store", "init", "--store", request.getfixturevalue("shards").url(database, 1), *cluster)
    run_command("store", "init", "--store", url, *cluster, status=0)
    return Store(url)


@pytest.fixture(params=SORTS)
def store_of_each_sort(request, tmp_path):
    return new_store(request, tmp_path)
