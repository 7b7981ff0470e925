/* The rows and the headline of `heap`. */
#include "report/heap.h"

#include "analysis/heap/summary.h"
#include "filter/where.h"
#include "model/event_sums.h"
#include "report/amount.h"

enum { STACK = SM_FIELD_COUNT, FIGURES };
enum { NS_PER_MS = 1000000 };

#define FIGURE(name, figure, ...)                                                          \
    {                                                                                      \
        name, FIGURES + SM_FIGURE_##figure, .measure = SM_FIGURE_##figure + 1, __VA_ARGS__ \
    }

static const sm_column exact[] = {{"function", SM_FIELD_NAME, .is_text = true},
                                  SM_PLACE_COLUMNS,
                                  FIGURE("allocations", ALLOCATIONS, .optional = false),
                                  FIGURE("allocated_bytes", ALLOCATED, .optional = false),
                                  FIGURE("peak_bytes", PEAK, .optional = false),
                                  FIGURE("leaked_bytes", LEAKED, .optional = false),
                                  FIGURE("temporary_allocations", TEMPORARY, .optional = false),
                                  {"stack", STACK, .is_text = true}};
static const sm_column figures_for_people[] = {
    FIGURE("allocations", ALLOCATIONS, .optional = true), FIGURE("temporary", TEMPORARY, .optional = true),
    FIGURE("allocated", ALLOCATED, .optional = true), FIGURE("peak", PEAK, .optional = true),
    FIGURE("leaked", LEAKED, .optional = true)};
const sm_columns sm_heap_columns = SM_COLUMNS(exact);

typedef struct heap_report {
    const sm_groups *groups;
    sm_heap_summary summary;
    bool is_estimated; /* as after --hide in a call graph, where the stacks are guessed */
    sm_column for_people[SM_FIGURE_COUNT + 1];
} heap_report;

static void heap_report_fini(void *context)
{
    sm_heap_summary_fini(&((heap_report *)context)->summary);
}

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
    return sm_group_cell(h->groups, figures->group, field);
}

static void add_json(const void *context, sm_json_writer *json)
{
    static const char *const keys[] = {"allocated_bytes", "peak_bytes", "leaked_bytes", "allocations",
                                       "temporary_allocations"};
    const heap_report *h = context;
    const sm_heap_peak *peak = &h->summary.peak;
    for (size_t i = 0; i < SM_FIGURE_COUNT; i++)
        sm_json_put_quotient(json, keys[i], h->summary.total.of[i], is_known(h, i));
    sm_json_put_quotient(json, "peak_ts", peak->ts, peak->bytes && peak->ts != SM_NULL);
    sm_json_put_quotient(json, "peak_pid", peak->pid, peak->bytes && peak->pid != SM_NULL);
    sm_json_put_bool(json, "estimated", h->is_estimated);
}

static void add_headline(const heap_report *h, const sm_measure *measures, sm_buffer *text)
{
    static const char *const names[] = {"Allocated ", ", peak ", ", leaked "};
    const sm_heap_summary *summary = &h->summary;
    for (size_t i = 0; i < SM_COUNT(names); i++) {
        sm_buffer_text(text, names[i]);
        if (is_known(h, i))
            sm_buffer_amount(text, summary->total.of[i], &measures[i]);
        else
            sm_buffer_text(text, "unknown");
        /* Before its clock first ticks, heaptrack's times tell only the order. */
        if (i == SM_FIGURE_PEAK && summary->peak.bytes && summary->peak.ts >= NS_PER_MS) {
            sm_buffer_text(text, " at ");
            sm_buffer_amount(text, summary->peak.ts, &(sm_measure){.unit = SM_SLICE("ns"), .divisor = 1});
        }
    }
    sm_buffer_text(text, h->is_estimated ? " (the breakdown is estimated)" : "");
}

sm_status sm_report_heap(sm_report *report, sm_query *query, sm_dataset *dataset, sm_group_by by,
                         bool by_stack, const sm_page *page)
{
    static const sm_order usual = {{{FIGURES + SM_FIGURE_ALLOCATED, true},
                                    {FIGURES + SM_FIGURE_PEAK, true},
                                    {FIGURES + SM_FIGURE_LEAKED, true}},
                                   3};
    sm_profile *profile = dataset->owned;
    const sm_load_options *options = &dataset->options;
    *report = (sm_report){
        {exact, SM_COUNT(exact) - !by_stack}, .cell = cell, .profile = profile, .add_json = add_json};
    heap_report *h = sm_report_new_context(report, sizeof *h, heap_report_fini);
    SM_TRY(h ? sm_heap_summary_init(&h->summary, profile, by == SM_BY_LABEL, &query->user.error)
             : SM_ERR_MEMORY);
    const sm_heap_summary *summary = &h->summary;
    if (options->read.where)
        SM_TRY(sm_where_check(profile, sm_metric_table(profile, summary->main_metric), options->read.where,
                              &query->user.error));
    SM_TRY(sm_query_begin(query, dataset, NULL));
    SM_TRY(sm_query_groups(query, by, 0, &h->groups));
    sm_groups_warn_if_blank(h->groups, &query->warnings);
    SM_TRY(sm_heap_summary_add(&h->summary, profile, h->groups, by_stack));
    for (size_t i = 0; i < SM_FIGURE_COUNT; i++)
        SM_TRY(SM_VEC_PUSH(
            &report->measures,
            sm_metric_measure(profile, is_known(h, i) ? summary->metrics[i] : summary->main_metric)));
    h->is_estimated =
        report->measures.at[SM_FIGURE_ALLOCATED].estimated || report->measures.at[SM_FIGURE_LEAKED].estimated;
    add_headline(h, report->measures.at, &report->headline);

    memcpy(h->for_people, figures_for_people, sizeof figures_for_people);
    h->for_people[SM_FIGURE_COUNT] =
        by_stack ? exact[SM_COUNT(exact) - 1]
                 : (sm_column){by == SM_BY_LABEL ? options->label.at : sm_group_by_names[by],
                               SM_FIELD_SHOWN_NAME, .is_text = true, .is_name = by <= SM_BY_LINE};
    report->for_people = (sm_columns)SM_COLUMNS(h->for_people);
    for (uint32_t row = 0; row < summary->rows.count; row++) {
        const int64_t *of = summary->rows.at[row].of;
        if (of[SM_FIGURE_ALLOCATED] || of[SM_FIGURE_PEAK] || of[SM_FIGURE_LEAKED] ||
            of[SM_FIGURE_ALLOCATIONS] || of[SM_FIGURE_TEMPORARY])
            SM_TRY(SM_VEC_PUSH(&report->rows, row));
    }
    return sm_report_take_page(report, page, &usual, 0);
}
