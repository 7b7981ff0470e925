/* Numbering pages. Each label set is looked at once, however many runs have it. */
#include "analysis/diff/pages.h"

#include "base/secrets.h"

static sm_status find_page(sm_pages *pages, const sm_profile *profile, sm_labels_id labels, sm_buffer *route,
                           uint32_t *page)
{
    const sm_label *path = sm_profile_find_label(profile, labels, SM_SLICE(SM_PAGE_LABEL));
    route->count = 0;
    if (path && path->text.row)
        sm_add_route(route, sm_profile_text(profile, path->text));
    SM_TRY(route->status);
    return sm_pool_intern(&pages->routes, sm_buffer_slice(route), page);
}

sm_status sm_pages_find(sm_pages *pages, const sm_profile *profile)
{
    *pages = (sm_pages){0};
    sm_buffer route = {0};
    uint32_t *known = SM_NEW_ARRAY(uint32_t, profile->labels.count); /* by label set: its page, plus one */
    sm_status status = known ? SM_VEC_COVER(&pages->of_run, (size_t)profile->run_count + 1) : SM_ERR_MEMORY;
    for (uint32_t run = 1; !status && run <= profile->run_count; run++) {
        sm_labels_id labels = sm_profile_run(profile, run).labels;
        if (!known[labels.row]) {
            status = find_page(pages, profile, labels, &route, &known[labels.row]);
            known[labels.row]++;
        }
        pages->of_run.at[run] = known[labels.row] - 1;
    }
    sm_buffer_fini(&route);
    free(known);
    return status;
}

void sm_pages_fini(sm_pages *pages)
{
    SM_VEC_FINI(&pages->of_run);
    sm_pool_fini(&pages->routes);
}
