/* A pool, with a count for each kind. */
#include "sampling/span_names.h"

#include "base/secrets.h"

#define OTHER "(other)"

static const char *const others[SM_SPAN_KINDS] = {SM_SQL_FRAME_PREFIX OTHER, "[http] " OTHER,
                                                  "[cache] " OTHER,          "[template] " OTHER,
                                                  "[hook] " OTHER,           "[span] " OTHER};

void sm_span_name_begin(sm_buffer *name, sm_span_kind kind)
{
    name->count = 0;
    sm_buffer_add(name, (sm_slice){others[kind], strlen(others[kind]) - strlen(OTHER)});
}

sm_slice sm_span_name_text(sm_slice name)
{
    sm_slice kind;
    return sm_slice_next(&name, ' ', &kind) && name.at ? name : kind;
}

sm_status sm_span_names_admit(sm_span_names *names, sm_span_kind kind, sm_slice name, uint32_t *row)
{
    if ((*row = sm_pool_find(&names->names, name)) != SM_POOL_MISSING)
        return SM_OK;
    bool is_full = names->counts[kind] == SM_MAX_SPAN_NAMES;
    names->has_overflowed |= is_full;
    names->counts[kind] += !is_full;
    return sm_pool_intern(&names->names, is_full ? sm_slice_of(others[kind]) : name, row);
}

void sm_span_names_fini(sm_span_names *names)
{
    sm_pool_fini(&names->names);
}
