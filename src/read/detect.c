/* Detection by content, and advice for what we cannot read. */
#include "read/detect.h"

#include "base/text.h"

enum { HEAD_BYTES = 64 * 1024, MAX_HEAD_BYTES = 64 * 1024 * 1024, MAX_HEAD_LINES = 200, SHOWN_BYTES = 60 };

bool sm_head_next_line(sm_head_lines *lines, sm_slice *line)
{
    while (lines->count < MAX_HEAD_LINES && sm_slice_next(&lines->rest, '\n', line)) {
        *line = sm_slice_trim_end(*line);
        /* perf's header is all comments, and has no bound. */
        lines->count += line->size && line->at[0] != '#';
        if (line->size)
            return true;
    }
    return false;
}

static void list_formats(sm_error *error)
{
    for (const sm_format *const *format = sm_formats; *format; format++) {
        bool repeated = false;
        for (const sm_format *const *earlier = sm_formats; earlier < format; earlier++)
            repeated |= strcmp((*earlier)->name, (*format)->name) == 0;
        if (!repeated)
            sm_error_append(error, "%s%s", format == sm_formats ? "" : ", ", (*format)->name);
    }
}

sm_status sm_detect_check_name(const char *name, sm_error *error)
{
    sm_suggestion suggestion = {.typed = sm_slice_of(name)};
    for (const sm_format *const *format = sm_formats; *format; format++) {
        if (strcmp((*format)->name, name) == 0)
            return SM_OK;
        sm_suggestion_offer(&suggestion, sm_slice_of((*format)->name));
    }
    sm_error_set(error, "unknown format '%s' (there are ", name);
    list_formats(error);
    sm_error_append(error, ")");
    sm_suggestion_explain(&suggestion, error);
    return SM_ERR_ARGUMENT;
}

static const char *advice_for(sm_slice head)
{
    static const struct {
        const char *magic, *advice;
    } known[] = {
        {"PERFILE2", "this is a perf.data file; run `perf script -i FILE` and read its output"},
        {"<table class='xdebug-trace'", "this is Xdebug's HTML trace; record with xdebug.trace_format=1"},
        {"<table style='hyphens", "this is Xdebug's HTML trace; record with xdebug.trace_format=1"},
        {"\x7f"
         "ELF",
         "this is a program, not a profile; record it with `perf record -g`, then run `perf script`"},
        {"PK\x03\x04", "this is a zip archive; unpack it first"},
        {"7z\xbc\xaf\x27\x1c", "this is a 7-Zip archive; unpack it first"},
        {"BZh", "this is bzip2 data; pipe it in through `bzip2 -dc`"},
        {"\x04\x22\x4d\x18", "this is lz4 data; pipe it in through `lz4 -dc`"},
        {"<?xml", "this is XML, perhaps a finished flame graph; give the profile that it was made from"},
    };
    for (size_t i = 0; i < SM_COUNT(known); i++) {
        if (sm_slice_starts(head, known[i].magic))
            return known[i].advice;
    }
    enum { HEADER_BYTES = 4096 };
    sm_slice top = sm_slice_head(head, HEADER_BYTES);
    if (sm_slice_starts(top, "v ") && sm_slice_find(top, "\nX ") && sm_slice_find(top, "\nI "))
        return "this is heaptrack's format, which is not read; record with `valgrind --xtree-memory=full`";
    if (sm_slice_starts(top, "desc: ") && sm_slice_find(top, "\ntime_unit: "))
        return "this is Massif's format, which is not read; record with `valgrind --xtree-memory=full`";
    enum { TAR_MAGIC_AT = 257 };
    /* POSIX's magic, or GNU's. The NUL matters: the letters alone may be part of a name. */
    sm_slice magic = sm_slice_from(head, sm_slice_head(head, TAR_MAGIC_AT).size);
    bool is_tar = sm_slice_skip(&magic, "ustar") && memchr(magic.at, '\0', sm_slice_head(magic, 3).size);
    return is_tar ? "this is a tar archive; unpack it first" : NULL;
}

