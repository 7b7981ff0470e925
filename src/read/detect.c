/* Detection by content, and advice for what we cannot read. */
#include "read/detect.h"

#include "base/text.h"
#include "read/common/lines.h"

enum { HEAD_BYTES = 64 * 1024, MAX_HEAD_BYTES = 64 * 1024 * 1024, SHOWN_BYTES = 60 };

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

typedef struct choice {
    const sm_format *format;
    sm_evidence evidence;
    size_t title_bytes;
} choice;

static bool is_candidate(const sm_format *format, const char *name)
{
    return format->kind != SM_FOLDER && (!name || strcmp(format->name, name) == 0);
}

/* Asks the formats that have lines, or the others. Of equal answers the first stands. */
static void ask(choice *best, sm_slice head, size_t title_bytes, const char *name, bool has_lines)
{
    for (const sm_format *const *format = sm_formats; *format && best->evidence < SM_YES; format++) {
        if (!is_candidate(*format, name) || sm_format_has_lines(*format) != has_lines)
            continue;
        sm_evidence evidence = (*format)->detect(sm_slice_from(head, title_bytes));
        if (evidence > best->evidence)
            *best = (choice){*format, evidence, title_bytes};
    }
}

/* Line formats pass over a title or shell noise by themselves. For JSON and PHP's serialised form, this finds
 * the line on which the data starts. */
static void ask_below_title(choice *best, sm_slice head, const char *name)
{
    sm_head_lines lines = {head, 0};
    for (sm_slice line;
         !best->evidence && sm_head_next_line(&lines, &line) && !memchr(line.at, '\0', line.size);) {
        if (!sm_slice_starts(line, "{") && !sm_slice_starts(line, "[") && !sm_slice_starts(line, "a:"))
            continue;
        if (line.at != head.at)
            ask(best, head, (size_t)(line.at - head.at), name, false);
        /* Noise such as "[info] done" comes before the data, but an object that is not ours hides none. */
        if (line.at[0] == '{' || line.size == 1 || line.at[1] == '{')
            break;
    }
}

static choice choose(sm_slice head, const char *name)
{
    choice best = {0};
    ask(&best, head, 0, name, false);
    ask_below_title(&best, head, name);
    ask(&best, head, 0, name, true);
    for (const sm_format *const *named = sm_formats; name && !best.format && *named; named++)
        best.format = is_candidate(*named, name) ? *named : NULL;
    return best;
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
        choice best = choose(*head, name);
        bool is_open = best.format ? best.evidence == SM_NEED_MORE : needs_more(*head);
        if (is_open && !is_all && wanted < MAX_HEAD_BYTES)
            continue;
        *format = name || best.evidence > SM_NEED_MORE ? best.format : NULL;
        *title_bytes = best.title_bytes;
        *head = sm_slice_from(*head, *title_bytes);
        if ((!*format || sm_format_has_lines(*format)) && has_lone_returns(*head))
            return sm_fail(error, SM_ERR_FORMAT,
                           "%s: its lines end in CR alone; pipe it in through `tr '\\r' '\\n'`", input->name);
        return *format ? SM_OK : fail_unknown(input->name, *head, error);
    }
}
