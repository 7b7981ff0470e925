/* Running a filter, a block of rows at a time. */
#include <math.h>

#include "base/number.h"
#include "base/parallel.h"
#include "filter/program.h"

/* The compiler vectorises loops over a block. */
enum { PART_ROWS = 256 * SM_BLOCK_ROWS };

typedef struct block {
    union {
        int64_t numbers[SM_BLOCK_ROWS];
        double reals[SM_BLOCK_ROWS];
    };
    uint8_t truths[SM_BLOCK_ROWS];
} block;

typedef struct job {
    const sm_filter *filter;
    const sm_events *table;
    const uint32_t *rows;
    uint32_t count;
    uint32_t *kept;       /* each part fills its own stretch from the start */
    uint32_t *kept_count; /* by part */
} job;

int64_t sm_op_calculate(sm_op op, int64_t a, int64_t b)
{
    int64_t result;
    switch (op) {
    case SM_OP_MULTIPLY:
        return __builtin_mul_overflow(a, b, &result) ? SM_NULL : result;
    case SM_OP_DIVIDE:
        return b ? a / b : SM_NULL;
    case SM_OP_REMAINDER:
        return b ? a % b : SM_NULL;
    case SM_OP_ADD:
        return __builtin_add_overflow(a, b, &result) ? SM_NULL : result;
    case SM_OP_SUBTRACT:
        return __builtin_sub_overflow(a, b, &result) ? SM_NULL : result;
    case SM_OP_SHIFT_LEFT:
        return b < 0 || b > 63 ? SM_NULL : (int64_t)((uint64_t)a << b);
    case SM_OP_SHIFT_RIGHT:
        return b < 0 || b > 63 ? SM_NULL : a >> b;
    case SM_OP_BIT_AND:
        return a & b;
    case SM_OP_BIT_XOR:
        return a ^ b;
    default:
        return a | b;
    }
}

/* The bits of -0.0 are SM_NULL, and adding 0 makes it positive. */
static void store_real(block *out, size_t i, double value)
{
    out->reals[i] = isfinite(value) ? value + 0.0 : -0.0;
}

static void calculate(const sm_step *step, const block *a, const block *b, block *out, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        double x = a->reals[i], y = b->reals[i];
        if (a->numbers[i] == SM_NULL || b->numbers[i] == SM_NULL)
            out->numbers[i] = SM_NULL;
        else if (!step->is_real)
            out->numbers[i] = sm_op_calculate(step->op, a->numbers[i], b->numbers[i]);
        else
            store_real(out, i,
                       step->op == SM_OP_ADD        ? x + y
                       : step->op == SM_OP_SUBTRACT ? x - y
                       : step->op == SM_OP_MULTIPLY ? x * y
                                                    : x / y);
    }
}

static void compare(const sm_step *step, const block *a, const block *b, block *out, size_t count)
{
    const uint8_t holds[] = {sm_op_holds(step->op, -1), sm_op_holds(step->op, 0), sm_op_holds(step->op, 1)};
    for (size_t i = 0; i < count; i++) {
        int64_t x = a->numbers[i], y = b->numbers[i];
        int order = step->is_real       ? SM_ORDER(a->reals[i], b->reals[i])
                    : step->is_unsigned ? SM_ORDER((uint64_t)x, (uint64_t)y)
                                        : SM_ORDER(x, y);
        out->truths[i] = holds[order + 1] & (x != SM_NULL) & (y != SM_NULL);
    }
}

#define TEST_RANGE(type, stored, rows)  \
    for (size_t i = 0; i < (rows); i++) \
    truths[i] = (type)((type)(stored)[i] - (type)low) <= (type)((type)high - (type)low)

/* Compares narrow cells as they are stored, 4 to 16 at once. */
static void test_stored_range(const void *restrict at, unsigned width, int64_t low, int64_t high,
                              uint8_t *restrict truths)
{
    int64_t most = INT64_MAX >> (64 - 8 * width);
    low = low < -most ? -most : low;
    high = high > most ? most : high;
    if (low > high)
        memset(truths, 0, SM_BLOCK_ROWS);
    else if (width == 1)
        TEST_RANGE(uint8_t, (const uint8_t *)at, SM_BLOCK_ROWS);
    else if (width == 2)
        TEST_RANGE(uint16_t, (const uint16_t *)at, SM_BLOCK_ROWS);
    else if (width == 4)
        TEST_RANGE(uint32_t, (const uint32_t *)at, SM_BLOCK_ROWS);
    else
        TEST_RANGE(uint64_t, (const uint64_t *)at, SM_BLOCK_ROWS);
}

static void read_column(const job *j, const sm_step *step, size_t first, size_t count, block *out)
{
    const sm_cells *cells = &j->table->columns.at[step->column].cells;
    bool is_stored = !j->rows && cells->width && count == SM_BLOCK_ROWS;
    if (step->op != SM_OP_IN_RANGE || !is_stored)
        sm_cells_load(cells, j->rows ? j->rows + first : NULL, first, count, out->numbers);
    if (step->op == SM_OP_IN_RANGE)
        test_stored_range(is_stored ? (const char *)cells->at + first * cells->width
                                    : (const char *)out->numbers,
                          is_stored ? cells->width : sizeof(int64_t), step->low, step->high, out->truths);
    if (step->op == SM_OP_LOOK_UP)
        sm_lookup_apply(&j->filter->lookups.at[step->low], j->filter->profile, out->numbers, count);
}

