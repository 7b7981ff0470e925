/* Random mappings over time, against a plain array of what each address holds. */
#include "read/common/address_space.h"

#include "unit.h"

enum { ADDRESSES = 64, CHANGES = 40, SEEDS = 100 };

static sm_status leave_nameless(void *context, const sm_mapping *mapping, uint64_t offset, sm_string_id *name)
{
    (void)context, (void)mapping, (void)offset, (void)name;
    return SM_OK;
}

/* `held` has the number of a change, from 1, or 0. That number is the mapping's time and its file offset. */
static void change(sm_address_space *space, uint64_t *seed, int64_t number, int64_t *held)
{
    uint64_t start = next_random(seed) % ADDRESSES, end = start + 1 + next_random(seed) % (ADDRESSES - start);
    if (next_random(seed) % 4) {
        sm_code_mapping code = {{.start = start, .end = end, .file_offset = (uint64_t)number},
                                .from_ns = number};
        assert_ok(sm_address_space_map(space, code));
        for (uint64_t address = start; address < end; address++)
            held[address] = number;
        return;
    }
    assert_ok(sm_address_space_unmap(space, start, number));
    for (int64_t address = 0, ended = held[start]; address < ADDRESSES; address++)
        held[address] *= held[address] != ended;
}

static void check(sm_address_space *space, int64_t (*held)[ADDRESSES], uint64_t address, int64_t ns)
{
    const sm_profile *profile = space->sink->profile;
    int64_t expected = 0;
    for (int64_t later = ns; !expected && later <= CHANGES; later++)
        expected = held[later][address];
    sm_frame_id frame;
    assert_ok(sm_address_space_frame(space, address, ns, &frame));
    assert_int_equal(profile->mappings.at[profile->frames.at[frame.row].mapping.row].file_offset, expected);
    sm_epoch epoch = sm_address_space_epoch(space, ns);
    assert_true(epoch.from_ns <= ns && ns < epoch.until_ns);
    assert_int_equal(held[epoch.from_ns < 0 ? 0 : epoch.from_ns][address], held[ns][address]);
}

static void a_later_mapping_replaces_what_it_overlaps(void **state)
{
    (void)state;
    for (unsigned round = 0; round < SEEDS; round++) {
        uint64_t seed = round + 1;
        sm_sink sink = {sm_profile_new(), .options = &(sm_read_options){.addresses = true}};
        sm_address_space space = {&sink, .name = leave_nameless};
        int64_t held[CHANGES + 1][ADDRESSES] = {{0}};
        for (int64_t number = 1; number <= CHANGES; number++) {
            memcpy(held[number], held[number - 1], sizeof held[0]);
            change(&space, &seed, number, held[number]);
        }
        for (int64_t ns = 0; ns <= CHANGES; ns++) {
            for (uint64_t address = 0; address < ADDRESSES; address++)
                check(&space, held, address, ns);
        }
        sm_address_space_fini(&space);
        sm_sink_fini(&sink);
        sm_profile_free(sink.profile);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_later_mapping_replaces_what_it_overlaps)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
