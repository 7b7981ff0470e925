"""What the extension writes of a long request, and its lock, are what the readers expect."""

import subprocess
import time

from command import environment

PATIENCE_SECONDS = 120


def test_a_rotated_request_is_one_run_during_and_after(run, table, php_binary, extension, tmp_path):
    folder, store = tmp_path / "profiles", ["--store", tmp_path / "store", "--service", "php"]
    settings = {"extension": extension, "stackmill.output_dir": folder, "stackmill.one_in": 1,
                "stackmill.rotate_seconds": 1, "stackmill.checkpoint_ms": 100}
    code = "function job() { fgets(STDIN); } job(); stackmill_label('job', 'import');"
    command = [php_binary, "-n", *(f"-d{name}={value}" for name, value in settings.items()), "-r", code]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=environment()) as php:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while len(list(folder.glob("php-*.mill"))) < 2:
            assert php.poll() is None and time.monotonic() < deadline
            time.sleep(0.05)
        so_far, = table("runs", folder)["rows"]
        assert "outcome" not in so_far
        run("push", *store, "--watch", folder, "--once", status=0)
    whole, = table("runs", folder)["rows"]
    assert (whole["job"], whole["outcome"], whole["time"]) == ("import", "ok", so_far["time"])
    assert whole["total"] >= so_far["total"] > 0
    run("push", *store, "--watch", folder, "--once", status=0)
    assert (table("runs", *store)["rows"], list(folder.glob("*.mill"))) == ([whole], [])
