"""One question has one answer: each front end gives the oracle's, for each query of each fixture.

    pytest tests/parity -k 'http and namesakes'

A failure lists the parts that differ, and the options and inputs to give to the command.
"""

import shlex
from collections import Counter
from functools import cache

import parity_oracle
import pytest
from parity_fixtures import FIXTURES
from parity_front_ends import FRONT_ENDS, arguments, command_tree

pytestmark = pytest.mark.slow

CASES = [pytest.param(fixture, front_end, query, id=f"{front_end.name}-{fixture.name}-{query}")
         for fixture in FIXTURES for front_end in FRONT_ENDS for query in fixture.queries
         if front_end.takes(query)]


def attempt(function, *values):
    """Gives the error in place of a result, so that one query's failure is not that of its whole batch."""
    try:
        return function(*values)
    except AssertionError as error:
        return error
    except KeyError as error:
        return AssertionError(f"a reply lacks {error}")


class Matrix:
    """Makes each file, expected answer and batch of answers once, when a case first needs it."""

    def __init__(self, folders):
        self.inputs = cache(lambda fixture: fixture.write(folders.mktemp(fixture.name)))
        self.estimate = cache(lambda fixture, query: command_tree(fixture, self.inputs(fixture), query))
        self.expected = cache(lambda fixture, query: attempt(
            parity_oracle.answer, fixture, query, lambda whole: self.estimate(fixture, whole)))
        self.batch = cache(lambda fixture, front_end: attempt(self.ask_all, fixture, front_end))

    def ask_all(self, fixture, front_end):
        queries = list(filter(front_end.takes, fixture.queries))
        with front_end.open(fixture, self.inputs(fixture), queries) as ask:
            return {query: attempt(ask, query) for query in queries}

    def actual(self, fixture, front_end, query):
        batch = self.batch(fixture, front_end)
        return batch if isinstance(batch, Exception) else batch[query]


@pytest.fixture(scope="module")
def matrix(tmp_path_factory):
    return Matrix(tmp_path_factory)


def tally(part):
    """A part as a multiset of rows. Means are printed to six places, and those errors add up."""
    rows = part if isinstance(part, list) else [(part,)]
    return Counter(tuple(round(cell, 3) if isinstance(cell, float) else cell for cell in row) for row in rows)


def differences(actual, expected, front_end):
    for name, part in actual.items():
        wanted = expected[name]
        if front_end.is_viewer and name in ("tree", "inverted tree"):
            wanted = [(path, cost, total, calls) for path, cost, total, calls in wanted if total]
        got, wanted = tally(part), tally(wanted)
        for verb, rows in ("has", got - wanted), ("lacks", wanted - got):
            yield from (f"{name} {verb} {', '.join(map(repr, row))}" for row in rows)


@pytest.mark.parametrize("fixture, front_end, query", CASES)
def test_answer_is_the_oracles(matrix, fixture, front_end, query):
    actual, expected = matrix.actual(fixture, front_end, query), matrix.expected(fixture, query)
    if isinstance(actual, Exception):
        faults = [str(actual)]
    elif isinstance(expected, Exception):
        faults = [f"the command gave no sound estimate of stacks: {expected}"]
    else:
        faults = list(differences(actual, expected, front_end))
    if faults:
        faults.append(shlex.join(arguments(query) + matrix.inputs(fixture)))
        pytest.fail("\n".join(faults), pytrace=False)
