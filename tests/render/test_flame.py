"""`flame`: the picture as it is without its script. web/tests/svg.test.mjs has the rest."""

import random
from dataclasses import dataclass
from xml.etree import ElementTree

import pytest

from command import ROOT

SVG = "{http://www.w3.org/2000/svg}"
STACKS = "main;parse;lex 30\nmain;parse 10\nmain;emit 50\nidle 10\n"


@dataclass
class Box:
    title: str
    label: str
    x: float
    y: float
    width: float
    height: float
    fill: str

    @property
    def rgb(self):
        return tuple(bytes.fromhex(self.fill[1:]))


class Picture:
    """A parsed graph. Indexing by a name gives the last box that has it."""

    def __init__(self, raw):
        self.root = ElementTree.fromstring(raw)
        self.headings = [text.text for text in self.root.find("*[@id='headings']")]
        self.boxes = []
        for group in self.root.find("*[@id='frames']"):
            rect = group.find(SVG + "rect")
            lengths = (float(rect.get(name)) for name in ("x", "y", "width", "height"))
            self.boxes.append(Box(group.findtext(SVG + "title"), group.findtext(SVG + "text"), *lengths,
                                  rect.get("fill")))
        self.names = [box.title.rpartition(" (")[0] for box in self.boxes]

    def __getitem__(self, name):
        return dict(zip(self.names, self.boxes))[name]

    def says(self, words):
        return any(words in heading for heading in self.headings)


@pytest.fixture
def flame(run):
    return lambda *args, stdin=STACKS: Picture(run("flame", *args, stdin=stdin, status=0).raw)


def test_boxes_are_sorted_by_name_and_stand_on_their_callers(flame):
    picture = flame("--width", 1020, "--height", 20)
    ground = picture["all"].y
    assert [(box.title, box.x, box.width, ground - box.y) for box in picture.boxes] == [
        ("all (100 samples, 100%)", 10, 1000, 0),
        ("idle (10 samples, 10.00%)", 10, 100, 20),
        ("main (90 samples, 90.00%)", 110, 900, 20),
        ("emit (50 samples, 50.00%)", 110, 500, 40),
        ("parse (40 samples, 40.00%)", 610, 400, 40),
        ("lex (30 samples, 30.00%)", 610, 300, 60),
    ]
    assert [box.label for box in picture.boxes] == picture.names
    assert picture.root.get("width") == "1020"
    assert ground + 20 < float(picture.root.get("height"))


def test_inverted_draws_icicles(flame):
    picture = flame("--inverted")
    assert picture.headings[0] == "Icicle Graph"
    assert picture["all"].y < picture["main"].y < picture["parse"].y


@pytest.mark.parametrize("option", ["--invert", "--reverse"])
def test_reverse_starts_from_the_leaves(flame, option):
    assert flame(option).names == ["all", "emit", "main", "idle", "lex", "parse", "main", "parse", "main"]


def test_reshaping_applies(flame):
    assert flame("--focus", "parse", "--hide", "main").names == ["all", "parse", "lex"]


def test_input_order_does_not_matter(run):
    backwards = "".join(reversed(STACKS.splitlines(keepends=True)))
    assert run("flame", stdin=backwards, status=0).raw == run("flame", "--hash", stdin=STACKS).raw


def test_time_shows_rounded_and_exact(flame):
    trace = ("Version: 3.2.0\nFile format: 4\nTRACE START [2024-01-01 00:00:00.000000]\n"
             "1\t0\t0\t0.000000\t100\t{main}\t1\t\t/a.php\t0\t0\n"
             "2\t1\t0\t0.000000\t100\tf\t1\t\t/a.php\t1\t0\n"
             "2\t1\t1\t0.000870\t5100\n1\t0\t1\t0.012345\t5100\n"
             "\t\t\t0.012345\t5100\nTRACE END   [2024-01-01 00:00:00.012345]\n")
    picture = flame(stdin=trace)
    assert picture["{main}"].title == "{main} (12.3 ms = 12,345 µs, 100.00%)"
    assert picture["f"].title == "f (870 µs, 7.05%)"
    assert flame("-m", "memory", stdin=trace)["f"].title == "f (4.88 KiB = 5,000 bytes, 100.00%)"
    assert flame("-m", "calls", stdin=trace)["all"].title == "all (2 calls, 100%)"


def test_a_real_trace_has_the_total_that_top_gives(flame, table):
    trace = ROOT / "examples" / "invoices.xt.zst"
    assert f" {table('top', trace)['total']:,} µs" in flame(trace)["all"].title


