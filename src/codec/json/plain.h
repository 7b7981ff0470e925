/* The JSON parser's fast source of tokens. */
#ifndef SM_CODEC_JSON_PLAIN_H
#define SM_CODEC_JSON_PLAIN_H

#include "codec/json/reader.h"

/* Takes as much off `bytes` as is plain. yajl must have just taken a comma within an object or array. */
sm_status sm_json_plain_scan(sm_json_parser *parser, sm_slice *bytes);

#endif
