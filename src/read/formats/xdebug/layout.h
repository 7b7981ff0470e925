/* Reading the numbers of a trace's line by the layout of an earlier one.
 *
 *     18 \t 897462 \t 1 \t 200.700623 \t 29107264
 *     level number    kind time          memory
 *
 * After the level, the widths and the leading digits seldom change. So two masks check a line, and all that
 * varies is four numbers of up to eight digits. The trace benchmarks spend most of their time here. */
#ifndef SM_READ_FORMATS_XDEBUG_LAYOUT_H
#define SM_READ_FORMATS_XDEBUG_LAYOUT_H

#include "base/scan_wide.h"
#include "read/formats/xdebug/records.h"

enum { SM_XDEBUG_FRACTION_DIGITS = 6, SM_XDEBUG_MAX_LEVEL = (1 << 28) - 1 };

/* The last digits of a column, and the value of those before them. */
typedef struct sm_xdebug_field {
    size_t at, size;
    int64_t base;
} sm_xdebug_field;

/* Offsets and bits count from the tab after the level. */
typedef struct sm_xdebug_layout {
    const char *model;
    uint64_t digits; /* bytes that can be any digit */
    uint64_t fixed;  /* bytes that must be the model's */
    sm_xdebug_field number, fraction, memory;
    size_t kind_at, end;
} sm_xdebug_layout;

static inline uint64_t sm_xdebug_field_bits(sm_xdebug_field field)
{
    return ((1ULL << field.size) - 1) << field.at;
}

/* For a column of 1 to 16 digits. */
static inline sm_xdebug_field sm_xdebug_field_of(const char *text, unsigned at, unsigned size)
{
    if (size <= 8)
        return (sm_xdebug_field){at, size, 0};
    return (sm_xdebug_field){at + size - 8, 8, sm_scan_number(text + at, size - 8) * 100000000LL};
}

/* Makes `text` the model, if its columns are as Xdebug writes them. */
static inline bool sm_xdebug_layout_learn(sm_xdebug_layout *layout, const char *text)
{
    enum { MAX_BYTES = 48, US_PER_S = 1000000 };
    uint64_t stops = (~sm_scan_digits(text, false) | UINT64_MAX << MAX_BYTES) & ~1ULL;
    unsigned number_end = sm_scan_take(&stops), kind_end = sm_scan_take(&stops), point = sm_scan_take(&stops);
    unsigned time_end = sm_scan_take(&stops), end = sm_scan_take(&stops);
    unsigned number_size = number_end - 1, seconds_size = point - kind_end - 1,
             memory_size = end - time_end - 1;
    if (number_size - 1 >= 16 || kind_end != number_end + 2 || seconds_size - 1 >= 8 ||
        time_end != point + 1 + SM_XDEBUG_FRACTION_DIGITS || memory_size - 1 >= 16 || end >= MAX_BYTES)
        return false;
    if (text[0] != '\t' || text[number_end] != '\t' || text[kind_end] != '\t' ||
        (text[point] != '.' && text[point] != ',') || text[time_end] != '\t')
        return false;
    layout->model = text;
    layout->number = sm_xdebug_field_of(text, 1, number_size);
    layout->kind_at = number_end + 1;
    layout->fraction =
        (sm_xdebug_field){point + 1, SM_XDEBUG_FRACTION_DIGITS,
                          (int64_t)sm_scan_number(text + kind_end + 1, seconds_size) * US_PER_S};
    layout->memory = sm_xdebug_field_of(text, time_end + 1, memory_size);
    layout->end = end;
    layout->digits = sm_xdebug_field_bits(layout->number) | 1ULL << layout->kind_at |
                     sm_xdebug_field_bits(layout->fraction) | sm_xdebug_field_bits(layout->memory);
    layout->fixed = ((1ULL << end) - 1) & ~layout->digits;
    return true;
}

/* A layout that no line has. `text` is any that can be scanned. */
static inline sm_xdebug_layout sm_xdebug_layout_none(const char *text)
{
    return (sm_xdebug_layout){.model = text, .digits = UINT64_MAX};
}

/* Takes an entry or an exit up to its memory, and returns what follows the tab after that; or declines with
 * NULL. Entries and exits alternate at random, so nothing branches on the kind. */
SM_SCAN_INLINE const char *sm_xdebug_layout_read(const sm_xdebug_layout *layout, const char *line,
                                                 const char *end, sm_xdebug_record *record, bool is_wide)
{
    uint64_t digits = sm_scan_digits(line, is_wide);
    unsigned level_size = (unsigned)__builtin_ctzll(~digits | 1U << 8);
    const char *text = line + level_size, *stop = text + layout->end;
    if (SM_UNLIKELY(!level_size || (layout->digits & ~(digits >> level_size)) ||
                    (layout->fixed & ~sm_scan_same(text, layout->model, is_wide))))
        return NULL;
    unsigned kind = (unsigned)(text[layout->kind_at] - '0');
    bool is_tab = *stop == '\t', is_end = stop + (*stop == '\r') == end;
    if (SM_UNLIKELY((1U << kind & (is_tab << SM_XDEBUG_ENTRY | is_end << SM_XDEBUG_EXIT)) == 0))
        return NULL;

    const uint64_t fields[4] = {sm_scan_field(line, level_size),
                                sm_scan_field(text + layout->number.at, (unsigned)layout->number.size),
                                sm_scan_field(text + layout->fraction.at, SM_XDEBUG_FRACTION_DIGITS),
                                sm_scan_field(text + layout->memory.at, (unsigned)layout->memory.size)};
    struct {
        uint32_t level, number, fraction, memory;
    } values;
    sm_scan_four_numbers(fields, &values);
    record->time_us = layout->fraction.base + values.fraction;
    record->memory_bytes = layout->memory.base + values.memory;
    record->number = (uint32_t)layout->number.base + values.number;
    record->level = values.level & SM_XDEBUG_MAX_LEVEL;
    record->kind = kind & 1;
    return stop + 1;
}

#endif
