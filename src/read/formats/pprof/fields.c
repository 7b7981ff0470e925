/* Numbers and strings from the fields that were kept, and complaints of what is not there. */
#include <inttypes.h>

#include "read/formats/pprof/reader.h"

void sm_pprof_explain_missing(sm_sink *sink, const char *kind, uint64_t id)
{
    sm_sink_explain(sink, "this refers to %s %" PRIu64 ", which the profile does not have%s", kind, id,
                    sink->cut_reported ? ", as it is cut short" : "");
}

uint64_t sm_pprof_number(const sm_pprof_reader *r, unsigned field)
{
    uint64_t number = 0;
    if (r->fields[field].count) {
        sm_proto value = sm_proto_of(sm_pprof_open(r, r->fields[field].at[r->fields[field].count - 1]));
        sm_proto_varint(&value, &number);
    }
    return number;
}

sm_status sm_pprof_text(const sm_pprof_reader *r, uint64_t index, sm_slice *text)
{
    if (index >= r->fields[SM_PPROF_STRING].count)
        return sm_pprof_missing(r->sink, "string", index);
    sm_pprof_field string = r->fields[SM_PPROF_STRING].at[index];
    *text = (sm_slice){r->kept.at + string.start, string.size};
    return sm_sink_charge_text(r->sink, text->size);
}

sm_status sm_pprof_string(sm_pprof_reader *r, uint64_t index, sm_string_id *id)
{
    if (index >= r->string_rows.count || !r->string_rows.at[index]) {
        sm_slice text;
        SM_TRY(sm_pprof_text(r, index, &text));
        SM_TRY(sm_profile_string(r->sink->profile, text, id));
        SM_TRY(SM_VEC_COVER(&r->string_rows, index + 1));
        r->string_rows.at[index] = id->row + 1;
    }
    id->row = r->string_rows.at[index] - 1;
    return SM_OK;
}
