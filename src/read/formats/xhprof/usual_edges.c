/* Scanning edges of a known layout. Each step returns where it ended, or NULL; it may look at the padding. */
#include "read/formats/xhprof/usual_edges.h"

#include "base/scan.h"

bool sm_xhprof_lead_in_set(sm_xhprof_lead_in *lead_in, sm_slice text)
{
    if (text.size > sizeof lead_in->words)
        return false;
    *lead_in = (sm_xhprof_lead_in){.size = text.size};
    memcpy(lead_in->words, text.at, text.size);
    memset(lead_in->masks, 0xff, text.size);
    return true;
}

static inline bool fits(const char *at, const sm_xhprof_lead_in *lead_in)
{
    return !(((sm_scan_word(at) ^ lead_in->words[0]) & lead_in->masks[0]) |
             ((sm_scan_word(at + sizeof(uint64_t)) ^ lead_in->words[1]) & lead_in->masks[1]));
}

/* Takes `s:4:"a::b`. */
static inline const char *take_key(const char *at, const char *end, sm_slice *key)
{
    enum { MAX_DIGITS = 4 };
    unsigned digits = (unsigned)__builtin_ctzll(~sm_scan_digits_16(at + 2));
    if (memcmp(at, "s:", 2) != 0 || digits - 1 >= MAX_DIGITS || memcmp(at + 2 + digits, ":\"", 2) != 0)
        return NULL;
    *key = (sm_slice){at + 4 + digits, sm_scan_number(at + 2, digits)};
    return (ptrdiff_t)key->size < end - key->at ? sm_slice_end(*key) : NULL;
}

/* Takes `-123;`. Lengths vary, so a loop over the digits would be mispredicted. */
static inline const char *take_number(const char *at, int64_t *value)
{
    enum { MAX_DIGITS = 15 };
    unsigned digits = (unsigned)__builtin_ctzll(~sm_scan_digits_16(at));
    if (SM_UNLIKELY(digits - 1 >= sizeof(uint64_t))) {
        bool is_negative = *at == '-';
        at += is_negative;
        digits = (unsigned)__builtin_ctzll(~sm_scan_digits_16(at));
        if (digits - 1 >= MAX_DIGITS)
            return NULL;
        *value = (int64_t)sm_scan_long_number(at, digits) * (is_negative ? -1 : 1);
    } else {
        *value = sm_scan_number(at, digits);
    }
    return at[digits] == ';' ? at + digits + 1 : NULL;
}

/* Such a key is left to the parser that can say where it is. */
static inline bool may_lack_name(sm_slice key)
{
    return !key.size || key.at[0] == '=' || key.at[key.size - 1] == '>';
}

static inline const char *take_edge(const sm_xhprof_layout *layout, const char *at, const char *end,
                                    sm_xhprof_batch *restrict batch, size_t row)
{
    at = take_key(at, end, &batch->keys[row]);
    if (!at || !fits(at, &layout->opening) || may_lack_name(batch->keys[row]))
        return NULL;
    at += layout->opening.size;
    for (size_t i = 0; i < layout->count; i++) {
        const sm_xhprof_lead_in *lead_in = &layout->values[i];
        if (!fits(at, lead_in) || !(at = take_number(at + lead_in->size, &batch->values[i][row])) ||
            at >= end)
            return NULL;
    }
    return *at == '}' ? at + 1 : NULL;
}

void sm_xhprof_take_usual_edges(const sm_xhprof_layout *layout, sm_slice *text, uint64_t most,
                                sm_xhprof_batch *batch)
{
    const char *at = text->at, *end = sm_slice_end(*text);
    size_t count = 0, limit = most < SM_XHPROF_BATCH_EDGES ? most : SM_XHPROF_BATCH_EDGES;
    for (const char *next;
         layout->count && count < limit && (next = take_edge(layout, at, end, batch, count)); at = next)
        count++;
    batch->edge_count = count;
    batch->column_count = layout->count;
    *text = sm_slice_between(at, end);
}
