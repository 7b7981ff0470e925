/* Surveying how a profile's PHP functions are spelt, and spelling each in common. */
#include "transform/php_common_name.h"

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

enum { IN_CLASS = 1, IN_FILE = 2 };

static sm_slice old_name(const sm_php_namer *namer, uint32_t function)
{
    return sm_profile_text(namer->profile, namer->profile->functions.at[function].name);
}

static void survey_sources(sm_php_namer *namer)
{
    const sm_profile *from = namer->profile;
    for (size_t i = 0; i < from->sources.count; i++) {
        sm_slice format = sm_profile_text(from, from->sources.at[i].format);
        const char *producer = sm_profile_text(from, from->sources.at[i].producer).at;
        namer->seen |= sm_slice_starts(format, "xhprof") ? XHPROF : 0;
        namer->seen |= strcasestr(producer, "xdebug") ? XDEBUG : 0;
        namer->seen |= strcasestr(producer, "excimer") ? EXCIMER : 0;
        namer->seen |= from->sources.at[i].format.row != from->sources.at[0].format.row ? SEVERAL_FORMATS : 0;
    }
}

/* XHProf knows a closure's class and Excimer its file, and by convention those have the same name. */
static sm_status find_home(sm_php_namer *namer, const sm_php_spelling *closure, uint32_t *home)
{
    sm_slice name = closure->owner, rest = name;
    sm_slice_cut_last(&rest, '\\', &name);
    if (!name.size) {
        name = sm_php_place_anchor(closure->place);
        sm_slice_cut_last(&name, '.', &rest);
    }
    SM_TRY(sm_pool_intern(&namer->homes, name, home));
    return SM_VEC_COVER(&namer->home_uses, (size_t)*home + 1);
}

static sm_status survey_closure(sm_php_namer *namer, const sm_php_spelling *closure)
{
    if (!closure->place.size)
        namer->seen |= FILELESS_CLOSURE | BARE_CLOSURE | (closure->word.size ? BARE_WITH_NAMESPACE : 0);
    else if (sm_slice_ends(sm_php_place_anchor(closure->place), "()"))
        namer->seen |= FILELESS_CLOSURE;
    else
        namer->seen |= (closure->word.size ? PLACED_WITH_NAMESPACE : 0) |
                       (sm_slice_ends(closure->place, ")") ? EXCIMER : 0);
    uint32_t home;
    SM_TRY(find_home(namer, closure, &home));
    namer->home_uses.at[home] |= closure->owner.size ? IN_CLASS : IN_FILE;
    return SM_OK;
}

/* Folded stacks do not say who wrote them, but their names do. */
static sm_status survey_names(sm_php_namer *namer)
{
    for (uint32_t row = 1; row < namer->profile->functions.count; row++) {
        sm_php_spelling spelling = sm_php_spelling_of(old_name(namer, row));
        if (spelling.kind == SM_PHP_MAIN)
            namer->seen |= sm_slice_is(old_name(namer, row), "{main}") ? XDEBUG : XHPROF;
        else if (spelling.kind == SM_PHP_SCRIPT)
            namer->seen |= EXCIMER;
        else if (spelling.kind == SM_PHP_INCLUDE && !spelling.place.size)
            namer->seen |= BARE_INCLUDE;
        else if (spelling.kind == SM_PHP_CLOSURE)
            SM_TRY(survey_closure(namer, &spelling));
    }
    /* Xdebug's traces and profiles differ as two profilers do. */
    namer->is_mixed = __builtin_popcount(namer->seen & PROFILERS) > 1 ||
                      ((namer->seen & XDEBUG) && (namer->seen & SEVERAL_FORMATS));
    return SM_OK;
}

static void add_anchor(sm_php_namer *namer, sm_slice place)
{
    const char *space = namer->is_mixed && (namer->seen & EXCIMER) ? " " : "";
    sm_buffer_add_replacing(&namer->name, sm_php_place_anchor(place), space, '_');
}

/* Copies `rest` as far as `part`, which lies within it, and moves past that. An empty part is nowhere. */
static bool copy_up_to(sm_php_namer *namer, sm_slice *rest, sm_slice part)
{
    if (!part.size)
        return false;
    sm_buffer_add(&namer->name, sm_slice_between(rest->at, part.at));
    *rest = sm_slice_between(sm_slice_end(part), sm_slice_end(*rest));
    return true;
}

