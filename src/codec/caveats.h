/* A profile's caveats as lines of text, which travel in the comments of other tools' formats:
 *
 *     stackmill estimated: wall
 *     stackmill damage: cut | 1 | trace.xt:11 | the input is cut short; the answer is for what is there
 *
 * docs/formats/README.md specifies them. */
#ifndef SM_CODEC_CAVEATS_H
#define SM_CODEC_CAVEATS_H

#include "codec/json/writer.h"
#include "model/metric.h"

/* The member of a JSON document that holds the lines, as one string. */
#define SM_CAVEATS_KEY "stackmillCaveats"

/* Appends the lines, each between `prefix` and a newline. `only` is the metric of a format that holds just
 * one and does not name it, or else SM_NO_METRIC. */
void sm_caveats_spell(sm_buffer *text, const char *prefix, const sm_profile *profile, sm_metric_id only);

/* Adds the member, if there is any line. */
void sm_caveats_put_json(sm_json_writer *json, const sm_profile *profile, sm_metric_id only);

/* Gives the profile what a line says; its metrics must be there. SM_ERR_FORMAT, without a message, if the
 * line is no caveat. */
sm_status sm_caveats_parse(sm_profile *profile, sm_slice line);

#endif
