"""A worker's jobs: stackmill_begin(), stackmill_end() and stackmill_flush()."""

import pytest
from sampling import SECRET, files


@pytest.mark.parametrize("job", ["stackmill_flush();", "stackmill_begin(); stackmill_end();",
                                 "stackmill_begin();"])
def test_each_job_is_drawn_afresh(profile, folder, job):
    profile(f"for ($i = 0; $i < 400; $i++) {{ {job} }}", one_in=4)
    assert 50 < len(files(folder)) < 150  # nearly six standard deviations


def test_jobs_leave_out_the_wait_and_each_others_labels(profile, table, totals, folder):
    profile("""function wait() { usleep(30000); } function work() { usleep(30000); }
               stackmill_label('stage', 'boot');
               foreach (['a', 'b'] as $key) {
                   wait(); stackmill_begin(); stackmill_label($key, 'x'); work(); stackmill_end();
                   stackmill_flush();
               }
               wait();""")
    runs = table("runs", folder)["rows"]
    assert sorted([key for key in ("a", "b", "stage") if run.get(key)] for run in runs) == [["a"], ["b"]]
    assert {"work", "wait"} & set(totals(folder)) == {"work"}


def test_a_label_outlasts_a_flush_even_if_its_job_was_not_sampled(profile, table, folder):
    profile(f"""var_export(stackmill_label('queue', 'mail'));
                putenv('STACKMILL_TRIGGER={SECRET}'); stackmill_flush();""", one_in=0, trigger=SECRET)
    assert [run["queue"] for run in table("runs", folder)["rows"]] == ["mail"]


@pytest.mark.parametrize("begin", ["stackmill_begin($offer)",
                                   "($_SERVER['HTTP_X_STACKMILL_TRIGGER'] = $offer) ? stackmill_begin() : 0",
                                   "($_COOKIE['STACKMILL_TRIGGER'] = $offer) ? stackmill_begin() : 0"])
def test_each_job_is_checked_for_the_trigger(profile, folder, begin):
    code = f"foreach (['x', '{SECRET}', 'y'] as $offer) {{ echo {begin}; stackmill_end(); }}"
    run_id = profile(code, one_in=0, trigger=SECRET).stdout
    assert [path.stem.rpartition("-")[2] for path in files(folder)] == [run_id]


def test_a_job_that_threw_does_not_taint_the_next(profile, table, folder):
    profile("foreach ([new Exception, null] as $failure) { stackmill_begin(); stackmill_end($failure); }")
    assert sorted(run["outcome"] for run in table("runs", folder)["rows"]) == ["exception", "ok"]
