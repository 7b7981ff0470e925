/* `heap`: memory allocated, held at the peak and leaked, and by whom. */
#include "analysis/heap/summary.h"
#include "cli/command.h"
#include "cli/graph_report.h"
#include "report/amount.h"

enum {
    STACK = SM_FIELD_COUNT,
    FIGURES,
    ALLOCATED = FIGURES + SM_FIGURE_ALLOCATED,
    PEAK = FIGURES + SM_FIGURE_PEAK,
    LEAKED = FIGURES + SM_FIGURE_LEAKED,
    ALLOCATIONS = FIGURES + SM_FIGURE_ALLOCATIONS
};
enum { BY_STACK = SM_BY_LABEL + 1 };

static const char *const groupings[] = {"function", "line",      "file",  "module",
                                        "class",    "label:KEY", "stack", NULL};
static const char *const keys[] = {"allocated_bytes", "peak_bytes", "leaked_bytes", "allocations"};

typedef struct heap_report {
    sm_graph_report g;
    sm_heap_summary summary;
    sm_measure measures[SM_FIGURE_COUNT];
    bool by_stack;
} heap_report;

static bool is_known(const heap_report *h, size_t figure)
{
    return h->summary.metrics[figure].row != SM_NO_METRIC.row;
}

static sm_cell cell(const void *context, uint32_t row, unsigned field)
{
    const heap_report *h = context;
    const sm_heap_row *figures = &h->summary.rows.at[row];
    if (field >= FIGURES)
        return sm_cell_number_if(is_known(h, field - FIGURES), figures->of[field - FIGURES]);
    if (field == STACK)
        return sm_cell_text(h->summary.stacks.at[row]);
    return sm_graph_report_cell(&h->g, figures->group, NULL, field);
}

static void add_member(sm_buffer *text, const char *key, bool is_there, int64_t value)
{
    sm_buffer_printf(text, "\"%s\": %s", key, is_there ? "" : "null");
    if (is_there)
        sm_buffer_i64(text, value);
    sm_buffer_text(text, ", ");
}

/* As after --hide in a call graph, where the stacks are guessed. */
static bool is_estimated(const heap_report *h)
{
    return h->measures[SM_FIGURE_ALLOCATED].estimated || h->measures[SM_FIGURE_LEAKED].estimated;
}

static void add_json(const void *context, sm_buffer *text)
{
    const heap_report *h = context;
    const sm_heap_peak *peak = &h->summary.peak;
    for (size_t i = 0; i < SM_FIGURE_COUNT; i++)
        add_member(text, keys[i], is_known(h, i), h->summary.total.of[i]);
    add_member(text, "peak_ts", peak->bytes && peak->ts != SM_NULL, peak->ts);
    add_member(text, "peak_pid", peak->bytes && peak->pid != SM_NULL, peak->pid);
    sm_buffer_printf(text, "\"estimated\": %s, ", is_estimated(h) ? "true" : "false");
}

static void add_headline(const heap_report *h, sm_buffer *text)
{
    static const char *const names[] = {"Allocated ", ", peak ", ", leaked "};
    const sm_heap_summary *summary = &h->summary;
    for (size_t i = 0; i < SM_COUNT(names); i++) {
        sm_buffer_text(text, names[i]);
        if (is_known(h, i))
            sm_buffer_amount(text, summary->total.of[i], &h->measures[i]);
        else
            sm_buffer_text(text, "unknown");
        if (i == SM_FIGURE_PEAK && summary->peak.bytes && summary->peak.ts != SM_NULL) {
            sm_buffer_text(text, " at ");
            sm_buffer_amount(text, summary->peak.ts, &(sm_measure){.unit = SM_SLICE("ns"), .divisor = 1});
        }
    }
    sm_buffer_printf(text, "%s\n\n", is_estimated(h) ? " (the breakdown is estimated)" : "");
}

static sm_status load(sm_session *session, heap_report *h, const sm_graph_options *options)
{
    sm_graph_report *g = &h->g;
    sm_heap_summary *summary = &h->summary;
    session->plan.events = SM_EVENTS_KEEP;
    session->plan.runs = session->all_metrics = true;
    SM_TRY(sm_session_load(session));
    g->profile = session->profile;
    SM_TRY(sm_heap_summary_init(summary, session->profile, session->plan.labels, &session->error));
    SM_TRY(sm_session_check_where(session, summary->main_metric));
    SM_TRY(sm_graph_build(&g->graph, g->profile, summary->main_metric, options));
    SM_TRY(sm_graph_report_check_grouping(g, session, options));
    SM_TRY(sm_qualified_names_build(&g->names, &g->graph, g->profile));
    for (size_t i = 0; i < SM_FIGURE_COUNT; i++)
        h->measures[i] =
            sm_metric_measure(g->profile, is_known(h, i) ? summary->metrics[i] : summary->main_metric);
    return sm_heap_summary_add(summary, g->profile, &g->graph.groups, h->by_stack);
}

