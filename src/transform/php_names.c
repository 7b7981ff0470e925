/* Deciding which PHP functions of one common name are the same, and copying the sums under them. */
#include "transform/php_names.h"

#include "model/copy.h"
#include "model/function_matching.h"
#include "model/metric.h"
#include "model/runs.h"
#include "transform/php_common_name.h"
#include "transform/php_spelling.h"

/* The first and last run that has something. Both are one more than the run, so a zeroed span is empty. */
typedef struct span {
    uint32_t first, last;
} span;

/* Functions that are found to be the same form a set, for which one of them stands. */
typedef struct old_function {
    span runs; /* for one that stands for a set, those of all its members */
    bool is_root;
    uint32_t name;     /* the common one: a row of `names` */
    uint32_t stand_in; /* another of its set; 0 if it stands for that */
    uint32_t variant;  /* see join_releases() */
    bool takes_name;   /* its set goes by the common name */
    uint32_t model;    /* the member of its set whose file and line stand for all */
} old_function;

/* A function whose common name differs from its own, or from that of another which gets it. */
typedef struct member {
    uint32_t function, name;
    span runs;
    sm_slice path; /* as its name gives it; perhaps empty */
    uint32_t line;
    uint32_t rank, count, extent; /* among those with its path and runs: how many, and over how many lines */
    bool is_repeat;               /* another release's member speaks for it */
} member;

typedef struct candidate {
    int64_t shared;           /* components of their paths */
    uint32_t distance, delay; /* in lines and in runs */
    uint32_t a, b;            /* functions */
} candidate;

/* The functions whose recorded names differ only in their release folders. */
typedef struct variant {
    const member *first;
    uint32_t run, identity; /* the last run that had one, plus one, and which it had */
    bool has_several, is_ambiguous;
} variant;

typedef struct sm_name_alignment {
    const sm_profile *from;
    sm_php_namer namer;
    old_function *functions;
    SM_VEC(bool) is_renamed; /* by common name: some function had another */
    SM_VEC(member) members;
    SM_VEC(candidate) candidates;
    SM_VEC(variant) variants;
    sm_pool names, variant_keys, paths;
    sm_buffer name;
} aligner;

static sm_slice old_name(const aligner *a, uint32_t function)
{
    return sm_profile_text(a->from, a->from->functions.at[function].name);
}

static void widen(span *runs, span other)
{
    if (other.first && (!runs->first || other.first < runs->first))
        runs->first = other.first;
    if (other.last > runs->last)
        runs->last = other.last;
}

static bool overlap(span a, span b)
{
    return a.first <= b.last && b.first <= a.last;
}

static sm_status survey_stacks(aligner *a)
{
    const sm_profile *from = a->from;
    span *runs = SM_NEW_ARRAY(span, from->stacks.count);
    if (!runs)
        return SM_ERR_MEMORY;
    for (sm_part part = 0; part < SM_PART_COUNT; part++) {
        for (uint32_t row = 0; row < from->parts[part].keys.count; row++) {
            sm_sum_key key = from->parts[part].keys.at[row];
            widen(&runs[key.stack.row], (span){key.run + 1, key.run + 1});
        }
    }
    for (uint32_t row = from->stacks.count; row-- > 1;) {
        sm_stack stack = from->stacks.at[row];
        old_function *function = &a->functions[from->frames.at[stack.frame.row].function.row];
        widen(&runs[stack.parent.row], runs[row]);
        widen(&function->runs, runs[row]);
        function->is_root |= !stack.parent.row;
    }
    free(runs);
    return SM_OK;
}

static uint32_t set_of(aligner *a, uint32_t function)
{
    uint32_t top = function;
    while (a->functions[top].stand_in)
        top = a->functions[top].stand_in;
    for (uint32_t next; function != top; function = next) {
        next = a->functions[function].stand_in;
        a->functions[function].stand_in = top;
    }
    return top;
}

