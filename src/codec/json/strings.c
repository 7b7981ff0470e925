/* Finding the end of a JSON string, and undoing its escapes. */
#include "codec/json/strings.h"

#include "base/number.h"
#include "base/scan.h"
#include "base/text.h"

static bool is_escaped(const char *start, const char *at)
{
    const char *first = at;
    while (first > start && first[-1] == '\\')
        first--;
    return (at - first) % 2;
}

const char *sm_json_string_end(const char *at, const char *end, bool *has_escapes)
{
    uint64_t earlier_escapes = 0;
    for (const char *block = at; block < end; block += 64) {
        uint64_t stops = sm_scan_64(block, '"') | sm_scan_64(block, '\n'), escapes = sm_scan_64(block, '\\');
        for (; stops; stops &= stops - 1) {
            const char *stop = block + __builtin_ctzll(stops);
            if (stop + (*stop == '\n') >= end)
                return end;
            if (*stop == '"' ? !is_escaped(at, stop) : stop[1] == '{') {
                *has_escapes = earlier_escapes | (escapes & (stops ^ (stops - 1)));
                return stop;
            }
        }
        earlier_escapes |= escapes;
    }
    return end;
}

static bool is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

const char *sm_json_string_end_unescaped(const char *quote, const char *end)
{
    enum { MAX_BYTES = 16 * 1024 };
    const char *limit = end - quote > MAX_BYTES ? quote + MAX_BYTES : end;
    bool has_escapes;
    for (bool is_inner = true;; is_inner = !is_inner) {
        const char *next = sm_json_string_end(quote + 1, limit, &has_escapes);
        if (next == limit || *next != '"')
            return next == end ? end : NULL;
        /* If the string did end where it seemed to, then this quote opens the next one. */
        sm_slice between = sm_slice_trim(sm_slice_between(quote + 1, next));
        if (is_inner && between.size && is_one_of(sm_slice_end(between)[-1], ",:[{"))
            return NULL;
        quote = next;
        for (next++; next < limit && sm_is_space(*next);)
            next++;
        if (!is_inner && next < limit && is_one_of(*next, ",}"))
            return quote;
    }
}

static bool take_code(sm_slice *text, uint64_t *code)
{
    sm_slice rest = *text;
    if (!sm_slice_skip(&rest, "\\u") || rest.size < 4 || !sm_parse_hex(sm_slice_head(rest, 4), code))
        return false;
    *text = sm_slice_from(rest, 4);
    return true;
}

/* Takes a \u escape, or a pair of them. Returns where its UTF-8 ends, or NULL. */
static char *take_character(sm_slice *text, char *out)
{
    enum { HIGH = 0xd800, LOW = 0xdc00, HALVES = 0x400, FIRST_PAIRED = 0x10000 };
    uint64_t code, low;
    if (!take_code(text, &code))
        return NULL;
    sm_slice rest = *text;
    if (code - HIGH < HALVES && take_code(&rest, &low) && low - LOW < HALVES) {
        code = FIRST_PAIRED + (code - HIGH) * HALVES + (low - LOW);
        *text = rest;
    } else if (code >= HIGH && code < LOW + HALVES) {
        code = SM_REPLACEMENT_CHARACTER;
    }
    static const unsigned char marks[] = {0, 0xc0, 0xe0, 0xf0};
    unsigned more = (code >= 0x80) + (code >= 0x800) + (code >= FIRST_PAIRED);
    *out++ = (char)(marks[more] | code >> 6 * more);
    while (more--)
        *out++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return out;
}

sm_slice sm_json_string_decode(sm_slice written, char *room)
{
    enum { STEP = 32 };
    static const char meanings[256] = {['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
                                       ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t'};
    char *out = room;
    for (const char *at = written.at, *end = sm_slice_end(written);;) {
        memcpy(out, at, STEP);
        size_t plain =
            (size_t)__builtin_ctzll(sm_scan_16(at, '\\') | sm_scan_16(at + 16, '\\') << 16 | 1ULL << STEP);
        if (at + plain >= end)
            return sm_slice_between(room, out + (end - at));
        at += plain;
        out += plain;
        if (plain == STEP)
            continue;
        if ((*out = meanings[(unsigned char)at[1]])) {
            out++;
            at += 2;
            continue;
        }
        sm_slice rest = sm_slice_between(at, end);
        if (!(out = take_character(&rest, out)))
            return written;
        at = rest.at;
    }
}
