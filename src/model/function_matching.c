/* Matching functions across inputs. */
#include "model/function_matching.h"

#include "base/number.h"

/* For one function of the receiving profile. */
typedef struct sm_suitor {
    uint64_t used_by; /* the date of the last input that used it, itself or through a match */
    uint64_t listed;  /* the date of the last input that used it itself */
    uint64_t round;   /* the date of the next two */
    uint32_t best;    /* the function on the other side that suits it best */
    int64_t score;
} suitor;

/* A function that the incoming input uses, in rows of the receiving profile. */
typedef struct sm_function_use {
    uint32_t function, identity;
    uint32_t own_identity; /* what stands for it within that input */
} function_use;

/* How many functions of one name an input has. */
typedef struct sm_name_count {
    uint64_t input;
    uint32_t count;
} name_count;

typedef struct matching {
    sm_profile *profile;
    sm_function_matcher *matcher;
    uint32_t first_new;
    uint64_t input, round; /* dates */
} matching;

int64_t sm_paths_common_end(sm_slice a, sm_slice b)
{
    for (int64_t count = 0;; count++) {
        sm_slice a_name = sm_slice_basename(a), b_name = sm_slice_basename(b);
        if (!sm_slice_equal(a_name, b_name))
            return count;
        if (a_name.size == a.size || b_name.size == b.size || count == 255)
            return count + 1;
        a.size -= a_name.size + 1;
        b.size -= b_name.size + 1;
    }
}

/* 0 if the two cannot be told to be the same. */
static int64_t likeness_of_paths(const sm_profile *profile, const sm_function *a, const sm_function *b)
{
    int64_t file = sm_paths_common_end(sm_profile_text(profile, a->file), sm_profile_text(profile, b->file));
    int64_t module =
        file ? sm_paths_common_end(sm_profile_text(profile, a->module), sm_profile_text(profile, b->module))
             : 0;
    return module ? (file << 53) + (module << 44) : 0;
}

/* The linker's name tells overloads apart, and outweighs any number of lines. */
static int64_t distance(const sm_function *a, const sm_function *b)
{
    return (int64_t)(a->link_name.row != b->link_name.row) << 43 |
           (llabs((int64_t)a->line - b->line) * 1024 + llabs((int64_t)a->column - b->column));
}

static void index_function(sm_function_matcher *matcher, const sm_profile *profile, uint32_t row)
{
    uint32_t *newest = &matcher->newest.at[profile->functions.at[row].name.row];
    matcher->older.at[row] = *newest;
    *newest = row;
}

/* Of the input's functions that have one identity, that which is most like it becomes its `best`. */
static sm_status list_use(matching *m, const sm_importer *importer, sm_function_id incoming)
{
    const sm_profile *profile = m->profile;
    suitor *suitors = m->matcher->suitors.at;
    uint32_t row = importer->functions.at[incoming.row] - 1;
    if (row == UINT32_MAX || suitors[row].listed == m->input)
        return SM_OK;
    suitors[row].listed = m->input;
    /* A match that the input has brought along can be one step further away. */
    function_use use = {row,
                        sm_profile_identity(profile, sm_profile_identity(profile, (sm_function_id){row})).row,
                        importer->functions.at[sm_profile_identity(importer->from, incoming).row] - 1};
    const sm_function *a = &profile->functions.at[row], *b = &profile->functions.at[use.identity];
    int64_t score = a == b ? INT64_MAX : likeness_of_paths(profile, a, b) - distance(a, b);
    suitor *s = &suitors[use.identity];
    if (s->used_by != m->input || score > s->score)
        *s = (suitor){m->input, s->listed, .best = use.own_identity, score};
    return SM_VEC_PUSH(&m->matcher->uses, use);
}

static sm_status list_uses(matching *m, const sm_importer *importer)
{
    const sm_profile *from = importer->from;
    uint64_t *reached = m->matcher->reached.at;
    m->matcher->uses.count = 0;
    for (const sm_sums *sums = from->parts; sums < from->parts + SM_PART_COUNT; sums++) {
        for (uint32_t i = 0; i < sums->keys.count; i++) {
            for (uint32_t row = sums->keys.at[i].stack.row; row && reached[row] != m->input;
                 row = from->stacks.at[row].parent.row) {
                reached[row] = m->input;
                SM_TRY(list_use(m, importer, from->frames.at[from->stacks.at[row].frame.row].function));
            }
        }
    }
    return SM_OK;
}

/* Undoes the matches that the input shows to be wrong, and counts its functions of each name. */
static void settle_uses(matching *m)
{
    sm_function_matcher *matcher = m->matcher;
    for (size_t i = 0; i < matcher->uses.count; i++) {
        function_use use = matcher->uses.at[i];
        if (matcher->suitors.at[use.identity].best != use.own_identity) {
            m->profile->same_as.at[use.function] = 0;
            use.identity = use.function;
            if (use.function < m->first_new)
                index_function(matcher, m->profile, use.function);
        }
        suitor *s = &matcher->suitors.at[use.identity];
        name_count *name = &matcher->incoming.at[m->profile->functions.at[use.function].name.row];
        *name = (name_count){m->input, (name->input == m->input ? name->count : 0) + (s->round != m->input)};
        s->used_by = s->round = m->input;
    }
}

