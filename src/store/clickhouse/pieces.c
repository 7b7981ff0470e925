/* Cutting a profile into pieces, and encoding them. */
#include "store/clickhouse/pieces.h"

#include "base/number.h"
#include "model/labels.h"
#include "store/times.h"

/* The server sizes its buffers in rows, so no row may be very large. */
enum { MOST_SUMS = 512 };

/* In order of their ids, the stacks that many profiles share form runs that compress. */
static int compare_entries(const void *left, const void *right)
{
    const sm_ch_entry *a = left, *b = right;
    if (a->labels.row != b->labels.row)
        return SM_ORDER(a->labels.row, b->labels.row);
    return a->part != b->part ? SM_ORDER(a->part, b->part) : SM_ORDER(a->stack, b->stack);
}

static sm_status gather(sm_ch_pieces *pieces, uint32_t run)
{
    const sm_batch *batch = pieces->batch;
    pieces->entries.count = 0;
    for (uint32_t part = 0; part < SM_PART_COUNT; part++) {
        const sm_sums *sums = &batch->profile->parts[part];
        sm_row_range rows = sm_sums_of_runs(sums, run, run);
        for (uint32_t row = rows.begin; row < rows.end; row++) {
            sm_sum_key key = sums->keys.at[row];
            SM_TRY(SM_VEC_PUSH(&pieces->entries,
                               (sm_ch_entry){key.labels, part, row, pieces->ids->stacks.at[key.stack.row]}));
            SM_TRY(SM_VEC_PUSH(&pieces->stacks, key.stack.row));
        }
    }
    sm_row_range sets = batch->stored.at[run - 1].label_sets;
    for (uint32_t i = sets.begin; i < sets.end; i++)
        SM_TRY(SM_VEC_PUSH(&pieces->entries, (sm_ch_entry){batch->label_sets.at[i], SM_PART_COUNT, 0, 0}));
    qsort(pieces->entries.at, pieces->entries.count, sizeof *pieces->entries.at, compare_entries);
    return SM_OK;
}

/* A label set without sums gets an empty piece. */
static sm_status cut(sm_ch_pieces *pieces)
{
    const sm_ch_entry *entries = pieces->entries.at;
    pieces->ranges.count = 0;
    for (uint32_t i = 0; i < pieces->entries.count; i++) {
        bool is_same_set = i && entries[i].labels.row == entries[i - 1].labels.row;
        bool is_sum = entries[i].part != SM_PART_COUNT;
        sm_row_range *last = is_same_set ? &pieces->ranges.at[pieces->ranges.count - 1] : NULL;
        if (last && !is_sum)
            continue;
        if (last && entries[i].part == entries[i - 1].part && last->end - last->begin < MOST_SUMS)
            last->end++;
        else
            SM_TRY(SM_VEC_PUSH(&pieces->ranges, (sm_row_range){i, i + is_sum}));
    }
    return SM_OK;
}

typedef enum label_column { KEYS, VALUES, UNITS, IS_NUMBER, LABEL_COLUMNS } label_column;

static void put_label(sm_ch_pieces *pieces, const sm_label *label, label_column column)
{
    const sm_profile *profile = pieces->batch->profile;
    if (column == IS_NUMBER) {
        sm_row_put_u8(&pieces->rows, !label->text.row);
    } else if (column == VALUES) {
        pieces->value.count = 0;
        sm_label_print(&pieces->value, profile, label);
        sm_row_put_text(&pieces->rows, sm_buffer_slice(&pieces->value));
    } else {
        sm_row_put_text(&pieces->rows, sm_profile_text(profile, column == KEYS ? label->key : label->unit));
    }
}

static void put_labels(sm_ch_pieces *pieces, sm_labels_id set)
{
    const sm_label *labels = pieces->batch->profile->labels.at;
    size_t count = 0;
    for (uint32_t row = set.row; row; row = labels[row].rest.row)
        count++;
    for (label_column column = 0; column < LABEL_COLUMNS; column++) {
        sm_row_put_length(&pieces->rows, count);
        for (uint32_t row = set.row; row; row = labels[row].rest.row)
            put_label(pieces, &labels[row], column);
    }
}

static void put_sums(sm_ch_pieces *pieces, const sm_ch_entry *entries, size_t count)
{
    const sm_profile *profile = pieces->batch->profile;
    sm_part part = count ? entries->part : SM_PART_SAMPLES;
    const sm_sums *sums = &profile->parts[part];
    sm_buffer *rows = &pieces->rows;
    sm_row_put_u8(rows, (uint8_t)part);
    sm_row_put_length(rows, profile->metrics.count);
    for (sm_metric_id metric = {0}; metric.row < profile->metrics.count; metric.row++) {
        int64_t total = 0;
        for (size_t i = 0; i < count && part != SM_PART_EDGES; i++)
            total += sm_sums_value(sums, metric, entries[i].row);
        sm_row_put_u64(rows, (uint64_t)total);
    }
    sm_row_put_length(rows, count);
    for (size_t i = 0; i < count; i++)
        sm_row_put_u64(rows, entries[i].stack);
    sm_row_put_length(rows, profile->metrics.count);
    for (sm_metric_id metric = {0}; metric.row < profile->metrics.count; metric.row++) {
        sm_row_put_length(rows, count);
        for (size_t i = 0; i < count; i++)
            sm_row_put_u64(rows, (uint64_t)sm_sums_value(sums, metric, entries[i].row));
    }
}

static void put_heading(sm_ch_pieces *pieces, const sm_stored *stored, uint32_t piece)
{
    const sm_batch *batch = pieces->batch;
    sm_buffer *rows = &pieces->rows;
    sm_row_put_text(rows, batch->service);
    sm_row_put_u32(rows, (uint32_t)(stored->time_ns / SM_NS_PER_S));
    sm_row_put_u32(rows, (uint32_t)(stored->time_ns % SM_NS_PER_S));
    sm_row_put_u64(rows, stored->id.high);
    sm_row_put_u64(rows, stored->id.low);
    sm_row_put_u64(rows, batch->kind);
    sm_row_put_u32(rows, pieces->epoch);
    sm_row_put_u64(rows, pieces->nonce);
    sm_row_put_u32(rows, piece);
    sm_row_put_u32(rows, (uint32_t)pieces->ranges.count);
    sm_row_range namesakes = piece ? (sm_row_range){0, 0} : stored->namesakes;
    sm_row_put_length(rows, namesakes.end - namesakes.begin);
    for (uint32_t i = namesakes.begin; i < namesakes.end; i++)
        sm_row_put_u64(rows, batch->namesakes.at[i]);
}

sm_status sm_ch_pieces_add(sm_ch_pieces *pieces, uint32_t run)
{
    SM_TRY(gather(pieces, run));
    SM_TRY(cut(pieces));
    for (uint32_t piece = 0; piece < pieces->ranges.count; piece++) {
        sm_row_range range = pieces->ranges.at[piece];
        put_heading(pieces, &pieces->batch->stored.at[run - 1], piece);
        put_labels(pieces, pieces->entries.at[range.begin].labels);
        put_sums(pieces, &pieces->entries.at[range.begin], range.end - range.begin);
    }
    return pieces->value.status ? pieces->value.status : pieces->rows.status;
}

void sm_ch_pieces_fini(sm_ch_pieces *pieces)
{
    sm_buffer_fini(&pieces->rows);
    SM_VEC_FINI(&pieces->stacks);
    SM_VEC_FINI(&pieces->entries);
    SM_VEC_FINI(&pieces->ranges);
    sm_buffer_fini(&pieces->value);
}
