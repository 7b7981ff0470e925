/* Writing and checking the container. */
#include "mill/sections.h"

#include <inttypes.h>

#include "base/hash.h"

enum { VERSION = 1, TAG_BYTES = 4, IS_REQUIRED = 1 };
enum { UNCOMPRESSED, ZSTD };

#define UPGRADE "; upgrade stackmill to read it"

/* XXH3 by its own name, since the format cannot follow if the hash of our tables changes. */
static uint64_t checksum_of(sm_slice bytes)
{
    return XXH3_64bits(bytes.at, bytes.size);
}

static void put_checksum(sm_buffer *out, uint64_t checksum)
{
    for (size_t i = 0; i < sizeof checksum; i++)
        sm_buffer_char(out, (char)(checksum >> 8 * i));
}

static bool take_checksum(sm_slice *rest, uint64_t *checksum)
{
    *checksum = 0;
    if (rest->size < sizeof *checksum)
        return false;
    for (size_t i = 0; i < sizeof *checksum; i++)
        *checksum |= (uint64_t)(unsigned char)rest->at[i] << 8 * i;
    *rest = sm_slice_from(*rest, sizeof *checksum);
    return true;
}

sm_status sm_mill_add_section(sm_mill_file *file, const char *tag, bool is_required, sm_mill_writer *content,
                              const sm_mill_codec *codec)
{
    SM_TRY(content->bytes.status);
    sm_slice bytes = sm_buffer_slice(&content->bytes);
    size_t start = file->bodies.count;
    if (codec)
        SM_TRY(codec->pack(bytes, content->breaks.at, content->breaks.count, &file->bodies));
    bool is_packed = codec && file->bodies.count - start < bytes.size;
    if (!is_packed) {
        file->bodies.count = start;
        sm_buffer_add(&file->bodies, bytes);
    }
    SM_TRY(file->bodies.status);
    sm_slice stored = sm_slice_from(sm_buffer_slice(&file->bodies), start);
    sm_buffer_text(&file->directory, tag);
    const uint64_t numbers[] = {is_required ? IS_REQUIRED : 0, is_packed ? ZSTD : UNCOMPRESSED, stored.size,
                                bytes.size};
    for (size_t i = 0; i < SM_COUNT(numbers); i++)
        sm_mill_put_number(&file->directory, numbers[i]);
    put_checksum(&file->directory, checksum_of(stored));
    file->section_count++;
    content->bytes.count = content->breaks.count = 0;
    return file->directory.status;
}

sm_status sm_mill_finish_file(const sm_mill_file *file, sm_buffer *out)
{
    size_t start = out->count;
    sm_buffer_text(out, SM_MILL_MAGIC);
    sm_mill_put_number(out, VERSION);
    sm_mill_put_number(out, file->section_count);
    sm_buffer_add(out, sm_buffer_slice(&file->directory));
    SM_TRY(out->status);
    put_checksum(out, checksum_of(sm_slice_from(sm_buffer_slice(out), start)));
    sm_buffer_add(out, sm_buffer_slice(&file->bodies));
    return out->status;
}

static bool take_entry(sm_slice *rest, sm_mill_section *section)
{
    uint64_t stored_size = 0;
    *section = (sm_mill_section){.tag = sm_slice_head(*rest, TAG_BYTES)};
    *rest = sm_slice_from(*rest, section->tag.size);
    bool is_whole = sm_mill_take_number(rest, &section->flags) &&
                    sm_mill_take_number(rest, &section->compression) &&
                    sm_mill_take_number(rest, &stored_size) && sm_mill_take_number(rest, &section->size) &&
                    take_checksum(rest, &section->checksum);
    section->stored.size = stored_size;
    return is_whole;
}

