"""From php-fpm to the culprit of a slow deploy, by way of the shipper and two real shards."""

import fpm
import pytest
from shards_fixture import shards  # noqa: F401
from shipping import init_cluster, shipping

pytestmark = pytest.mark.fpm

REQUESTS = 30

# Even CPU time for the same work can double on a shared machine, so the slow release does ten times the work.
SHOP = """<?php
function work($rounds) { for ($sum = 0; $rounds--;) $sum += $rounds % 7; return $sum; }
function load_cart() { work(500000); }
function read_tax_table() { for ($n = TAX_ROUNDS, $sum = 0; $n--;) $sum += $n % 7; return $sum; }
function price_cart() { work(200000); read_tax_table(); }
function render_page() { work(500000); }
stackmill_label('version', VERSION);
load_cart();
price_cart();
render_page();
echo 'done';
"""


def release(tmp_path, version, tax_rounds):
    script = tmp_path / "releases" / version / "index.php"
    script.parent.mkdir(parents=True)
    script.write_text(SHOP.replace("VERSION", repr(version)).replace("TAX_ROUNDS", str(tax_rounds)))
    return script


def test_diff_names_the_culprit_of_an_fpm_deploy(run, table, extension, shards, tmp_path):  # noqa: F811
    store, profiles = init_cluster(shards, "deploy"), tmp_path / "profiles"
    profiles.mkdir()
    settings = {"output_dir": profiles, "one_in": 1, "service": "shop", "clock": "cpu", "frequency": 1000}
    with (fpm.serve(tmp_path, extension, {f"stackmill.{k}": v for k, v in settings.items()}) as pool,
          shipping("push", "--store", store, "--watch", profiles, "--interval", 1) as shipper):
        for script in release(tmp_path, "v1", 200000), release(tmp_path, "v2", 12800000):
            assert {pool.request(script, "/cart") for _ in range(REQUESTS)} == {fpm.Response(200, "done", "")}
            shipper.wait_until(lambda: not any(profiles.glob("*.mill")))
        assert "warning" not in shipper.stop()

    shop = "--store", store, "--service", "shop"
    versions = {row["value"]: row["profiles"] for row in table("store", "list", *shop)["rows"]
                if row["label"] == "version"}
    assert versions == {"v1": REQUESTS, "v2": REQUESTS}
    assert all(int(shards.query("SELECT count() FROM deploy.profiles", shard)) for shard in (0, 1))
    found = table("diff", *shop, "--before", "version=v1", "--after", "version=v2")
    assert found["culprits"][0]["function"] == "read_tax_table"
    run("diff", *shop, "--before", "version=v1", "--after", "version=v2", "--fail-above", 25, status=3)
