"""What the tests of the sampler's settings share, beside the fixtures in conftest.py."""

import time

# burn() counts CPU time, so a busy machine changes no share.
BURN = """
function cpu_ms() {
    $u = getrusage();
    return ($u['ru_utime.tv_sec'] + $u['ru_stime.tv_sec']) * 1e3
        + ($u['ru_utime.tv_usec'] + $u['ru_stime.tv_usec']) / 1e3;
}
function burn($ms) { for ($end = cpu_ms() + $ms; cpu_ms() < $end;) for ($i = 0; $i < 20000; $i++); }
"""
SECRET = "correct-horse-battery"
SHOW_SETTINGS = """
var_dump(ini_get('stackmill.trigger'), get_cfg_var('stackmill.trigger'), ini_get_all('stackmill'));
$extension = new ReflectionExtension('stackmill');
var_dump($extension->getINIEntries(), (string) $extension);
phpinfo(INFO_MODULES);
"""


def files(folder):
    return sorted(folder.glob("php-*.mill"))


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result
