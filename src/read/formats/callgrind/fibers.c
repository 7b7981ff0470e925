/* Xdebug's profiles of programs with Fibers.
 *
 * Each Fiber has a stack of its own, and their returns are interleaved. The block of `Fiber->start`,
 * `->resume`, `->throw` or `Fiber::suspend` marks a switch. The trees that wait for an owner at a switch are
 * parked, and a later block finds its own among them by name and total time.
 *
 * Those four functions also hold all that ran elsewhere until they returned, so their costs are replaced. */
#include "read/formats/callgrind/forest.h"

/* Xdebug rounds each figure, so a tree's total is off by at most its number of calls. Up to NEAR calls, a
 * tree is filed under its total, and otherwise under ANY_TOTAL, where at most MAX_TRIES are compared.
 * Equal calls can take each other's trees, and the last of them then takes the nearest that is left. Beyond
 * FAR that needs a search through all trees, of which a run gets MAX_SEARCHES. */
enum { NEAR = 16, FAR = 256, MAX_TRIES = 4096, MAX_SEARCHES = 256 };
#define ANY_TOTAL UINT64_MAX

static const sm_damage_kind unknown_call = {
    "unknown_call", "a function lists a call that has no block; its cost is missing", false};

enum { STAYS, RESUMES, SUSPENDS, KINDS };

static uint8_t switch_named(sm_slice name)
{
    if (!sm_slice_skip(&name, "php::Fiber"))
        return STAYS;
    if (sm_slice_is(name, "->start") || sm_slice_is(name, "->resume") || sm_slice_is(name, "->throw"))
        return RESUMES;
    return sm_slice_is(name, "::suspend") ? SUSPENDS : STAYS;
}

static sm_status park(sm_callgrind_forest *forest)
{
    for (; forest->parked < forest->roots.count; forest->parked++) {
        sm_callgrind_root *root = &forest->roots.at[forest->parked];
        sm_callgrind_root_key key = {root->name.row, root->calls > NEAR ? ANY_TOTAL : root->total};
        uint32_t row;
        SM_TRY(SM_DICT_INTERN(&forest->keys, &key, &row));
        SM_TRY(SM_VEC_COVER(&forest->latest, forest->keys.count));
        root->earlier = forest->latest.at[row];
        forest->latest.at[row] = (uint32_t)forest->parked + 1;
    }
    return SM_OK;
}

static bool is_call(const sm_callgrind_root *root, const sm_callgrind_call *call)
{
    return !root->is_owned && root->name.row == call->name.row &&
           (uint64_t)call->total.of[0] - root->total + root->calls <= 2 * (uint64_t)root->calls;
}

/* These give a position among the roots plus one, or 0. */
static uint32_t find_under(sm_callgrind_forest *forest, const sm_callgrind_call *call, uint64_t total,
                           bool takes_any)
{
    uint32_t row = SM_DICT_FIND(&forest->keys, &((sm_callgrind_root_key){call->name.row, total}));
    uint32_t *link = row == SM_DICT_MISSING ? &(uint32_t){0} : &forest->latest.at[row];
    for (unsigned tries = 0; *link && tries < MAX_TRIES;) {
        sm_callgrind_root *root = &forest->roots.at[*link - 1];
        if (takes_any ? !root->is_owned : is_call(root, call))
            return *link;
        if (root->is_owned) {
            *link = root->earlier;
        } else {
            link = &root->earlier;
            tries++;
        }
    }
    return 0;
}

static uint32_t find_around(sm_callgrind_forest *forest, const sm_callgrind_call *call, uint64_t reach)
{
    uint32_t found = 0;
    for (uint64_t step = 1; !found && step <= 2 * reach + 1; step++) {
        uint64_t off = step % 2 ? step / 2 : 0 - step / 2;
        found = find_under(forest, call, (uint64_t)call->total.of[0] + off, reach == FAR);
    }
    return found;
}