static void combine(sm_op op, const uint8_t *a, const uint8_t *b, uint8_t *restrict out)
{
    uint8_t either = op == SM_OP_OR, flip = op == SM_OP_NOT;
    for (size_t i = 0; i < SM_BLOCK_ROWS; i++)
        out[i] = ((a[i] & b[i]) | ((a[i] | b[i]) & either)) ^ flip;
}

static void convert(const sm_step *step, const block *blocks, block *out, size_t count)
{
    const block *a = &blocks[step->inputs[0]];
    for (size_t i = 0; i < count && step->op == SM_OP_IS_TRUE; i++)
        out->truths[i] = (uint64_t)a->numbers[i] << 1 != 0; /* neither 0 nor SM_NULL */
    for (size_t i = 0; i < count && step->op == SM_OP_IS_NULL; i++)
        out->truths[i] = a->numbers[i] == SM_NULL;
    for (size_t i = 0; i < count && step->op == SM_OP_TO_NUMBER; i++)
        out->numbers[i] = a->truths[i];
    for (size_t i = 0; i < count && step->op == SM_OP_TO_REAL; i++)
        store_real(out, i,
                   a->numbers[i] == SM_NULL ? NAN : (double)a->numbers[i] / pow(10, (double)step->low));
    for (size_t i = 0; i < count && step->op == SM_OP_CHOOSE; i++)
        out->numbers[i] = blocks[step->inputs[a->truths[i] ? 1 : 2]].numbers[i];
}

static void run_step(const job *j, const sm_step *step, const block *blocks, size_t first, size_t count,
                     block *out)
{
    const block *a = &blocks[step->inputs[0]], *b = &blocks[step->inputs[1]];
    if (step->op <= SM_OP_BIT_OR)
        calculate(step, a, b, out, count);
    else if (step->op <= SM_OP_EQUAL)
        compare(step, a, b, out, count);
    else if (step->op <= SM_OP_NOT)
        combine(step->op, a->truths, b->truths, out->truths);
    else if (step->op >= SM_OP_IS_TRUE)
        convert(step, blocks, out, count);
    else if (step->op != SM_OP_CONSTANT)
        read_column(j, step, first, count, out);
}

static uint32_t *collect(const job *j, const uint8_t *truths, size_t first, size_t count, uint32_t *kept)
{
    for (size_t i = 0; i < count; i += sizeof(uint64_t)) {
        uint64_t any;
        memcpy(&any, truths + i, sizeof any);
        for (size_t k = i, end = i + sizeof any < count ? i + sizeof any : count; any && k < end; k++) {
            *kept = j->rows ? j->rows[first + k] : (uint32_t)(first + k);
            kept += truths[k];
        }
    }
    return kept;
}

static sm_status run_part(void *context, size_t part)
{
    const job *j = context;
    const sm_step *steps = j->filter->steps.at;
    size_t step_count = j->filter->steps.count, start = part * PART_ROWS;
    size_t end = start + PART_ROWS < j->count ? start + PART_ROWS : j->count;
    block *blocks = SM_NEW_ARRAY(block, step_count);
    if (!blocks)
        return SM_ERR_MEMORY;
    for (size_t s = 0; s < step_count; s++) {
        if (steps[s].op == SM_OP_CONSTANT)
            sm_cells_load(&(sm_cells){.constant = steps[s].low}, NULL, 0, SM_BLOCK_ROWS, blocks[s].numbers);
    }
    uint32_t *kept = j->kept + start;
    for (size_t first = start; first < end; first += SM_BLOCK_ROWS) {
        size_t count = sm_block_size(first, end);
        for (size_t s = 0; s < step_count; s++)
            run_step(j, &steps[s], blocks, first, count, &blocks[s]);
        kept = collect(j, blocks[step_count - 1].truths, first, count, kept);
    }
    j->kept_count[part] = (uint32_t)(kept - (j->kept + start));
    free(blocks);
    return SM_OK;
}

sm_status sm_filter_run(sm_filter *filter, const sm_events *table, const uint32_t *rows, uint32_t count,
                        unsigned threads, sm_u32_vec *kept, sm_error *error)
{
    for (size_t i = 0; i < filter->lookups.count; i++)
        SM_TRY(sm_lookup_update(&filter->lookups.at[i], filter->profile, table, error));
    kept->count = 0;
    SM_TRY(SM_VEC_RESERVE(kept, (size_t)count + 1));
    size_t parts = ((size_t)count + PART_ROWS - 1) / PART_ROWS;
    job j = {filter, table, rows, count, kept->at, SM_NEW_ARRAY(uint32_t, parts)};
    sm_status status = j.kept_count ? sm_parallel_for(threads, parts, run_part, &j) : SM_ERR_MEMORY;
    for (size_t part = 0; !status && part < parts; part++) {
        memmove(kept->at + kept->count, kept->at + part * PART_ROWS, j.kept_count[part] * sizeof *kept->at);
        kept->count += j.kept_count[part];
    }
    free(j.kept_count);
    return status;
}

bool sm_filter_uses(const sm_filter *filter, uint32_t column)
{
    for (const sm_step *step = filter->steps.at; step < filter->steps.at + filter->steps.count; step++) {
        if (step->op >= SM_OP_LOAD && step->op <= SM_OP_IN_RANGE && step->column == column)
            return true;
    }
    return false;
}

void sm_filter_free(sm_filter *filter)
{
    if (!filter)
        return;
    for (size_t i = 0; i < filter->lookups.count; i++)
        sm_lookup_fini(&filter->lookups.at[i]);
    SM_VEC_FINI(&filter->lookups);
    SM_VEC_FINI(&filter->steps);
    free(filter);
}