static void offer(suitor *s, uint64_t round, uint32_t other, int64_t score)
{
    if (score > (s->round == round ? s->score : 0))
        *s = (suitor){s->used_by, s->listed, round, other, score};
}

/* Offers a new function and each free one of its name to each other. */
static void court(matching *m, uint32_t row)
{
    const sm_function *functions = m->profile->functions.at, *function = &functions[row], *before = NULL;
    const uint32_t *older = m->matcher->older.at, newest = m->matcher->newest.at[function->name.row];
    suitor *suitors = m->matcher->suitors.at;
    name_count name = m->matcher->incoming.at[function->name.row];
    bool alone = name.input == m->input && name.count == 1 && !older[newest];
    int64_t paths = 0;
    for (uint32_t other = newest; other; other = older[other]) {
        if (suitors[other].used_by == m->input)
            continue;
        /* A bundle has thousands of anonymous functions in one file. */
        const sm_function *next = &functions[other];
        if (!before || before->file.row != next->file.row || before->module.row != next->module.row)
            paths = likeness_of_paths(m->profile, function, next);
        before = next;
        int64_t score = alone ? 1 : paths ? paths - distance(function, next) : 0;
        offer(&suitors[row], m->round, other, score);
        offer(&suitors[other], m->round, row, score);
    }
}

/* Pairs the functions that prefer each other; returns whether there were any. */
static bool pair_once(matching *m)
{
    sm_profile *profile = m->profile;
    suitor *suitors = m->matcher->suitors.at;
    m->round = ++m->matcher->clock;
    for (uint32_t row = m->first_new; row < profile->functions.count; row++) {
        if (!profile->same_as.at[row])
            court(m, row);
    }
    bool paired = false;
    for (uint32_t row = m->first_new; row < profile->functions.count; row++) {
        uint32_t other = suitors[row].best;
        if (suitors[row].round == m->round && suitors[other].best == row) {
            profile->same_as.at[row] = other;
            suitors[other].used_by = m->input;
            paired = true;
        }
    }
    return paired;
}

static sm_status pair(matching *m, const sm_importer *importer)
{
    enum { MAX_ROUNDS = 8 };
    SM_TRY(SM_VEC_COVER(&m->matcher->suitors, m->profile->functions.count));
    SM_TRY(SM_VEC_COVER(&m->matcher->incoming, m->profile->strings.count));
    SM_TRY(SM_VEC_COVER(&m->matcher->reached, importer->from->stacks.count));
    m->input = ++m->matcher->clock;
    SM_TRY(list_uses(m, importer));
    settle_uses(m);
    for (int round = 0; round < MAX_ROUNDS && pair_once(m);)
        round++;
    return SM_OK;
}

/* An input that is itself a merge brings matches of its own. */
static sm_status inherit(sm_importer *importer, uint32_t first_new)
{
    for (uint32_t row = 0; row < importer->from->same_as.count; row++) {
        sm_function_id function = {row}, identity = {importer->from->same_as.at[row]};
        if (!identity.row)
            continue;
        SM_TRY(sm_import_function(importer, &function));
        SM_TRY(sm_import_function(importer, &identity));
        SM_TRY(SM_VEC_COVER(&importer->to->same_as, importer->to->functions.count));
        if (function.row >= first_new)
            importer->to->same_as.at[function.row] = identity.row;
    }
    return SM_OK;
}

sm_status sm_function_matcher_run(sm_function_matcher *matcher, sm_importer *importer)
{
    sm_profile *profile = importer->to;
    uint32_t first_new = matcher->older.count ? (uint32_t)matcher->older.count : 1;
    SM_TRY(inherit(importer, first_new));
    SM_TRY(SM_VEC_COVER(&matcher->newest, profile->strings.count));
    SM_TRY(SM_VEC_COVER(&matcher->older, profile->functions.count));
    SM_TRY(SM_VEC_COVER(&profile->same_as, profile->functions.count));

    bool contested = matcher->has_matches;
    for (uint32_t row = first_new; row < profile->functions.count; row++)
        contested |= matcher->newest.at[profile->functions.at[row].name.row] != 0;
    if (contested)
        SM_TRY(pair(&(matching){.profile = profile, .matcher = matcher, .first_new = first_new}, importer));

    for (uint32_t row = first_new; row < profile->functions.count; row++) {
        uint32_t *match = &profile->same_as.at[row];
        matcher->has_matches |= *match != 0;
        if (*match)
            *match = sm_profile_identity(profile, (sm_function_id){*match}).row;
        else
            index_function(matcher, profile, row);
    }
    return SM_OK;
}

void sm_function_matcher_fini(sm_function_matcher *matcher)
{
    SM_VEC_FINI(&matcher->newest);
    SM_VEC_FINI(&matcher->older);
    SM_VEC_FINI(&matcher->suitors);
    SM_VEC_FINI(&matcher->incoming);
    SM_VEC_FINI(&matcher->uses);
    SM_VEC_FINI(&matcher->reached);
}