@pytest.mark.parametrize("args, stacks, title", [
    ([], "a 6917529027641081855\nb 2305843009213693952\n", "a (6,917,529,027,641,081,855 samples, 75.00%)"),
    ([], "a 0.25\nb 1\n", "a (0.25 samples, 20.00%)"),
    (["--countname", "page faults"], "a 1200\n", "a (1,200 page faults, 100.00%)"),
    (["--factor", "0.5"], "a 3\nb 1\n", "a (1.5 samples, 75.00%)"),
    (["--total", "12"], "a 3\n", "a (3 samples, 25.00%)"),
    (["--total", "2"], "a 3\n", "a (3 samples, 100.00%)"),
])
def test_values_are_exact(flame, args, stacks, title):
    box = flame(*args, stdin=stacks)["a"]
    assert box.title == title
    assert box.width == pytest.approx(11.8 * float(title.rpartition(" ")[2][:-2]))


def test_negative_values_keep_their_size_and_sign(flame):
    picture = flame("--width", 1020, stdin="main;take 60\nmain;free -30\nmain -10\n")
    assert picture["main"].title == "main (20 samples, net of +60 samples and -40 samples, 100.00%)"
    assert picture["free"].title == "free (-30 samples, 30.00%)"
    assert (picture["free"].width, picture["take"].width) == (300, 600)
    assert picture["free"].rgb[2] > picture["free"].rgb[0] and picture["take"].rgb[2] < picture["take"].rgb[0]
    assert picture.says("negative total are blue")
    assert not flame().says("negative")


def test_values_that_cancel_are_still_drawn(flame):
    assert flame(stdin="take 5\nfree -5\n").names == ["all", "free", "take"]


@pytest.mark.parametrize("args, stacks", [([], "a;b 0\n"), ([], "a 5\na -5\n"), (["--ignore", "."], STACKS)])
def test_nothing_to_draw_fails_and_leaves_no_file(run, tmp_path, args, stacks):
    assert "nothing to draw" in run("flame", *args, "-o", tmp_path / "x.svg", stdin=stacks, status=1).stderr
    assert not list(tmp_path.iterdir())


def test_markup_in_names_stays_text(flame):
    names = ["Vec<Pair<A, B>>::push(T&&)", 'operator"" _km', "<&'a str as Show>::show", "a&amp",
             "idx[m[0]]>n", "</title><script>x()</script>", "größe\t日本語", "&<" * 40]
    picture = flame(stdin="".join(f"{name} 1\n" for name in names))
    assert sorted(picture.names[1:]) == sorted(names)
    assert len(picture.root.findall(f".//{SVG}script")) == 1
    label = picture["&<" * 40].label
    assert label.endswith("…") and len(label) > 8 and ("&<" * 40).startswith(label[:-1])


@pytest.mark.parametrize("raw, shown", [
    (b"caf\xe9", "caf\ufffd"), (b"cut\xe6\x97", "cut\ufffd\ufffd"), (b"a\x01\x1bz", "a␁␛z"),
    (b"a\xef\xbf\xbe\xef\xbf\xbf", "a\ufffd\ufffd"), (b"a\xed\xa0\x80", "a\ufffd\ufffd\ufffd"),
    (b"a]]>--><", "a]]>--><"),
])
def test_bytes_that_xml_forbids_are_replaced_everywhere(flame, raw, shown):
    text = raw.decode(errors="surrogateescape")
    options = ["--title", "--subtitle", "--notes", "--countname", "--nametype", "--fonttype"]
    picture = flame(*(word for option in options for word in (option, text)), stdin=b"main;" + raw + b" 1\n")
    assert picture.boxes[2].title == f"{shown} (1 {shown}, 100.00%)"
    assert picture.headings[:2] == [shown, shown]
    assert picture.root.findtext(SVG + "desc") == picture.root.get("font-family") == shown
    assert picture.root.find("*[@id='frames']").get("data-name-type") == shown


def test_random_bytes_give_well_formed_xml(flame):
    chance = random.Random(7)
    alphabet = [byte for byte in range(1, 256) if byte not in b";\n\r"]
    lines = [b"main;f%d_%sx 1\n" % (i, bytes(chance.choices(alphabet, k=30))) for i in range(20)]
    assert len(flame("--from", "folded", stdin=b"".join(lines)).boxes) == 22


def test_a_label_keeps_the_method(flame):
    name = "Vendor\\Package\\Component\\Parser->parse"
    assert flame(stdin=f"{name} 1\n")[name].label == name
    assert flame(stdin=f"{name} 1\nz 9\n")[name].label == "…Parser->parse"
    assert flame(stdin=f"{name} 1\nz 999\n")[name].label is None