static sm_status read_header(sm_slice file, sm_slice *rest, const sm_mill_reading *reading,
                             sm_mill_sections *sections)
{
    uint64_t version, checksum;
    size_t count = 0;
    if (!sm_slice_skip(rest, SM_MILL_MAGIC))
        return sm_fail(reading->error, SM_ERR_FORMAT,
                       "this does not start as a .mill file does; was it cut, or copied as text?");
    bool is_whole = sm_mill_take_number(rest, &version);
    if (is_whole && version != VERSION)
        return sm_fail(reading->error, SM_ERR_FORMAT,
                       "this .mill file is of version %" PRIu64 ", or damaged" UPGRADE, version);
    is_whole = is_whole && sm_mill_take_count(rest, &count);
    for (sm_mill_section section; is_whole && sections->count < count;) {
        is_whole = take_entry(rest, &section);
        SM_TRY(SM_VEC_PUSH(sections, section));
    }
    sm_slice header = sm_slice_head(file, file.size - rest->size);
    if (!is_whole || !take_checksum(rest, &checksum))
        return sm_fail(reading->error, SM_ERR_FORMAT,
                       "the .mill file is cut short or damaged within its header");
    return checksum == checksum_of(header)
               ? SM_OK
               : sm_fail(reading->error, SM_ERR_FORMAT,
                         "the .mill file is damaged: its header does not match its checksum");
}

static bool is_known(sm_slice tag)
{
    return sm_slice_is(tag, SM_MILL_DICTIONARIES) || sm_slice_is(tag, SM_MILL_SUMS) ||
           sm_slice_is(tag, SM_MILL_RUNS) || sm_slice_is(tag, SM_MILL_EVENTS);
}

sm_status sm_mill_list_sections(sm_slice file, const sm_mill_reading *reading, sm_mill_sections *sections)
{
    sm_slice rest = file;
    *reading->offset = 0;
    SM_TRY(read_header(file, &rest, reading, sections));
    for (size_t i = 0; i < sections->count; i++) {
        sm_mill_section *s = &sections->at[i];
        *reading->offset = s->offset = file.size - rest.size;
        if (s->stored.size > rest.size)
            return sm_fail(reading->error, SM_ERR_FORMAT,
                           "the .mill file is cut short: this section has %zu of its %zu bytes", rest.size,
                           s->stored.size);
        s->stored.at = rest.at;
        rest = sm_slice_from(rest, s->stored.size);
        bool is_checked = !reading->unchecked || !sm_slice_is(s->tag, reading->unchecked);
        if (is_checked && checksum_of(s->stored) != s->checksum)
            return sm_fail(reading->error, SM_ERR_FORMAT,
                           "the .mill file is damaged: this section does not match its checksum");
        if ((s->flags & IS_REQUIRED) && !is_known(s->tag))
            return sm_fail(reading->error, SM_ERR_FORMAT,
                           "this .mill file has a section '%.4s' from a later version" UPGRADE, s->tag.at);
    }
    *reading->offset = file.size - rest.size;
    return rest.size
               ? sm_fail(reading->error, SM_ERR_FORMAT,
                         "more bytes follow the end of the .mill file; to join files, use `stackmill merge`")
               : SM_OK;
}

sm_status sm_mill_open_section(const sm_mill_section *section, const sm_mill_reading *reading,
                               sm_buffer *room, sm_slice *content)
{
    *reading->offset = section->offset;
    *content = section->stored;
    if (section->compression > ZSTD || (section->compression == ZSTD && !reading->codec))
        return sm_fail(reading->error, SM_ERR_FORMAT,
                       "this section is compressed in a way that is not known here" UPGRADE);
    sm_status status = section->size == content->size ? SM_OK : SM_ERR_FORMAT;
    if (section->compression == ZSTD) {
        room->count = 0;
        status = reading->codec->unpack(section->stored, section->size, room);
        *content = sm_buffer_slice(room);
    }
    return status == SM_ERR_FORMAT
               ? sm_fail(reading->error, status, "this section does not unpack to the size that it states")
               : status;
}

sm_status sm_mill_find_extras(sm_slice file, const sm_mill_reading *reading, sm_mill_extra *extras,
                              size_t extra_count)
{
    sm_mill_sections sections = {0};
    sm_status status = sm_mill_list_sections(file, reading, &sections);
    for (sm_mill_extra *extra = extras; extra < extras + extra_count; extra++) {
        extra->bytes = SM_SLICE("");
        for (size_t i = 0; i < sections.count && !status && !extra->bytes.size; i++) {
            if (sm_slice_is(sections.at[i].tag, extra->tag) && sections.at[i].compression == UNCOMPRESSED) {
                extra->bytes = sections.at[i].stored;
                *reading->offset = sections.at[i].offset;
            }
        }
    }
    SM_VEC_FINI(&sections);
    return status;
}
