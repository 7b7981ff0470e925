/* The parts of fields.h that are not worth inlining. */
#include "read/formats/perfetto/fields.h"

sm_proto sm_perfetto_rare_field(sm_proto message, sm_proto_field *field)
{
    sm_proto_next(&message, field);
    return message;
}

sm_status sm_perfetto_parse(sm_perfetto_context *context, sm_slice bytes, sm_perfetto_record *record)
{
    uint32_t present = 0;
    sm_proto message = sm_proto_of(bytes);
    for (sm_proto_field field; sm_perfetto_field(&message, &field);) {
        unsigned number = field.tag >> 3;
        if (number >= SM_PERFETTO_RECORD_FIELDS)
            continue;
        record->values[number] = field.value;
        record->starts[number] = field.tag & SM_PROTO_BYTES(0) ? field.start : NULL;
        present |= 1U << number;
    }
    record->present = present;
    return sm_perfetto_check(context, &message);
}
