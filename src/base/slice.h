/* Borrowed text: a pointer and a length. The bytes are arbitrary and need not end in NUL. */
#ifndef SM_BASE_SLICE_H
#define SM_BASE_SLICE_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef struct sm_slice {
    const char *at; /* never NULL, except in a slice that sm_slice_next() has used up */
    size_t size;
} sm_slice;

#define SM_SLICE(literal) ((sm_slice){"" literal, sizeof(literal) - 1})
/* The arguments of a "%.*s". */
#define SM_SLICE_ARGS(slice) (int)(slice).size, (slice).at

static inline bool sm_is_digit(char c)
{
    return (unsigned char)(c - '0') < 10;
}

static inline bool sm_is_letter(char c)
{
    return (unsigned char)((c | 0x20) - 'a') < 26;
}

static inline bool sm_is_hex(char c)
{
    return sm_is_digit(c) || (unsigned char)((c | 0x20) - 'a') < 6;
}

static inline bool sm_is_space(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

static inline sm_slice sm_slice_of(const char *text)
{
    return (sm_slice){text, strlen(text)};
}

static inline sm_slice sm_slice_between(const char *start, const char *end)
{
    return (sm_slice){start, (size_t)(end - start)};
}

static inline const char *sm_slice_end(sm_slice text)
{
    return text.at + text.size;
}

/* The first `size` bytes, or all if there are fewer. */
static inline sm_slice sm_slice_head(sm_slice text, size_t size)
{
    return (sm_slice){text.at, size < text.size ? size : text.size};
}

/* All from `offset` on, which must be within the text. */
static inline sm_slice sm_slice_from(sm_slice text, size_t offset)
{
    return (sm_slice){text.at + offset, text.size - offset};
}

static inline bool sm_slice_equal(sm_slice a, sm_slice b)
{
    return a.size == b.size && memcmp(a.at, b.at, a.size) == 0;
}

static inline bool sm_slice_is(sm_slice text, const char *other)
{
    return sm_slice_equal(text, sm_slice_of(other));
}

/* Bytewise order. */
static inline int sm_slice_compare(sm_slice a, sm_slice b)
{
    int order = memcmp(a.at, b.at, a.size < b.size ? a.size : b.size);
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

static inline bool sm_slice_starts(sm_slice text, const char *prefix)
{
    return sm_slice_is(sm_slice_head(text, strlen(prefix)), prefix);
}

static inline bool sm_slice_ends(sm_slice text, const char *suffix)
{
    size_t size = strlen(suffix);
    return text.size >= size && memcmp(sm_slice_end(text) - size, suffix, size) == 0;
}

/* Removes `prefix` if the text starts with it. */
static inline bool sm_slice_skip(sm_slice *text, const char *prefix)
{
    if (!sm_slice_starts(*text, prefix))
        return false;
    *text = sm_slice_from(*text, strlen(prefix));
    return true;
}

static inline const char *sm_slice_find(sm_slice text, const char *needle)
{
    return memmem(text.at, text.size, needle, strlen(needle));
}

static inline sm_slice sm_slice_trim_end(sm_slice text)
{
    while (text.size && sm_is_space(text.at[text.size - 1]))
        text.size--;
    return text;
}

static inline sm_slice sm_slice_trim(sm_slice text)
{
    while (text.size && sm_is_space(text.at[0]))
        text = sm_slice_from(text, 1);
    return sm_slice_trim_end(text);
}

/* Takes the next piece off `rest`. Text with n separators gives n + 1 pieces, empty ones included. */
static inline bool sm_slice_next(sm_slice *rest, char separator, sm_slice *piece)
{
    if (!rest->at)
        return false;
    const char *found = memchr(rest->at, separator, rest->size);
    *piece = found ? sm_slice_between(rest->at, found) : *rest;
    *rest = found ? sm_slice_from(*rest, piece->size + 1) : (sm_slice){NULL, 0};
    return true;
}

/* Cuts at the last separator: `text` keeps what is before it and `tail` gets what follows. */
static inline bool sm_slice_cut_last(sm_slice *text, char separator, sm_slice *tail)
{
    const char *found = memrchr(text->at, separator, text->size);
    if (!found)
        return false;
    *tail = sm_slice_between(found + 1, sm_slice_end(*text));
    text->size = (size_t)(found - text->at);
    return true;
}

static inline sm_slice sm_slice_basename(sm_slice path)
{
    sm_slice name = path;
    sm_slice_cut_last(&path, '/', &name);
    return name;
}

#endif