static void join(aligner *a, uint32_t function, uint32_t other)
{
    function = set_of(a, function);
    other = set_of(a, other);
    if (function != other) {
        a->functions[other].stand_in = function;
        widen(&a->functions[function].runs, a->functions[other].runs);
    }
}

/* The key is the recorded name, less every folder that has a digit: r7, 20260301, a commit. */
static sm_status find_variant(aligner *a, uint32_t function)
{
    old_function *f = &a->functions[function];
    a->name.count = 0;
    sm_buffer_add(&a->name, (sm_slice){(const char *)&f->name, sizeof f->name});
    for (sm_slice rest = old_name(a, function), piece; sm_slice_next(&rest, '/', &piece);) {
        sm_slice before = piece, folder = piece;
        sm_slice_cut_last(&before, ':', &folder);
        bool has_digit = false;
        for (size_t i = 0; i < folder.size && rest.at; i++)
            has_digit |= sm_is_digit(folder.at[i]);
        sm_buffer_add(&a->name, has_digit ? sm_slice_between(piece.at, folder.at) : piece);
        sm_buffer_char(&a->name, '/');
    }
    SM_TRY(a->name.status);
    SM_TRY(sm_pool_intern(&a->variant_keys, sm_buffer_slice(&a->name), &f->variant));
    f->variant++; /* 0 is none */
    bool is_known = f->variant < a->variants.count;
    SM_TRY(SM_VEC_COVER(&a->variants, (size_t)f->variant + 1));
    a->variants.at[f->variant].has_several = is_known;
    return SM_OK;
}

static sm_status add_member(aligner *a, uint32_t function)
{
    sm_php_spelling spelling = sm_php_spelling_of(old_name(a, function));
    member m = {function, a->functions[function].name, .runs = a->functions[function].runs};
    a->name.count = 0;
    sm_buffer_add(&a->name,
                  sm_php_place_path(spelling.place.size ? spelling.place : spelling.owner_place, &m.line));
    sm_buffer_replace(&a->name, 0, '\\', '/');
    sm_buffer_replace(&a->name, 0, ' ', '_'); /* as Excimer does */
    SM_TRY(a->name.status);
    uint32_t row;
    SM_TRY(sm_pool_intern(&a->paths, sm_buffer_slice(&a->name), &row));
    m.path = a->paths.at[row];
    SM_TRY(SM_VEC_PUSH(&a->members, m));
    return find_variant(a, function);
}

static sm_status list_members(aligner *a)
{
    const sm_profile *from = a->from;
    for (uint32_t row = 1; row < from->functions.count; row++) {
        old_function *f = &a->functions[row];
        SM_TRY(sm_php_namer_spell(&a->namer, row, f->is_root));
        SM_TRY(sm_pool_intern(&a->names, sm_buffer_slice(&a->namer.name), &f->name));
        SM_TRY(SM_VEC_COVER(&a->is_renamed, (size_t)f->name + 1));
        a->is_renamed.at[f->name] |=
            f->runs.first && !sm_slice_equal(sm_buffer_slice(&a->namer.name), old_name(a, row));
    }
    for (uint32_t row = 1; row < from->functions.count; row++) {
        if (a->functions[row].runs.first && a->is_renamed.at[a->functions[row].name])
            SM_TRY(add_member(a, row));
    }
    return SM_OK;
}

/* Finds the variants of which one run has two functions, such as v1/routes.php and v2/routes.php. */
static void find_ambiguous(aligner *a, uint32_t run, uint32_t *reached)
{
    const sm_profile *from = a->from;
    for (const sm_sums *sums = from->parts; sums < from->parts + SM_PART_COUNT; sums++) {
        for (sm_row_range rows = sm_sums_of_runs(sums, run, run); rows.begin < rows.end; rows.begin++) {
            for (uint32_t row = sums->keys.at[rows.begin].stack.row; row && reached[row] != run + 1;
                 row = from->stacks.at[row].parent.row) {
                reached[row] = run + 1;
                sm_function_id function = from->frames.at[from->stacks.at[row].frame.row].function;
                variant *v = &a->variants.at[a->functions[function.row].variant];
                if (!v->has_several)
                    continue;
                uint32_t identity = sm_profile_identity(from, function).row;
                v->is_ambiguous |= v->run == run + 1 && v->identity != identity;
                v->run = run + 1;
                v->identity = identity;
            }
        }
    }
}