static uint32_t find(sm_callgrind_forest *forest, const sm_callgrind_call *call)
{
    uint32_t found = find_around(forest, call, NEAR);
    found = found ? found : find_under(forest, call, ANY_TOTAL, false);
    found = found ? found : find_around(forest, call, FAR);
    if (found || forest->searches == MAX_SEARCHES)
        return found;
    forest->searches++;
    uint64_t least = UINT64_MAX;
    for (uint32_t i = 0; i < forest->parked; i++) {
        const sm_callgrind_root *root = &forest->roots.at[i];
        uint64_t off = sm_magnitude((int64_t)(root->total - (uint64_t)call->total.of[0]));
        if (!root->is_owned && root->name.row == call->name.row && off < least) {
            least = off;
            found = i + 1;
        }
    }
    return found;
}

static sm_status adopt_parked(sm_callgrind_forest *forest, sm_sink *sink, const sm_callgrind_call *calls,
                              size_t count)
{
    /* Calls that no switch came between are neighbours. */
    for (size_t before = forest->parked; count-- > 0;) {
        const sm_callgrind_call *call = &calls[count];
        size_t found = before && is_call(&forest->roots.at[before - 1], call) ? before : find(forest, call);
        if (!found) {
            SM_TRY(sm_sink_damage(sink, &unknown_call));
            continue;
        }
        before = found - 1;
        forest->roots.at[before].is_owned = true;
        sm_callgrind_forest_adopt(forest, before, call);
    }
    return SM_OK;
}

sm_status sm_callgrind_fibers_follow(sm_callgrind_forest *forest, sm_callgrind_arcs *arcs,
                                     const sm_callgrind_block *block, size_t *parked)
{
    while (forest->switches.count <= block->routine) {
        sm_string_id name = arcs->routines.rows.at[forest->switches.count].name;
        uint8_t kind = switch_named(sm_profile_text(arcs->sink->profile, name));
        SM_TRY(SM_VEC_PUSH(&forest->switches, kind));
    }
    bool is_switch = forest->switches.at[block->routine] != STAYS;
    if (!(forest->has_fibers |= is_switch))
        return SM_OK;
    size_t root = forest->roots.count, count = block->calls.count;
    while (count && root > forest->parked &&
           is_call(&forest->roots.at[root - 1], &block->calls.at[count - 1])) {
        root--;
        count--;
    }
    /* No block marks the switch back from a Fiber that is destroyed while it is suspended. */
    if (is_switch || (count && root > forest->parked)) {
        SM_TRY(park(forest));
        count = block->calls.count;
    }
    *parked = count;
    forest->unchanged_roots = forest->unchanged_nodes = 0;
    return adopt_parked(forest, arcs->sink, block->calls.at, count);
}

/* Xdebug does not tell what switching itself took. The time of the run that no other function has is the
 * most that it can be, and goes to the calls that resume, in proportion. */
sm_status sm_callgrind_fibers_count_once(sm_callgrind_forest *forest, sm_sink *sink, int64_t run_time)
{
    int64_t of[KINDS] = {0}, before = 0, dealt = 0;
    const sm_callgrind_node *end = forest->nodes.at + forest->nodes.count;
    for (const sm_callgrind_node *node = forest->nodes.at; node < end; node++)
        of[forest->switches.at[node->path.routine]] += node->self.of[0] > 0 ? node->self.of[0] : 0;
    int64_t left = sm_clamp(run_time - of[STAYS], 0, of[RESUMES]);
    for (sm_callgrind_node *node = forest->nodes.at; node < end; node++) {
        uint8_t kind = forest->switches.at[node->path.routine];
        int64_t time = node->self.of[0];
        if (kind != STAYS)
            node->self = (sm_callgrind_costs){0};
        if (kind == RESUMES && time > 0 && of[RESUMES]) {
            before += time;
            node->self.of[0] = (int64_t)((__int128_t)left * before / of[RESUMES]) - dealt;
            dealt += node->self.of[0];
        }
    }
    return sm_sink_note(sink, "fibers",
                        "the program has Fibers; each is a root of its own, and its costs were taken out of "
                        "Fiber->start, ->resume, ->throw and Fiber::suspend");
}
