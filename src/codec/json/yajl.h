/* The JSON parser's general source of tokens. */
#ifndef SM_CODEC_JSON_YAJL_H
#define SM_CODEC_JSON_YAJL_H

#include "codec/json/reader.h"

/* Starts yajl, or starts it anew. */
sm_status sm_json_yajl_open(sm_json_parser *parser);
void sm_json_yajl_close(sm_json_parser *parser);

/* Leaves in `bytes` the start of an escape that cannot be judged without what follows, or nothing. */
sm_status sm_json_yajl_feed(sm_json_parser *parser, sm_slice *bytes);
/* Feeds text that is no part of the input; its tokens are not reported. */
sm_status sm_json_yajl_catch_up(sm_json_parser *parser, sm_slice text);

#endif
