/* Detection by content, and advice for what we cannot read. */
#include "read/detect.h"

#include "base/text.h"
#include "read/common/lines.h"
#include "read/foreign.h"

enum { MAX_HEAD_BYTES = 64 * 1024 * 1024, SHOWN_BYTES = 60 };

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

const sm_format *sm_format_named(sm_slice name)
{
    const sm_format *const *format = sm_formats;
    while (*format && !sm_slice_is(name, (*format)->name))
        format++;
    return *format;
}

sm_status sm_detect_check_name(const char *name, sm_error *error)
{
    if (sm_format_named(sm_slice_of(name)))
        return SM_OK;
    sm_suggestion suggestion = {.typed = sm_slice_of(name)};
    for (const sm_format *const *format = sm_formats; *format; format++)
        sm_suggestion_offer(&suggestion, sm_slice_of((*format)->name));
    sm_error_set(error, "unknown format '%s' (there are ", name);
    list_formats(error);
    sm_error_append(error, ")");
    sm_suggestion_explain(&suggestion, error);
    return SM_ERR_ARGUMENT;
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

static sm_status conclude(const sm_input *input, const char *name, sm_evidence least, choice best,
                          sm_detected *detected, sm_error *error)
{
    sm_slice head = sm_slice_from(detected->head, best.title_bytes);
    if ((!best.format || sm_format_has_lines(best.format)) && has_lone_returns(head))
        return sm_fail(error, SM_ERR_FORMAT,
                       "%s: its lines end in CR alone; pipe it in through `tr '\\r' '\\n'`", input->name);
    if (!name && best.evidence < SM_MAYBE && (detected->refusal = sm_foreign_report(detected->head)))
        return sm_fail(error, SM_ERR_FORMAT, "%s: %s", input->name, detected->refusal);
    if (!best.format || (!name && best.evidence < least)) {
        detected->refusal = "it is no profile in a known format";
        return fail_unknown(input->name, detected->head, error);
    }
    *detected = (sm_detected){best.format, head, .title_bytes = best.title_bytes};
    return SM_OK;
}

sm_status sm_detect(sm_input *input, const char *name, sm_evidence least, sm_detected *detected,
                    sm_error *error)
{
    *detected = (sm_detected){0};
    sm_slice *head = &detected->head;
    for (size_t wanted = SM_HEAD_BYTES;; wanted *= 4) {
        SM_TRY(sm_input_peek(input, wanted, head, error));
        if (!name && (detected->refusal = sm_foreign_magic(*head)))
            return sm_fail(error, SM_ERR_FORMAT, "%s: %s", input->name, detected->refusal);
        bool is_all = head->size < wanted;
        if (is_all && !sm_slice_trim(*head).size) {
            detected->refusal = "it is empty";
            return sm_fail(error, SM_ERR_FORMAT,
                           "%s is empty%s; check that the profiler ran and could write its file", input->name,
                           input->is_cut ? " (its compressed data is cut short)" : "");
        }
        choice best = choose(*head, name);
        if (best.evidence == SM_NO_MEMORY)
            return SM_ERR_MEMORY;
        bool is_open = best.format ? best.evidence == SM_NEED_MORE : needs_more(*head);
        if (!is_open || is_all || wanted >= MAX_HEAD_BYTES)
            return conclude(input, name, least, best, detected, error);
    }
}