/* Whether the two are among equally many closures at equal distances, as when a file's lines have all
 * shifted. */
static bool have_one_layout(const member *a, const member *b)
{
    return a->count > 2 && a->count == b->count && a->extent == b->extent;
}

/* During a deploy the runs of two releases alternate, so their order cannot show that a file has moved. */
static sm_status join_releases(aligner *a)
{
    const sm_profile *from = a->from;
    /* A run that is the sum of many, from a store, can span a deploy. */
    if (a->variant_keys.count < a->members.count && !sm_profile_has_run_sizes(from)) {
        uint32_t *reached = SM_NEW_ARRAY(uint32_t, from->stacks.count);
        if (!reached)
            return SM_ERR_MEMORY;
        for (uint32_t run = from->run_count > 0; run <= from->run_count; run++)
            find_ambiguous(a, run, reached);
        free(reached);
    }
    for (member *m = a->members.at; m < a->members.at + a->members.count; m++) {
        variant *v = &a->variants.at[a->functions[m->function].variant];
        uint32_t identity = sm_profile_identity(from, (sm_function_id){m->function}).row;
        if (a->functions[identity].name == m->name)
            join(a, identity, m->function);
        v->first = v->first ? v->first : m;
        m->is_repeat =
            m != v->first && !v->is_ambiguous && (m->rank == v->first->rank || !have_one_layout(m, v->first));
        if (m->is_repeat)
            join(a, v->first->function, m->function);
    }
    return SM_OK;
}

/* Paths are in order of their ends, so each comes just before those that end in it. */
static int compare_by_path(const void *left, const void *right)
{
    const member *a = left, *b = right;
    int order = SM_ORDER(a->name, b->name);
    for (size_t i = 1; !order && i <= a->path.size && i <= b->path.size && a->path.at != b->path.at; i++) {
        int x = (unsigned char)a->path.at[a->path.size - i], y = (unsigned char)b->path.at[b->path.size - i];
        order = SM_ORDER(x == '/' ? -1 : x, y == '/' ? -1 : y);
    }
    order = order ? order : SM_ORDER(a->path.size, b->path.size);
    order = order ? order : SM_ORDER(a->line, b->line);
    order = order ? order : SM_ORDER(a->runs.first, b->runs.first);
    return order ? order : SM_ORDER(a->function, b->function);
}

static int compare_by_line(const void *left, const void *right)
{
    const member *a = left, *b = right;
    int order = SM_ORDER(a->line, b->line);
    order = order ? order : SM_ORDER(a->runs.first, b->runs.first);
    return order ? order : compare_by_path(a, b);
}

static int compare_by_runs(const void *left, const void *right)
{
    const member *a = left, *b = right;
    int order = SM_ORDER(a->runs.first, b->runs.first);
    order = order ? order : SM_ORDER(a->runs.last, b->runs.last);
    return order ? order : compare_by_path(a, b);
}

/* Whether `a` is all that some profiler says of `b`: no place, as in {closure}, or its path's end. */
static bool covers(const member *a, const member *b)
{
    size_t start = b->path.size - a->path.size;
    return !a->path.size || (a->path.size <= b->path.size && a->line == b->line &&
                             sm_slice_equal(a->path, sm_slice_from(b->path, start)) &&
                             (!start || b->path.at[start - 1] == '/'));
}

/* Joins what one of the profilers, or one version of PHP, cannot tell apart. The members are in order of
 * paths. */
