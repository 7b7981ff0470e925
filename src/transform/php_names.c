/* Giving a PHP function one name: survey the spellings, rename each function once, then copy the sums. */
#include "transform/php_names.h"

#include "model/import.h"
#include "model/metric.h"
#include "transform/php_spelling.h"

/* What the sources and their names show. */
enum {
    XHPROF = 1,
    XDEBUG = 2,
    EXCIMER = 4,
    PROFILERS = XHPROF | XDEBUG | EXCIMER,
    SEVERAL_FORMATS = 8,
    BARE_INCLUDE = 16,          /* an include without its file */
    FILELESS_CLOSURE = 32,      /* XHProf's */
    BARE_CLOSURE = 64,          /* XHProf's before PHP 8.4 */
    BARE_WITH_NAMESPACE = 128,  /* Ns\{closure} */
    PLACED_WITH_NAMESPACE = 256 /* Ns\{closure:/f.php:8-9}, which Xdebug writes before PHP 8.4 */
};

/* The first and last run that has something. Both are one more than the run, so a zeroed span is empty. */
typedef struct span {
    uint32_t first, last;
} span;

typedef struct old_function {
    span runs;
    bool is_root;
    sm_string_id name; /* the new one, in the result */
} old_function;

/* The functions that get one name. */
typedef struct group {
    uint32_t model; /* the one whose file and line stand for all */
    uint32_t latest_first, earliest_last;
    bool is_renamed, has_several_names;
} group;

enum { IN_CLASS = 1, IN_FILE = 2 };

typedef struct aligner {
    sm_importer importer;
    unsigned seen;
    bool is_mixed;
    old_function *functions;
    SM_VEC(group) groups; /* by name in the result */
    sm_pool homes;        /* of closures: classes without namespace, and files without ".php" */
    sm_u32_vec home_uses; /* by home: IN_CLASS, IN_FILE or both */
    sm_buffer name;
} aligner;

static sm_slice old_name(const aligner *a, uint32_t function)
{
    return sm_profile_text(a->importer.from, a->importer.from->functions.at[function].name);
}

static void widen(span *runs, span other)
{
    if (other.first && (!runs->first || other.first < runs->first))
        runs->first = other.first;
    if (other.last > runs->last)
        runs->last = other.last;
}