static sm_status fail_unknown(const char *name, sm_slice head, sm_error *error)
{
    sm_slice rest = sm_slice_trim(head), line = rest;
    sm_slice_next(&rest, '\n', &line);
    line = sm_slice_trim_end(line);
    sm_error_set(error, "%s: unknown format; it starts with \"", name);
    for (size_t i = 0; i < line.size && i < SHOWN_BYTES; i++) {
        unsigned char byte = (unsigned char)line.at[i];
        sm_error_append(error, byte >= ' ' && byte <= '~' ? "%c" : "\\x%02x", byte);
    }
    sm_error_append(
        error, "%s\"\nIf it is one of these, name it with --from: ", line.size > SHOWN_BYTES ? "..." : "");
    list_formats(error);
    return SM_ERR_FORMAT;
}

static const sm_format *recognise(sm_slice head, const char *name, bool as_stream)
{
    for (const sm_format *const *format = sm_formats; *format; format++) {
        bool is_kind = as_stream ? (*format)->feed != NULL : (*format)->lex != NULL;
        if (is_kind && (!name || strcmp((*format)->name, name) == 0) && (*format)->detect(head))
            return *format;
    }
    return NULL;
}

/* Line formats pass over a title or shell noise by themselves. For JSON and PHP's serialised form, this finds
 * the line on which the data starts. */
static const sm_format *recognise_below_title(sm_slice head, const char *name, size_t *title_bytes)
{
    sm_head_lines lines = {head, 0};
    for (sm_slice line; sm_head_next_line(&lines, &line) && !memchr(line.at, '\0', line.size);) {
        if (!sm_slice_starts(line, "{") && !sm_slice_starts(line, "[") && !sm_slice_starts(line, "a:"))
            continue;
        sm_slice data = sm_slice_between(line.at, sm_slice_end(head));
        const sm_format *format = recognise(data, name, true);
        *title_bytes = format ? head.size - data.size : 0;
        /* Noise such as "[info] done" comes before the data, but an object that is not ours hides none. */
        if (format || line.at[0] == '{' || line.size == 1 || line.at[1] == '{')
            return format;
    }
    return NULL;
}

static const sm_format *choose(sm_slice head, const char *name, size_t *title_bytes)
{
    *title_bytes = 0;
    const sm_format *format = recognise(head, name, true);
    if (!format)
        format = recognise_below_title(head, name, title_bytes);
    if (!format)
        format = recognise(head, name, false);
    for (const sm_format *const *named = sm_formats; name && !format && *named; named++)
        format = !(*named)->read_bundle && strcmp((*named)->name, name) == 0 ? *named : NULL;
    return format;
}

/* Whether the head stops before the first line that could tell anything has ended. */
static bool needs_more(sm_slice head)
{
    sm_head_lines lines = {head, 0};
    for (sm_slice line; lines.count < 2 && sm_head_next_line(&lines, &line);)
        continue;
    return !lines.rest.at;
}

static bool has_lone_returns(sm_slice head)
{
    head = sm_slice_trim(head);
    return !memchr(head.at, '\n', head.size) && memchr(head.at, '\r', head.size) &&
           !memchr(head.at, '\0', head.size);
}

sm_status sm_detect(sm_input *input, const char *name, const sm_format **format, sm_slice *head,
                    size_t *title_bytes, sm_error *error)
{
    for (size_t wanted = HEAD_BYTES;; wanted *= 4) {
        SM_TRY(sm_input_peek(input, wanted, head, error));
        const char *advice = advice_for(*head);
        if (advice && !name)
            return sm_fail(error, SM_ERR_FORMAT, "%s: %s", input->name, advice);
        bool is_all = head->size < wanted;
        if (is_all && !sm_slice_trim(*head).size)
            return sm_fail(error, SM_ERR_FORMAT,
                           "%s is empty%s; check that the profiler ran and could write its file", input->name,
                           input->is_cut ? " (its compressed data is cut short)" : "");
        *format = choose(*head, name, title_bytes);
        *head = sm_slice_from(*head, *title_bytes);
        if ((!*format || (*format)->lex) && has_lone_returns(*head))
            return sm_fail(error, SM_ERR_FORMAT,
                           "%s: its lines end in CR alone; pipe it in through `tr '\\r' '\\n'`", input->name);
        if (*format)
            return SM_OK;
        if (is_all || wanted >= MAX_HEAD_BYTES || !needs_more(*head))
            return fail_unknown(input->name, *head, error);
    }
}