static sm_status report(sm_session *session, heap_report *h)
{
    sm_graph_options options = {0};
    unsigned key;
    SM_TRY(sm_graph_report_grouping(session, groupings, &key, &options));
    h->by_stack = key == BY_STACK;
    const sm_measure *m = h->measures;
    const char *heading = options.by == SM_BY_LABEL ? options.label.at : groupings[options.by];
    const sm_column stack = {"stack", STACK, .is_text = true};
    const sm_column exact[] = {
        {"function", SM_FIELD_NAME, .is_text = true},
        {"file", SM_FIELD_FILE, .is_text = true},
        {"line", SM_FIELD_LINE, .is_text = false},
        {"module", SM_FIELD_MODULE, .is_text = true},
        {keys[SM_FIGURE_ALLOCATIONS], ALLOCATIONS, .measure = &m[SM_FIGURE_ALLOCATIONS]},
        {keys[SM_FIGURE_ALLOCATED], ALLOCATED, .measure = &m[SM_FIGURE_ALLOCATED]},
        {keys[SM_FIGURE_PEAK], PEAK, .measure = &m[SM_FIGURE_PEAK]},
        {keys[SM_FIGURE_LEAKED], LEAKED, .measure = &m[SM_FIGURE_LEAKED]},
        stack};
    const sm_column for_people[] = {
        {"allocations", ALLOCATIONS, .measure = &m[SM_FIGURE_ALLOCATIONS], .optional = true},
        {"allocated", ALLOCATED, .measure = &m[SM_FIGURE_ALLOCATED], .optional = true},
        {"peak", PEAK, .measure = &m[SM_FIGURE_PEAK], .optional = true},
        {"leaked", LEAKED, .measure = &m[SM_FIGURE_LEAKED], .optional = true},
        h->by_stack ? stack
                    : (sm_column){heading, SM_FIELD_QUALIFIED_NAME, .is_text = true, .is_name = true}};
    sm_report *table = &h->g.report;
    table->table = (sm_table){{exact, SM_COUNT(exact) - !h->by_stack},
                              SM_COLUMNS(for_people),
                              cell,
                              .context = h,
                              .add_json = add_json};
    SM_TRY(sm_report_prepare(table, session, "allocated_bytes,peak_bytes,leaked_bytes"));
    SM_TRY(load(session, h, &options));

    for (uint32_t row = 0; row < h->summary.rows.count; row++) {
        const int64_t *of = h->summary.rows.at[row].of;
        if (of[SM_FIGURE_ALLOCATED] || of[SM_FIGURE_PEAK] || of[SM_FIGURE_LEAKED] ||
            of[SM_FIGURE_ALLOCATIONS])
            SM_TRY(SM_VEC_PUSH(&table->rows, row));
    }
    sm_report_sort(table, 0);
    if (sm_table_is_for_people(&table->style))
        add_headline(h, &session->output.text);
    return sm_report_print(table, session);
}

static sm_status run(sm_session *session)
{
    heap_report h = {0};
    sm_status status = report(session, &h);
    sm_heap_summary_fini(&h.summary);
    sm_graph_report_fini(&h.g);
    return status;
}

const sm_command sm_command_heap = {
    .name = "heap",
    .operands = "[INPUT...]",
    .summary = "Show who allocated memory, held it at the peak, and leaked it",
    .examples = "stackmill heap app.er --sort peak_bytes  # who held the most at the peak\n"
                "stackmill heap app.er --by stack --sort leaked_bytes  # leaks, with their stacks\n"
                "stackmill heap app.er --where 'size >= 4KiB'  # the large blocks, and their own peak\n",
    .options = SM_OPTION_LIST(SM_OPT_BY, SM_OPT_OUTPUT),
    .groups = SM_OPTION_GROUPS(&sm_table_options, &sm_event_stack_options, &sm_reading_options),
    .run = run,
};