@pytest.mark.parametrize("minwidth", ["400", "40%"])
def test_minwidth_keeps_frames_of_exactly_that_width(flame, minwidth):
    picture = flame("--width", 1020, "--minwidth", minwidth)
    assert picture.names == ["all", "main", "emit", "parse"]
    assert picture.says("Frames under 40 samples")
    assert not flame().says("Frames under")


def test_narrow_frames_are_gathered_so_that_they_do_not_pass_for_self_cost(flame):
    picture = flame("--width", 1020, stdin="main 50000\n" + "".join(f"main;f{i} 1\n" for i in range(50000)))
    assert picture.names == ["all", "main", "narrow frames"]
    assert (picture.boxes[2].title, picture.boxes[2].width) == ("narrow frames (not drawn, 50.00%)", 500)


@pytest.mark.parametrize("args, levels", [([], 1000), (["--invert"], 1000), (["--depth", 3], 3)])
def test_deep_stacks_are_cut(flame, args, levels):
    picture = flame(*args, stdin=";".join(f"f{i}" for i in range(12001)) + " 1\n")
    assert picture.names[levels + 1:] == ["deeper frames"]
    assert picture.says(f"deeper than level {levels}")


def test_depth_0_draws_every_level(flame):
    assert len(flame("--depth", 0, stdin=";".join(["f"] * 12001) + " 1\n").boxes) == 12002


def test_long_names_are_cut_between_characters(flame):
    picture = flame(stdin="語" * 14000 + " 1\n")
    assert picture.names[1] == "語" * 340 + "…"
    assert flame(stdin=f"Map<{'int, ' * 300}int>::get(int) 1\n").names[1] == "Map<…>::get(int)"
    assert picture.says("Names are cut")


def test_a_crowded_picture_leaves_out_more_unless_minwidth_is_given(flame):
    stacks = "hot 1000\n" + "".join(f"t{i};{'a;' * 14}z 1\n" for i in range(5000))
    bounded = flame(stdin=stacks)
    assert bounded.names == ["all", "hot", "narrow frames"] and bounded.says("Frames under 2 samples")
    assert len(flame("--minwidth", "0.1", stdin=stacks).boxes) == 2 + 5000 * 16


def test_every_palette_differs(flame):
    palettes = "hot mem io chain java red green aqua yellow purple orange".split()
    stacks = "a;b_[j] 1\n"
    assert len({tuple(box.fill for box in flame("--colors", p, stdin=stacks).boxes) for p in palettes}) == 11


@pytest.mark.parametrize("palette, name, like", [
    ("java", "Ljava/util/Map.get", "green"), ("java", "Heap::grow", "yellow"), ("java", "read", "red"),
    ("java", "run_[j]", "green"), ("java", "get_[i]", "aqua"), ("java", "schedule_[k]", "orange"),
    ("js", "f /app/x.js", "green"), ("js", "Builtin:Sort", "aqua"), ("js", "v8::Run", "yellow"),
    ("perl", "Perl_pp_add", "green"), ("perl", "malloc", "red"), ("wakeup", "f", "aqua"),
])
def test_language_palettes_tell_kinds_of_code_apart(flame, palette, name, like):
    picture = flame(f"--color={palette}", stdin=f"{name} 1\n")
    assert picture.boxes[1].fill == flame("--colors", like, stdin=f"{name} 1\n")[name].fill
    assert picture.names[1] == name.partition("_[")[0]


def test_chain_colours_wakers_apart(flame):
    stacks = "a;--;waker 1\nb;c;d 1\n"
    chain, blue, aqua = (flame("--colors", p, stdin=stacks) for p in ("chain", "blue", "aqua"))
    assert (chain["waker"].fill, chain["d"].fill) == (aqua["waker"].fill, blue["d"].fill)
    assert len(set(chain["--"].rgb)) == 1


def test_background_and_font(flame):
    picture = flame("--bgcolors", "#102030", "--fontsize", "9.5")
    assert {stop.get("stop-color") for stop in picture.root.iter(SVG + "stop")} == {"#102030"}
    assert float(picture.root.get("font-size")) == 9.5


@pytest.mark.parametrize("option, value", [
    ("--width", "0"), ("--width", "wide"), ("--height", "0"), ("--minwidth", "-1"), ("--minwidth", "%"),
    ("--colors", "pink"), ("--bgcolors", "#12345"), ("--fontsize", "0"), ("--fontsize", "1e9"),
    ("--factor", "0"), ("--total", "x"),
])
def test_bad_values_are_wrong_usage(run, option, value):
    result = run("flame", f"{option}={value}", stdin=STACKS, status=2)
    assert option in result.stderr and not result.raw


def test_a_factor_that_overflows_is_an_error(run):
    assert "too large" in run("flame", "--factor", "4", stdin=f"a {2 ** 62}\n", status=1).stderr
