/* For stream readers of JSON: the parser's complaints become the sink's, with the file and the offset.
 *
 * Noise after a whole value, such as a shell's prompt, is damage. Reading goes on at the next line that
 * starts with a brace. */
#ifndef SM_READ_COMMON_JSON_SINK_H
#define SM_READ_COMMON_JSON_SINK_H

#include "codec/json/reader.h"
#include "read/format.h"

typedef struct sm_json_sink {
    sm_json_parser parser; /* first */
    sm_sink *sink;
    /* A reader sets this before sm_json_sink_init() if each line that starts with a brace begins a record,
     * and if it can drop a record that never ends. An error within one is then damage too. */
    bool has_lines;
    sm_error first_error; /* that was counted as damage; empty if there was none */
} sm_json_sink;

/* See sm_json_parser_init(). */
sm_status sm_json_sink_init(sm_json_sink *json, sm_sink *sink, const sm_json_rule *rules,
                            sm_json_handler *handler, void *context);
void sm_json_sink_fini(sm_json_sink *json);

/* `*is_cut` says that the text stopped inside an object or array. */
sm_status sm_json_sink_finish(sm_json_sink *json, bool *is_cut);

/* The members of an sm_format whose reader starts with an sm_json_sink. Chunks are tokenised in parallel, and
 * the handler gets their values in order. */
#define SM_JSON_STREAM                                                                           \
    .kind = SM_STREAM, .lexer_size = sizeof(sm_json_lexer), .predecode = sm_json_sink_predecode, \
    .join = sm_json_sink_join, .lexer_fini = sm_json_sink_lexer_fini

sm_status sm_json_sink_predecode(void *lexer, sm_slice bytes);
sm_status sm_json_sink_join(void *reader, sm_sink *sink, void *lexer);
void sm_json_sink_lexer_fini(void *lexer);

/* What one value says for a format: SM_YES, SM_MAYBE, or SM_NO if it says nothing. */
typedef sm_evidence sm_json_weigh(void *context, const sm_json_event *event);

/* For `detect`: the best that `weigh` says of the first top-level value, which is read until it says SM_YES
 * or a value breaks the rules. SM_NEED_MORE if `head` ends inside that value and nothing has spoken for it.
 */
sm_evidence sm_json_evidence(sm_slice head, const sm_json_rule *rules, sm_json_weigh *weigh, void *context);

#endif
