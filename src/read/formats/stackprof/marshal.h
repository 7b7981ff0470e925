/* Ruby's Marshal format, version 4.8, as if it were JSON. Nothing is ever instantiated. */
#ifndef SM_READ_FORMATS_STACKPROF_MARSHAL_H
#define SM_READ_FORMATS_STACKPROF_MARSHAL_H

#include "codec/json/reader.h"
#include "read/format.h"

#define SM_RUBY_MAGIC "\4\10"

/* Calls the handler for the file's values as sm_json_parser would, but without tokens. A symbol is a
 * string, a hash is an object, and an object of any other class is null. Returns SM_ERR_NOT_FOUND, without a
 * message, if the bytes run out. */
sm_status sm_ruby_read(sm_sink *sink, const sm_file *file, const sm_json_rule *rules,
                       sm_json_handler *handler, void *context);

#endif
