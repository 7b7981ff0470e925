/* Finding the parts of a pprof file, and complaining of those that are not there. */
#include "read/formats/pprof/file.h"

#include <inttypes.h>

static sm_status keep_field(sm_pprof_file *file, const sm_proto *top, const sm_proto_field *field)
{
    uint32_t number = field->tag >> 3;
    if (number >= SM_PPROF_FIELDS)
        return SM_OK;
    bool has_length = number <= SM_PPROF_STRING || number == SM_PPROF_PERIOD_TYPE;
    bool is_number = field->tag == SM_PROTO_VARINT(number), is_bytes = field->tag == SM_PROTO_BYTES(number);
    if (number == SM_PPROF_COMMENT ? is_number || is_bytes : has_length && is_bytes)
        return SM_VEC_PUSH(&file->fields[number], sm_slice_between(field->start, top->at));
    if (has_length || !is_number) {
        sm_pprof_move(file, field->start);
        return sm_sink_fail(file->sink, SM_ERR_FORMAT, "field %u of the profile has the wrong type", number);
    }
    file->numbers[number] = field->value;
    file->number_at[number] = field->start;
    return SM_OK;
}

static sm_status check_strings(const sm_pprof_file *file)
{
    const sm_pprof_messages *strings = &file->fields[SM_PPROF_STRING];
    if (!strings->count)
        return sm_sink_fail(file->sink, SM_ERR_FORMAT,
                            "the profile is cut short: it ends before its string table");
    sm_pprof_move(file, strings->at[0].at);
    if (strings->at[0].size)
        return sm_sink_fail(file->sink, SM_ERR_FORMAT, "the string table must start with an empty string");
    return SM_OK;
}

sm_status sm_pprof_file_index(sm_pprof_file *file)
{
    sm_proto top = sm_proto_of(sm_buffer_slice(&file->bytes));
    for (sm_proto_field field; sm_proto_next(&top, &field);)
        SM_TRY(keep_field(file, &top, &field));
    if (top.fault == SM_PROTO_PAST_END) {
        sm_pprof_move(file, top.at);
        SM_TRY(sm_sink_cut(file->sink));
    } else {
        SM_TRY(sm_pprof_check(file, &top));
    }
    SM_TRY(check_strings(file));
    return SM_VEC_COVER(&file->string_rows, file->fields[SM_PPROF_STRING].count);
}

void sm_pprof_file_fini(sm_pprof_file *file)
{
    sm_buffer_fini(&file->bytes);
    for (size_t i = 0; i < SM_PPROF_FIELDS; i++)
        SM_VEC_FINI(&file->fields[i]);
    SM_VEC_FINI(&file->string_rows);
}

sm_status sm_pprof_check(const sm_pprof_file *file, const sm_proto *proto)
{
    if (!proto->fault)
        return SM_OK;
    sm_pprof_move(file, proto->at);
    return sm_sink_fail(file->sink, SM_ERR_FORMAT, "%s", sm_proto_fault_text(proto->fault));
}

sm_status sm_pprof_read_record(const sm_pprof_file *file, sm_slice message, sm_pprof_record *record)
{
    *record = (sm_pprof_record){0};
    sm_pprof_move(file, message.at);
    sm_proto proto = sm_proto_of(message);
    for (sm_proto_field field; sm_proto_next(&proto, &field);) {
        uint32_t number = field.tag >> 3;
        if (number < SM_COUNT(record->of) && field.tag == SM_PROTO_VARINT(number))
            record->of[number] = field.value;
    }
    return sm_pprof_check(file, &proto);
}

void sm_pprof_explain_missing(const sm_pprof_file *file, const char *kind, uint64_t id)
{
    sm_sink_explain(file->sink, "this refers to %s %" PRIu64 ", which the profile does not have%s", kind, id,
                    file->sink->cut_reported ? ", as it is cut short" : "");
}

sm_status sm_pprof_text(const sm_pprof_file *file, uint64_t index, sm_slice *text)
{
    if (index >= file->fields[SM_PPROF_STRING].count)
        return sm_pprof_missing(file, "string", index);
    *text = file->fields[SM_PPROF_STRING].at[index];
    return sm_sink_charge_text(file->sink, text->size);
}

sm_status sm_pprof_string(sm_pprof_file *file, uint64_t index, sm_string_id *id)
{
    const sm_pprof_messages *strings = &file->fields[SM_PPROF_STRING];
    if (index >= strings->count)
        return sm_pprof_missing(file, "string", index);
    uint32_t *known = &file->string_rows.at[index];
    if (!*known) {
        SM_TRY(sm_profile_string(file->sink->profile, strings->at[index], id));
        *known = id->row + 1;
    }
    id->row = *known - 1;
    return SM_OK;
}

sm_status sm_pprof_field_text(const sm_pprof_file *file, unsigned number, sm_slice *text)
{
    if (file->number_at[number])
        sm_pprof_move(file, file->number_at[number]);
    return sm_pprof_text(file, file->numbers[number], text);
}

sm_status sm_pprof_ids_add(sm_pprof_ids *ids, const sm_pprof_file *file, const char *kind, uint64_t id)
{
    if (!id)
        return sm_sink_fail(file->sink, SM_ERR_FORMAT, "this %s has no id", kind);
    uint32_t count = ids->ids.count, row;
    SM_TRY(SM_DICT_INTERN(&ids->ids, &id, &row));
    if (row < count)
        return sm_sink_fail(
            file->sink, SM_ERR_FORMAT,
            "a second %s has the id %" PRIu64 "; if profiles were joined, give each as a file", kind, id);
    ids->in_order += ids->in_order == row && id == row + 1;
    return SM_OK;
}
