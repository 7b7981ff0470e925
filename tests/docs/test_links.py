"""Links between the pages lead somewhere, and every page can be reached."""

import re

import pytest
from shell_examples import BLOCK, PAGES, name_of


def prose(page):
    return BLOCK.sub("", page.read_text())


def links(page):
    """The file and the heading of each link within the project."""
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    return [((page.parent / path).resolve() if path else page, heading)
            for path, heading in re.findall(r"\]\(([^:#)]*)#?([^:)]*)\)", text)]


def headings(page):
    titles = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for target, heading in links(page):
        assert target.exists()
        assert not heading or heading in headings(target)


def test_every_page_is_within_two_links_of_the_readme():
    near = {target for target, _ in links(PAGES[0])} & set(PAGES)
    assert set(PAGES[1:]) <= near | {target for page in near for target, _ in links(page)}
