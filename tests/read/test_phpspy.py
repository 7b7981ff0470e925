"""phpspy's traces: their comments, and what a cut or a missing line does."""

import pytest

TRACE = "0 md5 <internal>:-1\n1 Cart::add /srv/my shop/cart.php:12\n2 <main> /srv/index.php:1\n"


def commented(time, uri, pid):
    return (f"{TRACE}# uri = {uri}\n# qstring = key=hunter2\n# cookie = sid=hunter2\n# mem 4096 8192\n"
            f"# trace_ts = {time}\n# pid = {pid}\n\n")


REQUESTS = commented("1700000000.25", "/users/41?key=hunter2", 7) + commented("1700000000.75", "-", 8)


def test_a_function_has_its_file_and_first_line(table):
    rows = table("top", stdin=TRACE)["rows"]
    assert {row["function"]: (row["file"], row["line"]) for row in rows} == {
        "md5": (None, None), "Cart::add": ("/srv/my shop/cart.php", 12), "<main>": ("/srv/index.php", 1)}


def test_comments_become_events(table):
    rows = table("events", "--columns", "ts,pid,memory,path", stdin=REQUESTS)["rows"]
    assert [tuple(row.values()) for row in rows] == [(0, 7, 4096, "/users/{id}"),
                                                     (500_000_000, 8, 4096, None)]
    assert table("top", "--where", "pid == 8", stdin=REQUESTS)["total"] == 1


def test_no_secret_is_kept(run):
    shown = run("events", "--columns", "labels", stdin=REQUESTS, status=0).stdout
    assert "/users/{id}" in shown and "hunter2" not in shown


def test_values_of_variables_are_counted_and_not_read(run):
    result = run("fold", "--strict", stdin=f"{TRACE}# varpeek x@a.php:3 = 5\n\n" * 2, status=0)
    assert result.lines == ["<main>;Cart::add;md5 2"] and "values of variables (2)" in result.stderr


@pytest.mark.parametrize("rest, total, kind", [
    ("0 md5 <internal>:-1\n1 Cart::a", 1, "cut"), ("0 md5 <internal>:-1\n2 <main> /a.php:1\n", 2, "bad_line"),
    ("copy_proc_mem: Failed to copy\n", 1, "bad_line")])
def test_damage(table, rest, total, kind):
    answer = table("top", stdin=TRACE + "\n" + rest)
    assert (answer["total"], [entry["kind"] for entry in answer["damage"]]) == (total, [kind])