static void join_covered(aligner *a, const member *first, const member *end)
{
    if (!a->namer.is_mixed && (first->path.size || !end[-1].path.size))
        return;
    for (const member *cover = first, *m = first + 1; m < end; m++) {
        if (covers(cover, m))
            join(a, cover->function, m->function);
        else
            cover = m;
    }
}

static void rank_by_line(member *first, member *end)
{
    qsort(first, (size_t)(end - first), sizeof *first, compare_by_runs);
    for (member *next = first; first < end;) {
        while (next < end && next->name == first->name && next->path.at == first->path.at &&
               next->runs.first == first->runs.first && next->runs.last == first->runs.last)
            next++;
        for (const member *start = first; first < next; first++) {
            first->rank = (uint32_t)(first - start);
            first->count = (uint32_t)(next - start);
            first->extent = next[-1].line - start->line;
        }
    }
}

/* Lines that are added above a file's closures move them all, perhaps past each other's old lines. So the
 * second of three is near the second of three: next to the same line, or before it if all have kept their
 * distances. */
static uint32_t distance_of(const member *a, const member *b)
{
    uint32_t lines = a->line > b->line ? a->line - b->line : b->line - a->line;
    bool has_same_rank = a->count > 1 && a->count == b->count && a->rank == b->rank;
    if (has_same_rank && have_one_layout(a, b))
        return 0;
    return !lines ? 1 : has_same_rank ? 2 : lines + 2;
}

/* Only neighbours in an order are tried, so that the work does not grow with the square of their number. */
static sm_status add_candidates(aligner *a, member *first, member *end,
                                int (*compare)(const void *, const void *))
{
    enum { NEIGHBOURS = 64 };
    qsort(first, (size_t)(end - first), sizeof *first, compare);
    for (const member *x = first; x < end; x++) {
        for (const member *y = x + 1; y < end && y - x <= NEIGHBOURS; y++) {
            if (overlap(a->functions[set_of(a, x->function)].runs, a->functions[set_of(a, y->function)].runs))
                continue;
            uint32_t delay =
                x->runs.last < y->runs.first ? y->runs.first - x->runs.last : x->runs.first - y->runs.last;
            SM_TRY(
                SM_VEC_PUSH(&a->candidates, (candidate){sm_paths_common_end(x->path, y->path),
                                                        distance_of(x, y), delay, x->function, y->function}));
        }
    }
    return SM_OK;
}

static int compare_candidates(const void *left, const void *right)
{
    const candidate *a = left, *b = right;
    int order = SM_ORDER(b->shared, a->shared);
    order = order ? order : SM_ORDER(a->distance, b->distance);
    order = order ? order : SM_ORDER(a->delay, b->delay);
    order = order ? order : SM_ORDER(a->a, b->a);
    return order ? order : SM_ORDER(a->b, b->b);
}

/* A function has moved if one spelling is gone when another first shows. The likeliest pairs go first. */
static sm_status join_moved(aligner *a, member *first, member *end)
{
    a->candidates.count = 0;
    member *all_end = end;
    end = first;
    for (member *m = first; m < all_end; m++) {
        member moved = *m;
        if (!moved.is_repeat) {
            *m = *end;
            *end++ = moved;
        }
    }
    SM_TRY(add_candidates(a, first, end, compare_by_path));
    SM_TRY(add_candidates(a, first, end, compare_by_line));
    if (a->candidates.count)
        qsort(a->candidates.at, a->candidates.count, sizeof(candidate), compare_candidates);
    for (size_t i = 0; i < a->candidates.count; i++) {
        uint32_t x = set_of(a, a->candidates.at[i].a), y = set_of(a, a->candidates.at[i].b);
        if (!overlap(a->functions[x].runs, a->functions[y].runs))
            join(a, x, y);
    }
    return SM_OK;
}

