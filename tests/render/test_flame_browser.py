"""The flame graph's script, driven with real clicks and keys in Debian's Chromium."""

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

LONG = "App\\Syntax\\Tokenizer->readTheNextTokenFromTheInput"
STACKS = f"main;parse;parse;{LONG} 5\nmain;parse;Lex 25\nmain;parse 10\nmain;emit 50\nidle 10\n"


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    # Chromium's sandbox does not start as root, which is how containers run tests.
    for argument in ("--headless=new", "--no-sandbox", "--disable-dev-shm-usage", "--window-size=1100,700",
                     "--disable-background-networking"):
        options.add_argument(argument)
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    with webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options) as driver:
        yield driver


class Page:
    def __init__(self, browser):
        self.browser = browser

    def __getitem__(self, element_id):
        return self.browser.find_element(By.CSS_SELECTOR, f"#{element_id}")

    def text(self, element_id):
        return self[element_id].get_property("textContent")

    def boxes(self):
        """What is on the screen, depth first."""
        return self.browser.execute_script("""
            return [...document.querySelectorAll("#frames g")].map((group) => {
              const rect = group.querySelector("rect"), label = group.querySelector("text");
              const {x, width} = rect.getBoundingClientRect();
              return {rect, x: Math.round(x), width: Math.round(width), shown: width > 0,
                      name: group.firstChild.textContent.split(" (")[0], fill: getComputedStyle(rect).fill,
                      label: label?.textContent, labelWidth: label?.getBoundingClientRect().width ?? 0};
            }).filter((box) => box.shown);""")

    def places(self):
        return [(box["name"], box["x"], box["width"]) for box in self.boxes()]

    def box(self, name):
        return next(box for box in self.boxes() if box["name"] == name)

    def click(self, name):
        self.box(name)["rect"].click()

    def press(self, keys):
        ActionChains(self.browser, duration=0).send_keys(keys).perform()

    def search(self, pattern):
        ActionChains(self.browser).key_down(Keys.CONTROL).send_keys("f").key_up(Keys.CONTROL).perform()
        self.press(pattern)
        return self.text("matched")


@pytest.fixture
def show(browser, run, tmp_path):
    def open_graph(*args, stdin=STACKS, query=""):
        path = tmp_path / "graph.svg"
        run("flame", "--width", 1020, *args, "-o", path, stdin=stdin, status=0)
        browser.get(path.as_uri() + query)
        return Page(browser)

    yield open_graph
    assert browser.get_log("browser") == []


@pytest.mark.parametrize("args", [[], ["--inverted"]])
def test_zoom_keeps_ancestors_and_resets(show, args):
    page = show(*args)
    whole = page.places()
    assert not page["unzoom"].is_enabled()
    page.click("parse")
    assert page.places() == [("all", 10, 1000), ("main", 10, 1000), ("parse", 10, 1000), ("Lex", 10, 625),
                             ("parse", 635, 125), (LONG, 635, 125)]
    page.click("main")
    assert [name for name, _, _ in page.places()] == [name for name, _, _ in whole if name != "idle"]
    for reset in (page["unzoom"].click, lambda: page.press(Keys.ESCAPE), lambda: page.click("all")):
        page.click("Lex")
        assert len(page.places()) == 4
        reset()
        assert page.places() == whole


def test_labels_are_refitted_and_details_follow_the_pointer(show):
    page = show("--nametype", "Method:")
    narrow = page.box(LONG)["label"]
    assert narrow.startswith("Tok") and narrow.endswith("…")
    assert all(box["labelWidth"] < box["width"] for box in page.boxes())
    page.click(LONG)
    assert page.box(LONG)["label"] == LONG
    ActionChains(page.browser, duration=0).move_to_element(page.box("main")["rect"]).perform()
    assert (page.text("details"), page.text("amounts")) == ("Method: main", "(90 samples, 90.00%)")
    page.press(Keys.ESCAPE)
    assert page.box(LONG)["label"] == narrow


def test_search_counts_nested_matches_once(show):
    page = show()
    plain = page.boxes()
    assert page.search("^parse$|Lex") == "Matched: 40.00%"
    changed = [box["name"] for box, before in zip(page.boxes(), plain) if box["fill"] != before["fill"]]
    assert changed == ["parse", "Lex", "parse"]
    assert page.search("samples|all") == "Matched: 0.00%"
    assert page.search("lex") == "Matched: 0.00%"
    page["case"].click()
    assert page.text("matched") == "Matched: 25.00%"
    page.click("parse")
    assert page.text("matched") == "Matched: 25.00%; in this zoom: 62.50%"
    assert "Invalid regular expression" in page.search("(")
    page.search("emit")
    page.press(Keys.ESCAPE * 2)
    assert page.text("matched") == "" and page.boxes() == plain


def test_search_admits_what_is_not_drawn(show):
    page = show("--minwidth", "20%", query="?s=emit")
    assert page.text("matched") == "Matched: 50.00% (up to 65.00% with frames not drawn)"
    assert page.search("main") == "Matched: 90.00% (up to 100.00% with frames not drawn)"


def test_names_stay_text_and_whole(show):
    name = "😀<img src=x onerror=alert(1)>]]>\x01&amp"
    page = show(stdin=f"{name} 1\nother 3\n")
    assert page.search("&amp$") == "Matched: 25.00%"
    page.click(name.replace("\x01", "␁"))
    assert page.text("details") == "Function: " + name.replace("\x01", "␁")


def test_a_tall_graph_opens_at_its_root_and_keeps_the_bar_in_sight(show):
    page = show(stdin=";".join(f"f{i}" for i in range(200)) + " 1\n")
    in_sight = "const r = arguments[0].getBoundingClientRect(); return r.top > 0 && r.bottom <= innerHeight"
    assert page.browser.execute_script(in_sight, page.box("all")["rect"])
    page.browser.execute_async_script("addEventListener('scroll', () => arguments[0]()); scrollTo(0, 500)")
    assert not page.browser.execute_script(in_sight, page.box("all")["rect"])
    assert page.browser.execute_script(in_sight, page["search"])
