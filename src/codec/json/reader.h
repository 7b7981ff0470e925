/* A streaming JSON parser. It takes any number of top-level values, in chunks cut anywhere.
 * (A byte order mark is gone by then: see input.h.) tokens.h lists what it takes beyond strict JSON.
 *
 * A reader describes the values that it wants as a table of rules, and numbers them; these numbers are
 * "nodes". It is called for each such value, and everything else is skipped, subtree and all.
 *
 *     enum { FILE_ = 1, FRAMES, FRAME, NAME };
 *     static const sm_json_rule rules[] = {
 *         {SM_JSON_TOP, NULL,     SM_JSON_OBJECT, FILE_},
 *         {FILE_,       "frames", SM_JSON_ARRAY,  FRAMES},
 *         {FRAMES,      NULL,     SM_JSON_OBJECT, FRAME},
 *         {FRAME,       "name",   SM_JSON_STRING, NAME},
 *         {0}};
 *
 * A node may be its own descendant, and have several parents. */
#ifndef SM_CODEC_JSON_READER_H
#define SM_CODEC_JSON_READER_H

#include "codec/json/events.h"

/* `rules` is borrowed, and `*place` is the offset of the first byte. Before each event and failure, `*place`
 * is set to the byte offset at which the last good token ends. Call sm_json_parser_fini() whether or not this
 * succeeds; a zeroed parser can take it. */
sm_status sm_json_parser_init(sm_json_parser *parser, const sm_json_rule *rules, sm_json_handler *handler,
                              void *context, uint64_t *place);
void sm_json_parser_fini(sm_json_parser *parser);

sm_status sm_json_parser_feed(sm_json_parser *parser, sm_slice bytes);

/* The same in two steps, of which the first may run on any thread and in any order. The chunk is followed by
 * SM_SCAN_PAD readable bytes, and lasts until the second step is over. */
sm_status sm_json_lexer_scan(sm_json_lexer *lexer, sm_slice chunk);
sm_status sm_json_parser_join(sm_json_parser *parser, sm_json_lexer *lexer);

/* `*is_cut` says that the text stopped inside an object or array. A number cut short is not reported. */
sm_status sm_json_parser_finish(sm_json_parser *parser, bool *is_cut);

/* Whether a top-level object or array has closed, and no other has opened. */
static inline bool sm_json_parser_is_after_value(const sm_json_parser *parser)
{
    return parser->has_opened && parser->levels.count == 1;
}

static inline bool sm_json_parser_is_in_record(const sm_json_parser *parser)
{
    return parser->open_records;
}

/* Whether an object or array is the first thing in a text. */
static inline bool sm_json_starts(sm_slice text)
{
    while (text.size && sm_is_space(text.at[0]))
        text = sm_slice_from(text, 1);
    return text.size && (text.at[0] == '{' || text.at[0] == '[');
}

#endif
