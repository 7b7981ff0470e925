"""Wall time in perf.data. Times are in ms, and each stack is one frame, called after its file."""

import struct

import perf_data as pd
import pytest
from perf_data import Event, Recording

MS = 10**6
PLACES = {"work": 0x1000, "lock": 0x2000, "read": 0x3000}
CLOCK, CYCLES = Event(flags=pd.SWITCH_RECORDS), Event("cycles", 0, flags=pd.SWITCH_RECORDS)
SWITCHES = Event("context-switches", config=3)
TRACEPOINT = Event("sched:sched_switch", 2, fields=pd.USUAL | pd.RAW)


class Threads(Recording):
    def __init__(self, *events):
        super().__init__(*events)
        self.features[1] = pd.SCHED_SWITCH
        self.comm(0, 7, "p").fork(0, (7, 8), 7)
        for name, start in PLACES.items():
            self.map(0, 7, start, 0x1000, f"/none/{name}")

    def tick(self, ms, tid=7, period=10 * MS):
        return self.sample(ms * MS, (7, tid), [PLACES["work"]], period)

    def block(self, ms, place, tid=7, then=0, state=1):
        return self.sample(ms * MS, (7, tid), [PLACES[place]], event=len(self.events) - 1,
                           raw=struct.pack("<8xiii", tid, state, then))

    def leave(self, ms, tid=7, **how):
        return self.switch(ms * MS, (7, tid), True, **how)

    def resume(self, ms, tid=7):
        return self.switch(ms * MS, (7, tid), False)


@pytest.fixture(params=["file", "pipe"])
def times(run, request):
    def folded(recording, metric="wall"):
        data = getattr(recording, request.param)()
        lines = run("fold", "-m", metric, stdin=data, status=0).lines
        assert run("fold", "-m", metric, "--where", "true", stdin=data).lines == lines
        return {stack[2:]: int(value) / MS for stack, value in map(str.split, lines)}

    return folded


@pytest.mark.parametrize("blocking", [SWITCHES, TRACEPOINT], ids=["switches", "tracepoint"])
def test_a_wait_goes_to_the_stack_that_blocked(times, table, blocking):
    r = Threads(CLOCK, blocking).tick(10).block(12, "lock").leave(12).block(13, "read", 8).leave(13, 8)
    r.resume(52).tick(60).block(61, "work", state=0).leave(61, is_preempted=True).resume(64).resume(113, 8)
    assert times(r) == {"[lock]": 40, "[read]": 100, "[work]": 23}
    assert times(r, "off-cpu") == {"[lock]": 40, "[read]": 100, "[work]": 3}
    assert times(r, "blocked") == {"[lock]": 40, "[read]": 100}
    assert times(r, "cpu") == {"[work]": 20}
    rows = table("events", "--where", "`off-cpu` > 0", stdin=r.file())["rows"]
    assert [(row["ts"] / MS, row["tid"], row["event"]) for row in rows] == [
        (12, 7, "blocked"), (13, 8, "blocked"), (61, 7, "preempted")]
    assert not any(metric["estimated"] for metric in table("info", stdin=r.file())["metrics"])


def test_a_wait_without_a_sample_blames_no_function(times, run):
    r = Threads(CLOCK).resume(1).leave(2).resume(7).tick(10).leave(12).resume(52)
    assert times(r) == {"[off-cpu]": 45, "[work]": 10}
    result = run("top", stdin=r.file())
    assert result.stdout.startswith("Total period") and "most waits have no stack" in result.stderr


def test_cycles_share_out_the_time_on_the_cpu(times):
    r = Threads(CYCLES, SWITCHES).resume(1).tick(4).block(6, "lock").leave(6).resume(16).tick(17).tick(22)
    assert times(r) == {"[lock]": 10, "[work]": 11}
    assert times(r, "cpu") == {"[work]": 11}


def test_without_a_sampling_event_time_on_the_cpu_has_no_stack(times):
    r = Threads(Event("cs", config=3, flags=pd.SWITCH_RECORDS)).resume(1).block(6, "lock").leave(6).resume(16)
    assert times(r.exit(18 * MS, 7)) == {"[lock]": 10, "[on-cpu]": 7}


def test_a_wait_that_never_ends_lasts_to_the_end_but_not_after_an_exit(times):
    r = Threads(CLOCK, SWITCHES).block(5, "lock").leave(5).fork(6 * MS, (7, 9), 7).exit(7 * MS, (7, 9))
    assert times(r.block(8, "read", 9).leave(8, 9).tick(50, 8)) == {"[lock]": 45, "[work]": 10}


def test_a_sample_ends_a_wait_whose_end_was_lost_unless_it_comes_with_the_switch(times):
    r = Threads(CLOCK, SWITCHES).block(5, "lock").leave(5).tick(5).resume(25).block(30, "read").leave(30)
    assert times(r.tick(47).tick(57)) == {"[lock]": 20, "[read]": 7, "[work]": 30}


def test_sched_switch_of_whole_cpus_is_exact(times, table):
    r = Threads(Event(), TRACEPOINT).tick(10).block(12, "lock", then=8).block(20, "work", 8, then=0, state=0)
    r.sample(42 * MS, 0, [1], event=1, raw=struct.pack("<8xiii", 0, 0, 7)).block(45, "read", then=8).tick(46,
                                                                                                          8)
    assert times(r) == {"[lock]": 30, "[work]": 45, "[read]": 1}
    assert times(r, "blocked") == {"[lock]": 30, "[read]": 1}
    assert not any(metric["estimated"] for metric in table("info", stdin=r.file())["metrics"])


def test_sched_switch_of_one_process_is_an_estimate(times, table):
    r = Threads(Event(), TRACEPOINT).tick(10).block(12, "lock", then=99).tick(62)
    assert times(r) == {"[lock]": 40, "[work]": 20}
    estimated = {m["name"] for m in table("info", stdin=r.file())["metrics"] if m["estimated"]}
    assert estimated == {"wall", "off-cpu", "blocked"}


def test_a_sched_switch_that_stands_for_several_makes_an_estimate(table):
    r = Threads(TRACEPOINT).sample(MS, 7, [1], period=4, raw=struct.pack("<8xiii", 7, 1, 8))
    assert table("top", "-m", "wall", stdin=r.block(5, "lock", 8, then=7).file())["estimated"]


def test_the_sums_of_off_cpu(times):
    r = Threads(Event(), Event("offcpu-time", config=10)).tick(10)
    assert times(r.sample(2**64 - 2**32, 7, [PLACES["lock"]], 70 * MS, event=1)) == {"[lock]": 70,
                                                                                     "[work]": 10}


def test_a_recording_without_switches_says_how_to_get_them(run):
    assert "--switch-events" in run("top", "-m", "wall", stdin=Threads().tick(1).file(), status=1).stderr
