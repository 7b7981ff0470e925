/* For stream readers of JSON: the parser's complaints become the sink's, with the file and the offset.
 * Set the parser up with `&sink->place`. */
#ifndef SM_READ_JSON_SINK_H
#define SM_READ_JSON_SINK_H

#include "io/json.h"
#include "read/sink.h"

static inline sm_status sm_sink_json_status(sm_sink *sink, const sm_json_parser *parser, sm_status status)
{
    return status && parser->problem.message[0] ? sm_sink_fail(sink, status, "%s", parser->problem.message)
                                                : status;
}

static inline sm_status sm_sink_json_feed(sm_sink *sink, sm_json_parser *parser, sm_slice bytes)
{
    return sm_sink_json_status(sink, parser, sm_json_parser_feed(parser, bytes));
}

/* For the bytes that a format's `feed` gets, when most of them are in long arrays. */
static inline sm_status sm_sink_json_feed_padded(sm_sink *sink, sm_json_parser *parser, sm_slice bytes)
{
    return sm_sink_json_status(sink, parser, sm_json_parser_feed_padded(parser, bytes));
}

static inline sm_status sm_sink_json_finish(sm_sink *sink, sm_json_parser *parser, bool *is_cut)
{
    return sm_sink_json_status(sink, parser, sm_json_parser_finish(parser, is_cut));
}

#endif
