/* The half of the JSON parser that knows the rules and what is open. It is for reader.c alone. */
#ifndef SM_CODEC_JSON_EVENTS_H
#define SM_CODEC_JSON_EVENTS_H

#include "codec/json/reader.h"

sm_status sm_json_events_init(sm_json_parser *parser, const sm_json_rule *rules);
void sm_json_events_fini(sm_json_parser *parser);

/* Reports the values on a tape whose text starts at the parser's offset, and keeps `token_end` up to date. */
sm_status sm_json_events_take(sm_json_parser *parser, sm_json_lexer *lexer);
/* Forgets what is open. */
void sm_json_events_restart(sm_json_parser *parser);

/* Sets the parser's problem. */
static inline sm_status sm_json_fail_syntax(sm_json_parser *parser, const char *problem)
{
    return sm_fail(&parser->problem, SM_ERR_FORMAT, "what follows is not JSON (%s)", problem);
}

#endif
