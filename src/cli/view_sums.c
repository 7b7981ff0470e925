/* From a session to the sums of a site, and the words for a comparison of them. */
#include "cli/view_sums.h"

#include "cli/diff_summary.h"
#include "cli/sides.h"
#include "codec/json/writer.h"

static sm_status describe_diff(const sm_diff *diff, const sm_profile *profile, sm_buffer *reply)
{
    const sm_groups *groups = &diff->runs.graph.groups;
    sm_slice *names = SM_NEW_ARRAY(sm_slice, groups->rows.count);
    if (!names)
        return SM_ERR_MEMORY;
    for (uint32_t group = 0; group < groups->rows.count; group++)
        names[group] = sm_reply_clip(sm_groups_name(groups, group));
    sm_diff_summary summary = {diff, profile, names, false};
    sm_buffer text = {0};
    sm_diff_summary_json(&summary, reply);
    sm_diff_summary_for_people(&summary, &(sm_table_style){0}, &text);
    /* The first paragraph is about the whole; the page lists the culprits itself. */
    const char *end = sm_slice_find(sm_buffer_slice(&text), "\n\n");
    sm_buffer_text(reply, "\"summary\":");
    sm_json_string(reply, end ? sm_slice_between(text.at, end) : SM_SLICE(""));
    sm_buffer_char(reply, ',');
    sm_status status = text.status;
    sm_buffer_fini(&text);
    free(names);
    return status;
}

static sm_status load_sides(sm_session *session, sm_site *site)
{
    if (sm_args_has(&session->args, SM_OPT_MEAN) || sm_args_has(&session->args, SM_OPT_WEIGHTS))
        return sm_fail(&session->error, SM_ERR_ARGUMENT, "--diff keeps runs apart, so it takes no mean");
    site->describe_diff = describe_diff;
    SM_TRY(sm_session_load_sides(session, site->diff.sides));
    site->diff.run_sizes = session->run_sizes.at;
    for (sm_side side = 0; side < SM_SIDES; side++) {
        if (site->diff.sides[side].first > site->diff.sides[side].last)
            return sm_fail(&session->error, SM_ERR_NOT_FOUND, "the %s side has no run to compare",
                           side == SM_BEFORE ? "earlier" : "later");
    }
    return SM_OK;
}

sm_status sm_view_load_sums(sm_session *session, bool is_diff, sm_site *site)
{
    site->source_folder = sm_args_text(&session->args, SM_OPT_SOURCE);
    session->plan.lines = site->source_folder != NULL;
    SM_TRY(is_diff ? load_sides(session, site) : sm_session_load(session));
    site->sums = session->profile;
    site->metric = session->metric;
    site->threads = session->plan.threads;
    return SM_OK;
}