/* The choice must not depend on the order of rows. */
static int compare_models(const void *left, const void *right, void *context)
{
    const sm_profile *from = context;
    const member *a = left, *b = right;
    const sm_function *x = &from->functions.at[a->function], *y = &from->functions.at[b->function];
    int order = SM_ORDER(!x->file.row, !y->file.row);
    order = order ? order : SM_ORDER(b->runs.last, a->runs.last);
    order = order ? order : sm_profile_compare_texts(from, x->file, y->file);
    order = order ? order : sm_profile_compare_texts(from, x->module, y->module);
    order = order ? order : SM_ORDER(x->line, y->line);
    return order ? order : sm_profile_compare_texts(from, x->name, y->name);
}

static void choose_models(aligner *a, member *first, member *end)
{
    qsort_r(first, (size_t)(end - first), sizeof *first, compare_models, (void *)a->from);
    size_t sets = 0;
    bool has_moved = false;
    for (const member *m = first; m < end; m++) {
        old_function *set = &a->functions[set_of(a, m->function)];
        sets += !set->model;
        set->model = set->model ? set->model : m->function;
        has_moved |= !sm_slice_equal(old_name(a, m->function), old_name(a, first->function));
    }
    a->functions[set_of(a, first->function)].takes_name = sets == 1 && (has_moved || !a->namer.is_all_xhprof);
}

static sm_status match_members(aligner *a)
{
    if (!a->members.count)
        return SM_OK;
    rank_by_line(a->members.at, a->members.at + a->members.count);
    SM_TRY(join_releases(a));
    qsort(a->members.at, a->members.count, sizeof(member), compare_by_path);
    for (member *first = a->members.at, *end = first, *last = first + a->members.count; first < last;
         first = end) {
        while (end < last && end->name == first->name)
            end++;
        join_covered(a, first, end);
        SM_TRY(join_moved(a, first, end));
        choose_models(a, first, end);
    }
    return SM_OK;
}

static sm_status rewrite_frame(sm_importer *importer, sm_frame_id id, sm_u32_vec *frames)
{
    aligner *a = importer->context;
    const old_function *set = &a->functions[set_of(a, a->from->frames.at[id.row].function.row)];
    uint32_t model = set->model ? set->model : sm_profile_function_of(a->from, id).row;
    return sm_import_frame_as(importer, id, a->from->functions.at[model],
                              set->takes_name ? &a->names.at[set->name] : NULL, frames);
}

sm_status sm_name_alignment_new(const sm_profile *profile, sm_name_alignment **alignment)
{
    aligner *a = *alignment = calloc(1, sizeof *a);
    if (!a || !(a->functions = SM_NEW_ARRAY(old_function, profile->functions.count)))
        return SM_ERR_MEMORY;
    a->from = profile;
    SM_TRY(survey_stacks(a));
    SM_TRY(sm_php_namer_init(&a->namer, a->from));
    SM_TRY(list_members(a));
    return match_members(a);
}

sm_status sm_name_alignment_apply(sm_name_alignment *alignment, sm_profile **profile)
{
    sm_profile *aligned;
    if (!alignment->members.count)
        return SM_OK;
    SM_TRY(sm_profile_copy_with((sm_importer){*profile, .rewrite = rewrite_frame, .context = alignment},
                                false, NULL, &aligned));
    sm_profile_free(*profile);
    *profile = aligned;
    return SM_OK;
}

void sm_name_alignment_free(sm_name_alignment *a)
{
    if (!a)
        return;
    sm_pool_fini(&a->names);
    free(a->functions);
    SM_VEC_FINI(&a->is_renamed);
    SM_VEC_FINI(&a->members);
    SM_VEC_FINI(&a->candidates);
    SM_VEC_FINI(&a->variants);
    sm_pool_fini(&a->variant_keys);
    sm_pool_fini(&a->paths);
    sm_php_namer_fini(&a->namer);
    sm_buffer_fini(&a->name);
    free(a);
}