static sm_status survey_stacks(aligner *a)
{
    const sm_profile *from = a->importer.from;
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

static void survey_sources(aligner *a)
{
    const sm_profile *from = a->importer.from;
    for (size_t i = 0; i < from->sources.count; i++) {
        sm_slice format = sm_profile_text(from, from->sources.at[i].format);
        const char *producer = sm_profile_text(from, from->sources.at[i].producer).at;
        a->seen |= sm_slice_starts(format, "xhprof") ? XHPROF : 0;
        a->seen |= strcasestr(producer, "xdebug") ? XDEBUG : 0;
        a->seen |= strcasestr(producer, "excimer") ? EXCIMER : 0;
        a->seen |= from->sources.at[i].format.row != from->sources.at[0].format.row ? SEVERAL_FORMATS : 0;
    }
}

/* XHProf knows a closure's class and Excimer its file, and by convention those have the same name. */
static sm_status find_home(aligner *a, const sm_php_spelling *closure, uint32_t *home)
{
    sm_slice name = closure->owner, rest = name;
    sm_slice_cut_last(&rest, '\\', &name);
    if (!name.size) {
        name = sm_php_place_anchor(closure->place);
        sm_slice_cut_last(&name, '.', &rest);
    }
    SM_TRY(sm_pool_intern(&a->homes, name, home));
    return SM_VEC_COVER(&a->home_uses, (size_t)*home + 1);
}

static sm_status survey_closure(aligner *a, const sm_php_spelling *closure)
{
    if (!closure->place.size)
        a->seen |= FILELESS_CLOSURE | BARE_CLOSURE | (closure->word.size ? BARE_WITH_NAMESPACE : 0);
    else if (sm_slice_ends(sm_php_place_anchor(closure->place), "()"))
        a->seen |= FILELESS_CLOSURE;
    else
        a->seen |= (closure->word.size ? PLACED_WITH_NAMESPACE : 0) |
                   (sm_slice_ends(closure->place, ")") ? EXCIMER : 0);
    uint32_t home;
    SM_TRY(find_home(a, closure, &home));
    a->home_uses.at[home] |= closure->owner.size ? IN_CLASS : IN_FILE;
    return SM_OK;
}

/* Folded stacks do not say who wrote them, but their names do. */
static sm_status survey_names(aligner *a)
{
    for (uint32_t row = 1; row < a->importer.from->functions.count; row++) {
        sm_php_spelling spelling = sm_php_spelling_of(old_name(a, row));
        if (spelling.kind == SM_PHP_MAIN)
            a->seen |= sm_slice_is(old_name(a, row), "{main}") ? XDEBUG : XHPROF;
        else if (spelling.kind == SM_PHP_SCRIPT)
            a->seen |= EXCIMER;
        else if (spelling.kind == SM_PHP_INCLUDE && !spelling.place.size)
            a->seen |= BARE_INCLUDE;
        else if (spelling.kind == SM_PHP_CLOSURE)
            SM_TRY(survey_closure(a, &spelling));
    }
    /* Xdebug's traces and profiles differ as two profilers do. */
    a->is_mixed =
        __builtin_popcount(a->seen & PROFILERS) > 1 || ((a->seen & XDEBUG) && (a->seen & SEVERAL_FORMATS));
    return SM_OK;
}

static void add_anchor(aligner *a, sm_slice place)
{
    size_t start = a->name.count;
    sm_buffer_add(&a->name, sm_php_place_anchor(place));
    if (a->is_mixed && (a->seen & EXCIMER))
        sm_buffer_replace(&a->name, start, ' ', '_');
}

/* Copies `rest` as far as `part`, which lies within it, and moves past that. An empty part is nowhere. */
static bool copy_up_to(aligner *a, sm_slice *rest, sm_slice part)
{
    if (!part.size)
        return false;
    sm_buffer_add(&a->name, sm_slice_between(rest->at, part.at));
    *rest = sm_slice_between(sm_slice_end(part), sm_slice_end(*rest));
    return true;
}

static void spell_as_recorded(aligner *a, sm_slice rest, const sm_php_spelling *spelling)
{
    if (copy_up_to(a, &rest, spelling->owner_place))
        add_anchor(a, spelling->owner_place);
    if (spelling->kind == SM_PHP_CLOSURE) {
        /* PHP 8.4 dropped the namespace, and gave XHProf's closures a place. */
        copy_up_to(a, &rest, spelling->word);
        if (spelling->place.size && (a->seen & BARE_CLOSURE)) {
            copy_up_to(a, &rest, sm_slice_between(spelling->place.at - 1, sm_slice_end(spelling->place)));
            sm_buffer_add(&a->name, rest);
            return;
        }
    }
    if (copy_up_to(a, &rest, spelling->place))
        add_anchor(a, spelling->place);
    sm_buffer_add(&a->name, rest);
}

static void add_owner(aligner *a, const sm_php_spelling *spelling)
{
    sm_buffer_add(&a->name, spelling->is_anonymous ? SM_SLICE("class@anonymous") : spelling->owner);
    sm_buffer_text(&a->name, spelling->owner.size ? "::" : "");
}

static sm_status spell_closure(aligner *a, const sm_php_spelling *closure)
{
    if (!(a->seen & FILELESS_CLOSURE) && !(a->seen & XHPROF)) {
        sm_buffer_text(&a->name, "{closure:");
        add_anchor(a, closure->place);
    } else if (a->seen & EXCIMER) {
        uint32_t home;
        SM_TRY(find_home(a, closure, &home));
        bool is_shared = a->home_uses.at[home] == (IN_CLASS | IN_FILE);
        sm_buffer_text(&a->name, is_shared ? "{closure:" : "{closure");
        sm_buffer_add(&a->name, is_shared ? a->homes.at[home] : SM_SLICE(""));
    } else {
        add_owner(a, closure);
        if ((a->seen & BARE_WITH_NAMESPACE) && (a->seen & PLACED_WITH_NAMESPACE))
            sm_buffer_add(&a->name, closure->word);
        sm_buffer_text(&a->name, "{closure");
    }
    sm_buffer_char(&a->name, '}');
    return SM_OK;
}

static sm_status spell_in_common(aligner *a, const sm_php_spelling *spelling, bool is_root)
{
    if (spelling->kind == SM_PHP_CLOSURE)
        return spell_closure(a, spelling);
    if (spelling->kind == SM_PHP_FUNCTION) {
        add_owner(a, spelling);
        sm_buffer_add(&a->name, spelling->word);
    } else if (spelling->kind == SM_PHP_MAIN || (spelling->kind == SM_PHP_SCRIPT && is_root)) {
        sm_buffer_text(&a->name, "main()");
    } else if (spelling->kind == SM_PHP_EVAL) {
        sm_buffer_text(&a->name, "eval");
    } else if (a->seen & BARE_INCLUDE) {
        sm_buffer_text(&a->name, "include");
    } else {
        sm_buffer_text(&a->name, "include::");
        add_anchor(a, spelling->place);
    }
    return SM_OK;
}

static sm_status spell(aligner *a, uint32_t function)
{
    sm_slice name = old_name(a, function);
    sm_php_spelling spelling = sm_php_spelling_of(name);
    a->name.count = 0;
    if (spelling.kind == SM_PHP_FOREIGN)
        sm_buffer_add(&a->name, name);
    else if (a->is_mixed)
        SM_TRY(spell_in_common(a, &spelling, a->functions[function].is_root));
    else
        spell_as_recorded(a, name, &spelling);
    return a->name.status;
}

/* The choice must not depend on the order of rows. */
static bool is_better_model(const aligner *a, uint32_t row, uint32_t other)
{
    const sm_profile *from = a->importer.from;
    const sm_function *x = &from->functions.at[row], *y = &from->functions.at[other];
    if (!x->file.row != !y->file.row)
        return x->file.row;
    if (a->functions[row].runs.last != a->functions[other].runs.last)
        return a->functions[row].runs.last > a->functions[other].runs.last;
    int order = sm_slice_compare(sm_profile_text(from, x->file), sm_profile_text(from, y->file));
    order =
        order ? order : sm_slice_compare(sm_profile_text(from, x->module), sm_profile_text(from, y->module));
    return order ? order < 0 : x->line < y->line;
}

static sm_status join_group(aligner *a, uint32_t row)
{
    old_function *function = &a->functions[row];
    SM_TRY(spell(a, row));
    SM_TRY(sm_profile_string(a->importer.to, sm_buffer_slice(&a->name), &function->name));
    SM_TRY(SM_VEC_COVER(&a->groups, (size_t)function->name.row + 1));
    if (!function->runs.first)
        return SM_OK;
    group *g = &a->groups.at[function->name.row];
    g->is_renamed |= !sm_slice_equal(sm_buffer_slice(&a->name), old_name(a, row));
    g->has_several_names |= g->model && !sm_slice_equal(old_name(a, g->model), old_name(a, row));
    if (function->runs.first > g->latest_first)
        g->latest_first = function->runs.first;
    if (!g->model || function->runs.last < g->earliest_last)
        g->earliest_last = function->runs.last;
    if (!g->model || is_better_model(a, row, g->model))
        g->model = row;
    return SM_OK;
}

static bool becomes_one(const aligner *a, const group *g)
{
    /* An XHProf name has moved if one spelling is gone by the time another first shows. */
    if (!a->is_mixed && (a->seen & XHPROF))
        return g->has_several_names && g->latest_first > g->earliest_last;
    return g->is_renamed;
}

static sm_status rewrite_frame(sm_importer *importer, sm_frame_id id, sm_u32_vec *frames)
{
    const aligner *a = importer->context;
    const sm_profile *from = importer->from;
    sm_frame frame = from->frames.at[id.row];
    sm_string_id name = a->functions[frame.function.row].name;
    bool joined = frame.function.row && becomes_one(a, &a->groups.at[name.row]);
    uint32_t model = joined ? a->groups.at[name.row].model : sm_profile_identity(from, frame.function).row;
    sm_function function = from->functions.at[model];
    if (frame.line && !frame.file.row)
        frame.file = from->functions.at[frame.function.row].file;
    if (frame.file.row == function.file.row)
        frame.file.row = 0;
    SM_TRY(sm_import_function_fields(importer, &function));
    if (joined)
        function.name = name;
    SM_TRY(sm_import_frame_fields(importer, &frame));
    SM_TRY(sm_profile_function(importer->to, &function, &frame.function));
    SM_TRY(sm_profile_frame(importer->to, &frame, &id));
    return SM_VEC_PUSH(frames, id.row);
}

static sm_status copy_part(sm_importer *importer, sm_part part)
{
    const sm_sums *sums = &importer->from->parts[part];
    for (uint32_t from_row = 0; from_row < sums->keys.count; from_row++) {
        sm_sum_key key = sums->keys.at[from_row];
        uint32_t row;
        SM_TRY(sm_import_stack(importer, &key.stack));
        SM_TRY(sm_import_labels(importer, &key.labels));
        SM_TRY(sm_profile_row(importer->to, part, key, &row));
        for (sm_metric_id m = {0}; m.row < importer->from->metrics.count; m.row++)
            SM_TRY(sm_profile_add(importer->to, part, row, m, sm_sums_value(sums, m, from_row)));
    }
    return SM_OK;
}

static sm_status align(aligner *a)
{
    SM_TRY(sm_import_description(&a->importer));
    survey_sources(a);
    SM_TRY(survey_stacks(a));
    SM_TRY(survey_names(a));
    for (uint32_t row = 1; row < a->importer.from->functions.count; row++)
        SM_TRY(join_group(a, row));
    for (sm_part part = 0; part < SM_PART_COUNT; part++)
        SM_TRY(copy_part(&a->importer, part));
    return SM_OK;
}

sm_status sm_profile_align_names(const sm_profile *profile, sm_profile **result)
{
    *result = sm_profile_new();
    aligner a = {.importer = {.from = profile, .to = *result, .rewrite = rewrite_frame, .context = &a},
                 .functions = SM_NEW_ARRAY(old_function, profile->functions.count)};
    sm_status status = *result && a.functions ? align(&a) : SM_ERR_MEMORY;
    sm_importer_fini(&a.importer);
    free(a.functions);
    SM_VEC_FINI(&a.groups);
    sm_pool_fini(&a.homes);
    SM_VEC_FINI(&a.home_uses);
    sm_buffer_fini(&a.name);
    if (status) {
        sm_profile_free(*result);
        *result = NULL;
    }
    return status;
}
