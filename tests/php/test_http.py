"""HTTP requests and cache commands are counted as their servers count them."""

from collections import Counter

import pytest
import services
from sampling import files

pytestmark = pytest.mark.services


@pytest.fixture
def web():
    with services.web() as server:
        yield server


def as_frames(web):
    return Counter(f"[http] {method} {web.host}{path}" for method, path in web.requests)


def test_curl_methods_are_those_that_the_server_saw(profile, modules, web, calls):
    profile(f"$url = 'http://{web.host}';" + """
        $curl = curl_init("$url/first");
        curl_exec($curl);
        $steps = [[CURLOPT_POSTFIELDS => 'a'], [CURLOPT_HTTPGET => true], [CURLOPT_NOBODY => true],
                  [CURLOPT_NOBODY => false], [CURLOPT_UPLOAD => true, CURLOPT_INFILESIZE => 0],
                  [CURLOPT_UPLOAD => false], [CURLOPT_CUSTOMREQUEST => 'DELETE'],
                  [CURLOPT_CUSTOMREQUEST => null, CURLOPT_POST => 1, CURLOPT_POSTFIELDS => 'b']];
        foreach ($steps as $i => $options) {
            curl_setopt_array($curl, $options); curl_setopt($curl, CURLOPT_URL, "$url/step-$i");
            curl_exec($curl);
        }
        curl_setopt($curl, CURLOPT_URL, new class ($url) {
            function __construct(private $url) {}
            function __toString() { return "$this->url/object"; }
        });
        curl_exec(clone $curl); curl_exec(curl_copy_handle($curl));
        curl_reset($curl); curl_setopt($curl, CURLOPT_URL, substr($url, 7)); curl_exec($curl);
        curl_exec(curl_init('file://' . PHP_BINARY . '.missing'));""", options=modules("curl"))
    assert calls() == as_frames(web) and len(web.requests) == 12


def test_streams_count_once_each(profile, web, calls, totals, folder, tmp_path):
    profile(f"$url = 'http://{web.host}';" + """
        file_get_contents("$url/whole?body_ms=100"); file("$url/lines"); readfile("$url/out");
        copy("$url/copy", 'copy'); fclose(fopen("$url/open", 'r')); get_headers("$url/headers");
        $post = stream_context_create(['http' => ['method' => 'POST']]);
        file_get_contents("$url/post", context: $post); fopen("$url/post", 'r', false, $post);
        file_get_contents('copy');""", cwd=tmp_path, frequency=1)
    assert calls() == as_frames(web) and len(web.requests) == 8
    assert totals(folder)[f"[http] GET {web.host}/whole"] >= 100e6


def test_urls_become_routes(profile, modules, web, calls, folder):
    profile(f"$host = '{web.host}';" + """
        foreach ([41, 42] as $id) {
            $url = "http://ann:hunter@$host/users/$id/9f86d081884c7d659a2f;sid=hunter?key=hunter#hunter";
            file_get_contents($url); curl_exec(curl_init($url)); curl_exec(curl_init(substr($url, 7)));
        }
        $curl = curl_init("http://$host/login?to=/hunter");
        curl_setopt_array($curl, [CURLOPT_POSTFIELDS => 'hunter', CURLOPT_FOLLOWLOCATION => true]);
        curl_exec($curl);""", options=modules("curl"))
    assert calls() == {f"[http] GET {web.host}/users/{{id}}/{{id}}": 6, f"[http] POST {web.host}/login": 1}
    assert [b"hunter" in path.read_bytes() for path in files(folder)] == [False]


@pytest.mark.parametrize("between", ["", "while (curl_multi_info_read($multi));"])
def test_parallel_transfers_share_the_wait(profile, modules, web, calls, spans, totals, folder, between):
    done = profile(f"$url = 'http://{web.host}';" + f"""
        function wait($multi) {{
            do {{ curl_multi_exec($multi, $running); {between} }}
            while ($running && curl_multi_select($multi) >= 0);
        }}
        $multi = curl_multi_init();
        foreach (['fast?ms=100', 'slow?ms=900', 'slow?ms=900', 'unsent'] as $path) {{
            curl_multi_add_handle($multi, $curl = curl_init("$url/$path"));
            curl_setopt($curl, CURLOPT_RETURNTRANSFER, true);
        }}
        curl_multi_remove_handle($multi, $curl);
        $start = hrtime(true); wait($multi); echo hrtime(true) - $start;
        """, options=modules("curl"), frequency=1)
    assert calls() == as_frames(web)
    fast, slow, _ = sorted(row["duration"] for row in spans())
    assert fast >= 100e6 and slow >= 900e6 and fast < slow
    cost = totals(folder, "--focus", "^wait$")
    own = [cost[f"[http] GET {web.host}/{path}"] for path in ("fast", "slow")]
    assert 0.8 * slow <= sum(own) <= int(done.stdout)
    assert own[0] <= fast * 0.6


def test_a_query_in_a_callback_is_not_counted_twice(profile, modules, web, spans, table, folder):
    profile(f"$url = 'http://{web.host}';" + """
        $curl = curl_init("$url/outer?ms=50");
        curl_setopt($curl, CURLOPT_WRITEFUNCTION, function ($curl, $body) use ($url) {
            file_get_contents("$url/inner?ms=100"); burn(100); return strlen($body);
        });
        curl_exec($curl);""", options=modules("curl"))
    outer, inner = spans()
    rows = {row["function"]: row for row in table("top", folder, "--focus", "curl_exec")["rows"]}
    assert rows[f"[http] {outer['text']}"]["total"] == outer["duration"]
    assert rows[f"[http] {inner['text']}"]["self"] == inner["duration"]
    assert rows["burn"]["total"] > 50e6


def test_redis(profile, modules, calls, folder, tmp_path):
    with services.redis(tmp_path) as server:
        profile(f"$redis = new Redis; $redis->connect('127.0.0.1', {server.port});" + """
            for ($i = 0; $i < 20; $i++) { $redis->set("hunter$i", 'hunter'); $redis->get('hunter'); }
            $redis->hSet('hunter', 'a', 'b'); $redis->getOption(Redis::OPT_PREFIX); $redis->_prefix('a');
            $redis->multi()->incr('n')->exec();""", options=modules("igbinary", "redis"))
        assert calls() == {f"[cache] {name}": count for name, count in server.counts().items()} != {}
    assert [b"hunter" in path.read_bytes() for path in files(folder)] == [False]


def test_memcached(profile, modules, calls, folder, tmp_path):
    with services.memcached(tmp_path) as server:
        profile(f"$cache = new Memcached; $cache->addServer('127.0.0.1', {server.port});" + """
            for ($i = 0; $i < 20; $i++) { $cache->get("hunter$i"); $cache->getResultCode(); }
            $cache->set('hunter', 'hunter');""", options=modules("igbinary", "msgpack", "memcached"))
        assert calls() == {f"[cache] {name}": count for name, count in server.counts().items()}
        assert calls()["[cache] GET"] == 20
    assert [b"hunter" in path.read_bytes() for path in files(folder)] == [False]