static void spell_as_recorded(sm_php_namer *namer, sm_slice rest, const sm_php_spelling *spelling)
{
    if (copy_up_to(namer, &rest, spelling->owner_place))
        add_anchor(namer, spelling->owner_place);
    if (spelling->kind == SM_PHP_CLOSURE) {
        /* PHP 8.4 dropped the namespace, and gave XHProf's closures a place. */
        copy_up_to(namer, &rest, spelling->word);
        if (spelling->place.size && (namer->seen & BARE_CLOSURE)) {
            copy_up_to(namer, &rest, sm_slice_between(spelling->place.at - 1, sm_slice_end(spelling->place)));
            sm_buffer_add(&namer->name, rest);
            return;
        }
    }
    if (copy_up_to(namer, &rest, spelling->place))
        add_anchor(namer, spelling->place);
    sm_buffer_add(&namer->name, rest);
}

static void add_owner(sm_php_namer *namer, const sm_php_spelling *spelling)
{
    sm_buffer_add(&namer->name, spelling->is_anonymous ? SM_SLICE("class@anonymous") : spelling->owner);
    sm_buffer_text(&namer->name, spelling->owner.size ? "::" : "");
}

static sm_status spell_closure(sm_php_namer *namer, const sm_php_spelling *closure)
{
    if (!(namer->seen & FILELESS_CLOSURE) && !(namer->seen & XHPROF)) {
        sm_buffer_text(&namer->name, "{closure:");
        add_anchor(namer, closure->place);
    } else if (namer->seen & EXCIMER) {
        uint32_t home;
        SM_TRY(find_home(namer, closure, &home));
        bool is_shared = namer->home_uses.at[home] == (IN_CLASS | IN_FILE);
        sm_buffer_text(&namer->name, is_shared ? "{closure:" : "{closure");
        sm_buffer_add(&namer->name, is_shared ? namer->homes.at[home] : SM_SLICE(""));
    } else {
        add_owner(namer, closure);
        if ((namer->seen & BARE_WITH_NAMESPACE) && (namer->seen & PLACED_WITH_NAMESPACE))
            sm_buffer_add(&namer->name, closure->word);
        sm_buffer_text(&namer->name, "{closure");
    }
    sm_buffer_char(&namer->name, '}');
    return SM_OK;
}

static sm_status spell_in_common(sm_php_namer *namer, const sm_php_spelling *spelling, bool is_root)
{
    if (spelling->kind == SM_PHP_CLOSURE)
        return spell_closure(namer, spelling);
    if (spelling->kind == SM_PHP_FUNCTION) {
        add_owner(namer, spelling);
        sm_buffer_add(&namer->name, spelling->word);
    } else if (spelling->kind == SM_PHP_MAIN || (spelling->kind == SM_PHP_SCRIPT && is_root)) {
        sm_buffer_text(&namer->name, "main()");
    } else if (spelling->kind == SM_PHP_EVAL) {
        sm_buffer_text(&namer->name, "eval");
    } else if (namer->seen & BARE_INCLUDE) {
        sm_buffer_text(&namer->name, "include");
    } else {
        sm_buffer_text(&namer->name, "include::");
        add_anchor(namer, spelling->place);
    }
    return SM_OK;
}

sm_status sm_php_namer_spell(sm_php_namer *namer, uint32_t function, bool is_root)
{
    sm_slice name = old_name(namer, function);
    sm_php_spelling spelling = sm_php_spelling_of(name);
    namer->name.count = 0;
    if (spelling.kind == SM_PHP_FOREIGN)
        sm_buffer_add(&namer->name, name);
    else if (namer->is_mixed)
        SM_TRY(spell_in_common(namer, &spelling, is_root));
    else
        spell_as_recorded(namer, name, &spelling);
    return namer->name.status;
}

sm_status sm_php_namer_init(sm_php_namer *namer, const sm_profile *profile)
{
    *namer = (sm_php_namer){.profile = profile};
    survey_sources(namer);
    SM_TRY(survey_names(namer));
    namer->is_all_xhprof = !namer->is_mixed && (namer->seen & XHPROF);
    return SM_OK;
}

void sm_php_namer_fini(sm_php_namer *namer)
{
    sm_pool_fini(&namer->homes);
    SM_VEC_FINI(&namer->home_uses);
    sm_buffer_fini(&namer->name);
}
