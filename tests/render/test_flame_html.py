"""`flame -o X.html`: what the file holds. web/tests/ opens it in a browser."""

import base64
import hashlib
import json
from html.parser import HTMLParser

import pytest

STACKS = "main;parse;read 5\nmain;parse 2\nmain;draw;read 3\n"
EDGES = json.dumps({"main()": {"ct": 1, "wt": 100, "mu": 50}, "main()==>a": {"ct": 2, "wt": 60, "mu": 10},
                    "main()==>b": {"ct": 1, "wt": 30, "mu": 20}, "a==>c": {"ct": 4, "wt": 7, "mu": 1},
                    "b==>c": {"ct": 1, "wt": 11, "mu": 2}})


class Page(HTMLParser):
    """The elements of a page, as (tag, attributes, pieces of text), and the profile in it."""

    def __init__(self, path):
        super().__init__()
        self.elements = []
        self.inside = None
        self.raw = path.read_bytes()
        self.feed(self.raw.decode())
        self.profile = json.loads(self.texts("script")[0])

    def handle_starttag(self, tag, attrs):
        self.inside = []
        self.elements.append((tag, dict(attrs), self.inside))

    def handle_endtag(self, tag):
        self.inside = None

    def handle_data(self, data):
        if self.inside is not None:
            self.inside.append(data)

    def texts(self, wanted):
        return ["".join(text) for tag, _, text in self.elements if tag == wanted]

    def stacks(self):
        path, found = [], {}
        names = [*self.functions(), "[left out, negative]", "[left out]", "all"]
        for depth, function, cost, _ in self.profile["metrics"][0]["frames"]:
            path[depth:] = [names[function]]
            if cost:
                found[";".join(path[1:])] = cost
        return found

    def functions(self):
        rows = self.profile["metrics"][0]["functions"]
        return {self.profile["strings"][row[0]]: tuple(row[7:10]) for row in rows}


@pytest.fixture
def page(run, tmp_path):
    def write(stdin, *args, env=None):
        run("flame", "-o", tmp_path / "x.html", *args, stdin=stdin, env=env, status=0)
        return Page(tmp_path / "x.html")

    return write


def test_a_small_profile_is_whole(page):
    small = page(STACKS, "--title", "Night run")
    assert small.stacks() == {"main;parse;read": 5, "main;parse": 2, "main;draw;read": 3}
    assert small.functions() == {"main": (0, 10, 0), "parse": (2, 7, 0), "draw": (0, 3, 0), "read": (8, 8, 0)}
    assert (small.profile["title"], small.profile["left_out"]) == ("Night run", None)


def test_the_policy_allows_only_the_files_own_script_and_style(page):
    def source(text):
        return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"

    small = page(STACKS)
    [policy] = [a["content"] for _, a, _ in small.elements if a.get("http-equiv")]
    rules = dict(rule.split(" ", 1) for rule in policy.split("; "))
    assert rules["default-src"] == "'none'"
    assert rules["script-src"] == source(small.texts("script")[1])
    assert rules["style-src"] == source(small.texts("style")[0])
    links = [a[key] for _, a, _ in small.elements for key in ("src", "href") if key in a]
    assert [link for link in links if not link.startswith("data:")] == []


@pytest.mark.parametrize("name", ["</script><script>", "<!--<script>", 'a"\\b&amp'])
def test_markup_in_a_name_is_text(page, name):
    marked = page(f"main;{name} 1\n", "--title", name)
    assert len(marked.texts("script")) == 2
    assert (marked.stacks(), marked.profile["title"]) == ({f"main;{name}": 1}, name)


def test_edge_data_keeps_exact_flat_figures_beside_an_estimated_tree(page, table):
    edges = page(EDGES)
    rows = table("top", stdin=EDGES)["rows"]
    assert edges.functions() == {row["function"]: (row["self"], row["total"], row["calls"]) for row in rows}
    first = edges.profile["metrics"][0]
    assert (first["functions_estimated"], first["frames_estimated"]) == (False, True)
    assert sorted(edge[2:] for edge in first["edges"]) == [[7, 4], [11, 1], [30, 1], [60, 2]]


def test_the_chosen_metric_comes_first(page):
    names = [metric["name"] for metric in page(EDGES, "-m", "mu").profile["metrics"]]
    assert (names[0], sorted(names)) == ("mu", ["calls", "mu", "wt"])


def test_a_large_tree_is_pruned_and_keeps_its_sums(page):
    narrow = "".join(f"main;a{i % 300};b{i // 300} {-1 if i % 3 == 0 else 1}\n" for i in range(60000))
    large = page(narrow + "main;hot 500\n")
    stacks = large.stacks()
    assert (stacks["main;hot"], stacks["main;a1;[left out]"]) == (500, 200)
    assert stacks["main;a0;[left out, negative]"] == -200
    assert sum(stacks.values()) == large.functions()["main"][1] == 20500
    assert large.functions()["b7"] == (100, 100, 0)
    assert "60000 frames, 60000 caller-callee pairs" in large.profile["left_out"]
    assert len(large.raw) < 500_000


def test_threads_and_chunks_change_nothing(page):
    stacks = "".join(f"main;f{i * 7 % 31};g{i % 13} {i}\n" for i in range(500))
    chunked = page(stacks, "-j", "4", env={"STACKMILL_CHUNK_BYTES": 64})
    assert chunked.raw == page(stacks, "-j", "1").raw


def test_damage_is_carried(page):
    metric = page(STACKS + "no weight\n").profile["metrics"][0]
    assert [damage["count"] for damage in metric["damage"]] == [1]


@pytest.mark.parametrize("option", [["--flamechart"], ["--invert"], ["--width", "500"], ["--depth", "3"]])
def test_options_of_the_svg_are_refused(run, tmp_path, option):
    result = run("flame", "-o", tmp_path / "x.HTML", *option, stdin=STACKS, status=2)
    assert f"{option[0]} is for SVG" in result.stderr
    assert list(tmp_path.iterdir()) == []


def test_frames_far_below_the_cut_are_not_counted(page):
    large = page("".join(f"a{i % 300};b{i // 300};c;d {1000 + i}\n" for i in range(60000)))
    frames = [row for row in large.profile["metrics"][0]["frames"] if row[1] >= 0]
    assert 49990 < len(frames) <= 50000
    assert sum(large.stacks().values()) == sum(range(1000, 61000))
    assert (large.stacks()["a299;b199;c;d"], "at least" in large.profile["left_out"]) == (60999, True)
