/* The JSON parser's fast source of tokens. */
#ifndef SM_IO_JSON_PLAIN_H
#define SM_IO_JSON_PLAIN_H

#include "io/json.h"

/* Takes as much off `bytes` as is plain. yajl must have just taken a comma within an object or array. */
sm_status sm_json_plain_scan(sm_json_parser *parser, sm_slice *bytes);

#endif
