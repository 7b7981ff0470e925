/* UTF-8, searching and suggestions. The C library's versions depend on the locale of the host program. */
#include "base/text.h"

static size_t decode(sm_slice text, uint32_t *code)
{
    static const uint32_t lowest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text.at;
    *code = bytes[0];
    if (*code < 0x80)
        return 1;
    size_t size = *code >= 0xf0 ? 4 : *code >= 0xe0 ? 3 : 2;
    if (*code < 0xc2 || *code > 0xf4 || size > text.size)
        return 0;
    *code &= 0x7fU >> size;
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3fU);
    }
    bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < lowest[size] || *code > 0x10ffff || surrogate ? 0 : size;
}

sm_slice sm_text_next(sm_slice *text, uint32_t *code)
{
    sm_slice character = {text->at, decode(*text, code)};
    *text = sm_slice_from(*text, character.size ? character.size : 1);
    if (character.size)
        return character;
    *code = SM_REPLACEMENT_CHARACTER;
    return SM_SLICE("\xef\xbf\xbd");
}

void sm_buffer_printable(sm_buffer *buffer, sm_slice text)
{
    while (text.size) {
        uint32_t code;
        sm_slice character = sm_text_next(&text, &code);
        bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
        sm_buffer_add(buffer, control ? SM_SLICE(" ") : character);
    }
}

static bool same_letter(char a, char b)
{
    return a == b || ((a ^ b) == 0x20 && sm_is_letter(a));
}

bool sm_text_contains(sm_slice text, sm_slice needle)
{
    for (size_t start = 0; start + needle.size <= text.size; start++) {
        size_t i = 0;
        while (i < needle.size && same_letter(text.at[start + i], needle.at[i]))
            i++;
        if (i == needle.size)
            return true;
    }
    return false;
}

enum { MAX_TYPED = 255 };

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Edits that turn one text into the other; swapping two neighbours is one edit. */
static size_t edit_distance(sm_slice typed, sm_slice other)
{
    size_t rows[3][MAX_TYPED + 1];
    for (size_t j = 0; j <= typed.size; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= other.size; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i - 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= typed.size; j++) {
            row[j] = least(least(row[j - 1], above[j]) + 1,
                           above[j - 1] + !same_letter(other.at[i - 1], typed.at[j - 1]));
            if (i > 1 && j > 1 && other.at[i - 1] == typed.at[j - 2] && other.at[i - 2] == typed.at[j - 1])
                row[j] = least(row[j], rows[(i - 2) % 3][j - 2] + 1);
        }
    }
    return rows[other.size % 3][typed.size];
}

void sm_suggestion_offer(sm_suggestion *suggestion, sm_slice candidate)
{
    sm_slice typed = suggestion->typed;
    if (!typed.size || typed.size > MAX_TYPED)
        return;
    size_t allowed = least(1 + typed.size / 4, 4), distance = SIZE_MAX;
    if (candidate.size <= typed.size + allowed && typed.size <= candidate.size + allowed)
        distance = edit_distance(typed, candidate);
    if (distance > allowed) {
        /* A part of a longer name is the next best guess, and the shortest such name the best. */
        if (typed.size < 3 || !sm_text_contains(candidate, typed))
            return;
        distance = allowed + candidate.size;
    }
    if (!suggestion->best.size || distance < suggestion->distance ||
        (distance == suggestion->distance && sm_slice_compare(candidate, suggestion->best) < 0)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

void sm_suggestion_explain(const sm_suggestion *suggestion, sm_error *error)
{
    if (suggestion->best.size)
        sm_error_append(error, "; did you mean '%.*s'?", SM_SLICE_ARGS(suggestion->best));
}

void sm_error_point_at(sm_error *error, sm_slice excerpt, const char *place)
{
    sm_buffer line = {0};
    sm_buffer_printable(&line, excerpt);
    int column = 0;
    for (uint32_t code; excerpt.size && excerpt.at < place; column++)
        sm_text_next(&excerpt, &code);
    sm_error_append(error, "\n  %s\n  %*s^", sm_buffer_string(&line), column, "");
    sm_buffer_fini(&line);
}
