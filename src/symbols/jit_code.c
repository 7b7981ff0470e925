/* A perf map has lines of `START SIZE NAME`, in hexadecimal. A jitdump file has a header and then records, as
 * jitdump-specification.txt among perf's documents describes. */
#include "symbols/jit_code.h"

#include <stdio.h>

#include "base/number.h"
#include "io/paths.h"

enum { DUMP_MAGIC = 0x4a695444, HAS_COUNTER_TIMES = 1, CODE_LOAD = 0, CODE_MOVE = 1, MAX_NAME_BYTES = 4096 };

typedef struct dump_header {
    uint32_t magic, version, size, machine, unused, pid;
    uint64_t time, flags;
} dump_header;

typedef struct dump_record {
    uint32_t kind, size;
    uint64_t time;
    uint32_t pid, tid;
    uint64_t start;
    union {
        struct {
            uint64_t address, size, index;
            char name[MAX_NAME_BYTES]; /* the code follows it */
        } load;
        struct {
            uint64_t old_address, address, size, index;
        } move;
    };
} dump_record;

static FILE *open_regular(const char *path)
{
    return sm_file_is_regular(path) ? fopen(path, "re") : NULL;
}

static sm_status add_function(sm_jit_code *code, uint64_t start, uint64_t size, sm_jit_function function)
{
    SM_TRY(SM_VEC_PUSH(&code->ranges, (sm_range){start, start + size, .item = code->functions.count}));
    return SM_VEC_PUSH(&code->functions, function);
}

static bool take_hex(sm_slice *line, uint64_t *value)
{
    sm_slice word;
    if (!sm_slice_next(line, ' ', &word) || !line->at)
        return false;
    sm_slice_skip(&word, "0x");
    return sm_parse_hex(word, value);
}

static sm_status read_line(sm_jit_code *code, sm_slice line)
{
    uint64_t start, size;
    if (!take_hex(&line, &start) || !take_hex(&line, &size))
        return SM_OK;
    sm_jit_function function = {.from_ns = INT64_MIN};
    SM_TRY(sm_pool_intern(&code->names, line, &function.name));
    return add_function(code, start, size, function);
}

sm_status sm_jit_code_read_map(sm_jit_code *code, const char *path)
{
    FILE *file = open_regular(path);
    if (!file)
        return SM_OK;
    sm_status status = SM_OK;
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t size; !status && (size = getline(&line, &capacity, file)) > 0;)
        status = read_line(code, sm_slice_trim((sm_slice){line, (size_t)size}));
    free(line);
    fclose(file);
    sm_ranges_sort(&code->ranges);
    return status;
}

/* Code that moves is known by its index, and those rise. `indexes` is by function. */
static sm_status read_record(sm_jit_code *code, const dump_record *record, size_t size, int64_t ns,
                             sm_u64_vec *indexes)
{
    sm_jit_function function = {.from_ns = ns};
    uint64_t newest = indexes->count ? indexes->at[indexes->count - 1] : 0;
    if (size < offsetof(dump_record, load.name) + (record->kind == CODE_MOVE ? sizeof(uint64_t) : 0))
        return SM_OK;
    if (record->kind == CODE_LOAD) {
        sm_slice name = {record->load.name,
                         strnlen(record->load.name, size - offsetof(dump_record, load.name))};
        SM_TRY(sm_pool_intern(&code->names, name, &function.name));
        SM_TRY(SM_VEC_PUSH(indexes, record->load.index));
        return add_function(code, record->load.address, record->load.size, function);
    }
    size_t low = 0;
    for (size_t high = indexes->count; record->kind == CODE_MOVE && low < high;) {
        size_t middle = low + (high - low) / 2;
        if (indexes->at[middle] < record->move.index)
            low = middle + 1;
        else
            high = middle;
    }
    if (record->kind != CODE_MOVE || low == indexes->count || indexes->at[low] != record->move.index)
        return SM_OK;
    function.name = code->functions.at[low].name;
    SM_TRY(SM_VEC_PUSH(indexes, newest));
    return add_function(code, record->move.address, record->move.size, function);
}

sm_status sm_jit_code_read_dump(sm_jit_code *code, const char *path, bool has_same_clock)
{
    enum { PREFIX_BYTES = offsetof(dump_record, pid) };
    FILE *file = open_regular(path);
    if (!file)
        return SM_OK;
    dump_header header;
    dump_record record;
    sm_u64_vec indexes = {0};
    sm_status status = SM_OK;
    bool goes_on = fread(&header, sizeof header, 1, file) == 1 && header.magic == DUMP_MAGIC &&
                   header.size >= sizeof header && fseeko(file, header.size, SEEK_SET) == 0;
    while (goes_on && !status && fread(&record, PREFIX_BYTES, 1, file) == 1 && record.size >= PREFIX_BYTES) {
        size_t size = record.size < sizeof record ? record.size : sizeof record;
        if (fread((char *)&record + PREFIX_BYTES, 1, size - PREFIX_BYTES, file) != size - PREFIX_BYTES)
            break;
        bool has_time = has_same_clock && !(header.flags & HAS_COUNTER_TIMES);
        status = read_record(code, &record, size, has_time ? (int64_t)record.time : INT64_MIN, &indexes);
        goes_on = size == record.size || fseeko(file, (off_t)(record.size - size), SEEK_CUR) == 0;
    }
    fclose(file);
    SM_VEC_FINI(&indexes);
    sm_ranges_sort(&code->ranges);
    return status;
}

const char *sm_jit_code_find(const sm_jit_code *code, uint64_t address, int64_t ns, int64_t *until_ns)
{
    const sm_jit_function *found = NULL;
    *until_ns = INT64_MAX;
    for (const sm_range *range = sm_ranges_find(&code->ranges, address); range;
         range = sm_ranges_find_next(&code->ranges, address, range)) {
        const sm_jit_function *function = &code->functions.at[range->item];
        if (function->from_ns > ns)
            *until_ns = function->from_ns < *until_ns ? function->from_ns : *until_ns;
        else if (!found || function > found)
            found = function;
    }
    return found ? code->names.at[found->name].at : NULL;
}

void sm_jit_code_fini(sm_jit_code *code)
{
    sm_pool_fini(&code->names);
    SM_VEC_FINI(&code->functions);
    SM_VEC_FINI(&code->ranges);
}
