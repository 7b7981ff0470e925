/* Matching functions across inputs. */
#include "model/namesakes.h"

#include "base/number.h"

/* For one function of the receiving profile. */
typedef struct suitor {
    bool used;     /* by the incoming input, itself or through a match */
    uint32_t best; /* the function on the other side that suits it best */
    int64_t score;
} suitor;

typedef struct matching {
    sm_profile *profile;
    sm_namesakes *namesakes;
    uint32_t first_new;
    suitor *suitors;
    uint32_t *incoming; /* by name: how many functions the incoming input has */
} matching;

/* How many whole components two paths share at their ends; two absent paths share one. */
static int64_t shared_components(sm_slice a, sm_slice b)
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
static int64_t likeness(const sm_profile *profile, const sm_function *a, const sm_function *b)
{
    int64_t file = shared_components(sm_profile_text(profile, a->file), sm_profile_text(profile, b->file));
    int64_t module =
        shared_components(sm_profile_text(profile, a->module), sm_profile_text(profile, b->module));
    if (!file || !module)
        return 0;
    int64_t distance = llabs((int64_t)a->line - b->line) * 1024 + llabs((int64_t)a->column - b->column);
    return (file << 53) + (module << 44) - distance;
}

static sm_status mark_used(matching *m, sm_importer *importer)
{
    const sm_profile *from = importer->from;
    bool *reached = SM_NEW_ARRAY(bool, from->stacks.count);
    if (!reached)
        return SM_ERR_MEMORY;
    for (const sm_sums *sums = from->parts; sums < from->parts + SM_PART_COUNT; sums++) {
        for (uint32_t row = 0; row < sums->keys.count; row++)
            reached[sums->keys.at[row].stack.row] = true;
    }
    for (uint32_t row = from->stacks.count; row-- > 1;) {
        if (!reached[row])
            continue;
        sm_stack stack = from->stacks.at[row];
        reached[stack.parent.row] = true;
        uint32_t imported = importer->functions.at[from->frames.at[stack.frame.row].function.row];
        uint32_t function =
            imported ? sm_profile_identity(m->profile, (sm_function_id){imported - 1}).row : 0;
        m->incoming[m->profile->functions.at[function].name.row] += !m->suitors[function].used;
        m->suitors[function].used = true;
    }
    free(reached);
    return SM_OK;
}

static void offer(suitor *s, uint32_t other, int64_t score)
{
    if (score > s->score) {
        s->score = score;
        s->best = other;
    }
}

/* Pairs the functions that prefer each other; returns whether there were any. */
static bool pair_once(matching *m)
{
    sm_profile *profile = m->profile;
    const uint32_t *older = m->namesakes->older.at;
    for (uint32_t row = 0; row < profile->functions.count; row++)
        m->suitors[row] = (suitor){.used = m->suitors[row].used};
    for (uint32_t row = m->first_new; row < profile->functions.count; row++) {
        const sm_function *function = &profile->functions.at[row];
        uint32_t newest = profile->same_as.at[row] ? 0 : m->namesakes->newest.at[function->name.row];
        bool alone = m->incoming[function->name.row] == 1 && !older[newest];
        for (uint32_t other = newest; other; other = older[other]) {
            if (m->suitors[other].used)
                continue;
            int64_t score = alone ? 1 : likeness(profile, function, &profile->functions.at[other]);
            offer(&m->suitors[row], other, score);
            offer(&m->suitors[other], row, score);
        }
    }
    bool paired = false;
    for (uint32_t row = m->first_new; row < profile->functions.count; row++) {
        uint32_t other = m->suitors[row].best;
        if (other && m->suitors[other].best == row) {
            profile->same_as.at[row] = other;
            paired = m->suitors[other].used = true;
        }
    }
    return paired;
}

static sm_status pair(matching *m, sm_importer *importer)
{
    enum { MAX_ROUNDS = 8 };
    m->suitors = SM_NEW_ARRAY(suitor, m->profile->functions.count);
    m->incoming = SM_NEW_ARRAY(uint32_t, m->profile->strings.count);
    sm_status status = m->suitors && m->incoming ? mark_used(m, importer) : SM_ERR_MEMORY;
    for (int round = 0; !status && round < MAX_ROUNDS && pair_once(m);)
        round++;
    free(m->suitors);
    free(m->incoming);
    return status;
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

sm_status sm_namesakes_match(sm_namesakes *namesakes, sm_importer *importer)
{
    sm_profile *profile = importer->to;
    uint32_t first_new = namesakes->older.count ? (uint32_t)namesakes->older.count : 1;
    SM_TRY(inherit(importer, first_new));
    SM_TRY(SM_VEC_COVER(&namesakes->newest, profile->strings.count));
    SM_TRY(SM_VEC_COVER(&namesakes->older, profile->functions.count));
    SM_TRY(SM_VEC_COVER(&profile->same_as, profile->functions.count));

    bool contested = false;
    for (uint32_t row = first_new; row < profile->functions.count; row++)
        contested |= namesakes->newest.at[profile->functions.at[row].name.row] != 0;
    if (contested)
        SM_TRY(
            pair(&(matching){.profile = profile, .namesakes = namesakes, .first_new = first_new}, importer));

    for (uint32_t row = first_new; row < profile->functions.count; row++) {
        uint32_t *match = &profile->same_as.at[row];
        uint32_t *newest = &namesakes->newest.at[profile->functions.at[row].name.row];
        if (*match) {
            *match = sm_profile_identity(profile, (sm_function_id){*match}).row;
        } else {
            namesakes->older.at[row] = *newest;
            *newest = row;
        }
    }
    return SM_OK;
}

void sm_namesakes_fini(sm_namesakes *namesakes)
{
    SM_VEC_FINI(&namesakes->newest);
    SM_VEC_FINI(&namesakes->older);
}
