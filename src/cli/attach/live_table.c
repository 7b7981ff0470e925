/* It is `top` of a copy of the recent samples. The cursor goes back up by counting lines, so none may wrap or
 * scroll off the screen. */
#include "cli/attach/live_table.h"

#include <unistd.h>

#include "base/dates.h"
#include "cli/recorded.h"
#include "cli/terminal.h"
#include "model/copy.h"

enum { WINDOW_S = 5 };

#define NO_WRAPPING "\x1b[?7l"
#define WRAPPING "\x1b[?7h"

static sm_status load_recent(sm_session *top, sm_attach_sampler *sampler)
{
    SM_TRY(sm_attach_sampler_fill_profile(sampler, sampler->elapsed_ns - (int64_t)WINDOW_S * SM_NS_PER_S));
    sm_profile *copy;
    SM_TRY(sm_profile_copy(sampler->recording.profile, false, &copy));
    return sm_dataset_adopt(&top->dataset, &top->options, copy, &top->error);
}

static sm_status render(sm_session *top, sm_attach_sampler *sampler)
{
    SM_TRY(sm_recorded_read_table(top));
    SM_TRY(load_recent(top, sampler));
    SM_TRY(sm_query_begin(&top->query, &top->dataset, NULL));
    SM_TRY(sm_report_functions(&top->report, &top->query, SM_BY_FUNCTION, false, &top->page));
    int64_t elapsed_s = sampler->elapsed_ns / SM_NS_PER_S;
    sm_buffer_printf(&top->output.text, "The last %d s of %lld; Ctrl-C stops\n",
                     (int)sm_clamp(elapsed_s, 0, WINDOW_S), (long long)elapsed_s);
    return sm_table_write(&top->report, &top->query.warnings, &top->style, &top->output, &top->error);
}

/* A terminal that has gone is no reason to lose the recording, so a failure to write is passed over. */
static void replace(sm_live_table *table, sm_slice text)
{
    sm_output screen = {.has_file = true, .file = table->file, .name = "the terminal"};
    sm_buffer_char(&screen.text, '\r');
    if (table->lines)
        sm_buffer_printf(&screen.text, "\x1b[%uA", table->lines);
    sm_buffer_text(&screen.text, "\x1b[J" NO_WRAPPING);
    unsigned height = sm_terminal_height(table->file);
    table->lines = 0;
    for (sm_slice line; table->lines + 1 < height && text.size && sm_slice_next(&text, '\n', &line);
         table->lines++) {
        sm_buffer_add(&screen.text, line);
        sm_buffer_char(&screen.text, '\n');
    }
    sm_buffer_text(&screen.text, WRAPPING);
    (void)sm_output_flush(&screen, &(sm_error){0});
    sm_output_fini(&screen);
}

sm_status sm_live_table_draw(sm_live_table *table)
{
    /* In the background it would draw over the shell's prompt. */
    pid_t foreground = tcgetpgrp(table->file);
    if (foreground > 0 && foreground != getpgrp()) {
        table->lines = 0;
        return SM_OK;
    }
    const sm_load_options *options = &table->session->options;
    /* Without `has_file` the text is kept; the descriptor only tells the width and whether to colour. */
    sm_session top = {table->session->args,
                      {.file = table->file},
                      .options = {.metric = options->metric, .drops_secrets = true}};
    sm_status status = render(&top, table->sampler);
    if (!status)
        replace(table, sm_buffer_slice(&top.output.text));
    top.args = (sm_args){0};
    sm_session_fini(&top);
    return status;
}

void sm_live_table_erase(sm_live_table *table)
{
    if (table->lines)
        replace(table, SM_SLICE(""));
}
