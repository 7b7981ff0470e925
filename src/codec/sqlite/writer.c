/* A table is a B-tree. A page has a header, then the offsets of its cells, and the cells at its end. Leaves
 * are written as they fill, and the levels above them when the table ends. Numbers are big-endian. */
#include "codec/sqlite/writer.h"

#include <endian.h>
#include <errno.h>
#include <unistd.h>

#include "base/text.h"

enum {
    PAGE = SM_SQLITE_PAGE_BYTES,
    FILE_HEADER_BYTES = 100,
    LEAF = 13,
    LEAF_HEADER_BYTES = 8,
    INTERIOR = 5,
    INTERIOR_HEADER_BYTES = 12,
    MAX_CHILDREN = (PAGE - INTERIOR_HEADER_BYTES) / (2 + 4 + SM_SQLITE_MAX_VARINT_BYTES),
    /* How much of a record stays in its leaf; the rest goes into a chain of overflow pages. */
    MAX_LOCAL_BYTES = PAGE - 35,
    MIN_LOCAL_BYTES = (PAGE - 12) * 32 / 255 - 23,
    OVERFLOW_BYTES = PAGE - 4,
    LOCK_PAGE = (1 << 30) / PAGE + 1, /* holds the bytes that SQLite locks, and so no data */
    MAX_RECORD_BYTES = 1000 * 1000 * 1000
};

static void store_16(uint8_t *at, size_t value)
{
    memcpy(at, &(uint16_t){htobe16((uint16_t)value)}, sizeof(uint16_t));
}

static void store_32(uint8_t *at, uint32_t value)
{
    memcpy(at, &(uint32_t){htobe32(value)}, sizeof value);
}

static size_t varint_bytes(uint32_t value)
{
    return (size_t)(38 - __builtin_clz(value | 1)) / 7;
}

static uint8_t *store_varint(uint8_t *at, uint32_t value)
{
    for (size_t left = varint_bytes(value); left--;)
        *at++ = (uint8_t)((value >> 7 * left & 0x7f) | (left ? 0x80 : 0));
    return at;
}

static bool can_seek(const sm_sqlite_writer *w)
{
    return w->output->temporary.count > 0;
}

static uint32_t page_after(uint32_t page)
{
    return page + 1 + (page + 1 == LOCK_PAGE);
}

static sm_status add_page(sm_sqlite_writer *w, const uint8_t *page)
{
    if (w->page_count + 1 == LOCK_PAGE)
        sm_buffer_repeat(&w->output->text, '\0', PAGE);
    w->page_count = page_after(w->page_count);
    sm_buffer_add(&w->output->text, (sm_slice){(const char *)page, PAGE});
    return can_seek(w) ? sm_output_spill(w->output, w->error) : w->output->text.status;
}

sm_status sm_sqlite_begin(sm_sqlite_writer *w, sm_output *output, sm_error *error)
{
    w->output = output;
    w->error = error;
    sm_buffer_repeat(&w->record, '\0', sizeof w->types);
    SM_TRY(w->record.status);
    return add_page(w, w->page);
}

void sm_sqlite_writer_fini(sm_sqlite_writer *w)
{
    SM_VEC_FINI(&w->children);
    sm_buffer_fini(&w->record);
}

static void put_bits(sm_sqlite_writer *w, uint8_t type, uint64_t bits, size_t size)
{
    w->types[w->type_bytes++] = type;
    if (sm_buffer_room(&w->record, sizeof bits)) {
        bits = htobe64(bits << (64 - 8 * size) % 64);
        memcpy(w->record.at + w->record.count, &bits, sizeof bits);
        w->record.count += size;
    }
}

void sm_sqlite_put_integer(sm_sqlite_writer *w, int64_t value)
{
    /* By the bytes that it needs. There are no types of five and seven. */
    static const uint8_t types[] = {0, 1, 2, 3, 4, 5, 5, 6, 6}, sizes[] = {0, 1, 2, 3, 4, 6, 6, 8, 8};
    size_t needed = (size_t)(71 - __builtin_clrsbll(value)) / 8;
    put_bits(w, types[needed], (uint64_t)value, sizes[needed]);
}

void sm_sqlite_put_real(sm_sqlite_writer *w, double value)
{
    enum { REAL = 7 };
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    put_bits(w, REAL, bits, sizeof bits);
}

static bool is_ascii(sm_slice text)
{
    uint64_t bits = 0, word;
    for (; text.size >= sizeof word; text = sm_slice_from(text, sizeof word)) {
        memcpy(&word, text.at, sizeof word);
        bits |= word;
    }
    while (text.size)
        bits |= (uint8_t)text.at[--text.size];
    return !(bits & 0x8080808080808080U);
}

void sm_sqlite_put_text(sm_sqlite_writer *w, sm_slice text)
{
    size_t start = w->record.count;
    if (is_ascii(text)) {
        sm_buffer_add(&w->record, text);
    } else {
        while (text.size)
            sm_buffer_add(&w->record, sm_text_next(&text, &(uint32_t){0}));
    }
    uint32_t type = (uint32_t)(13 + 2 * (w->record.count - start));
    w->type_bytes = (size_t)(store_varint(w->types + w->type_bytes, type) - w->types);
}

/* Room for the page's next cell. */
static uint8_t *add_cell(sm_sqlite_writer *w, size_t header_bytes, size_t size)
{
    w->cell_bytes += size;
    store_16(w->page + header_bytes + 2 * w->cell_count++, PAGE - w->cell_bytes);
    return w->page + PAGE - w->cell_bytes;
}

static sm_status end_page(sm_sqlite_writer *w, uint8_t kind, sm_sqlite_child *child)
{
    w->page[0] = kind;
    store_16(w->page + 3, w->cell_count);
    store_16(w->page + 5, PAGE - w->cell_bytes);
    SM_TRY(add_page(w, w->page));
    *child = (sm_sqlite_child){w->page_count, w->last_id};
    memset(w->page, 0, PAGE);
    w->cell_count = w->cell_bytes = 0;
    return SM_OK;
}

static sm_status end_leaf(sm_sqlite_writer *w)
{
    SM_TRY(SM_VEC_PUSH(&w->children, (sm_sqlite_child){0}));
    return end_page(w, LEAF, &w->children.at[w->children.count - 1]);
}

static sm_status add_overflow(sm_sqlite_writer *w, sm_slice rest)
{
    while (rest.size) {
        uint8_t page[PAGE] = {0};
        sm_slice piece = sm_slice_head(rest, OVERFLOW_BYTES);
        rest = sm_slice_from(rest, piece.size);
        store_32(page, rest.size ? page_after(page_after(w->page_count)) : 0);
        memcpy(page + 4, piece.at, piece.size);
        SM_TRY(add_page(w, page));
    }
    return SM_OK;
}

/* Puts the header before the values: its own size, and the types. */
static sm_slice take_record(sm_sqlite_writer *w)
{
    size_t header_bytes = w->type_bytes + varint_bytes((uint32_t)w->type_bytes + 1);
    char *start = w->record.at + sizeof w->types - header_bytes;
    memcpy(store_varint((uint8_t *)start, (uint32_t)header_bytes), w->types, w->type_bytes);
    sm_slice record = sm_slice_between(start, w->record.at + w->record.count);
    w->type_bytes = 0;
    w->record.count = sizeof w->types;
    return record;
}

sm_status sm_sqlite_end_row(sm_sqlite_writer *w, uint32_t id)
{
    SM_TRY(w->record.status);
    sm_slice record = take_record(w);
    size_t local = record.size;
    if (SM_UNLIKELY(record.size > MAX_LOCAL_BYTES)) {
        if (record.size > MAX_RECORD_BYTES)
            return sm_fail(w->error, SM_ERR_LIMIT, "a row has over 1 GB, which SQLite would not read");
        local = MIN_LOCAL_BYTES + (record.size - MIN_LOCAL_BYTES) % OVERFLOW_BYTES;
        local = local > MAX_LOCAL_BYTES ? MIN_LOCAL_BYTES : local;
    }
    size_t size =
        varint_bytes((uint32_t)record.size) + varint_bytes(id) + local + (local < record.size ? 4 : 0);
    if (LEAF_HEADER_BYTES + 2 * (w->cell_count + 1) + w->cell_bytes + size > PAGE)
        SM_TRY(end_leaf(w));
    w->last_id = id;
    uint8_t *at = store_varint(store_varint(add_cell(w, LEAF_HEADER_BYTES, size), (uint32_t)record.size), id);
    memcpy(at, record.at, local);
    if (local == record.size)
        return SM_OK;
    store_32(at + local, page_after(w->page_count));
    return add_overflow(w, sm_slice_from(record, local));
}

/* Replaces the children by their parents. They are shared out evenly, since a page needs at least two. */
static sm_status add_level(sm_sqlite_writer *w)
{
    sm_sqlite_child *children = w->children.at;
    size_t count = w->children.count, parents = (count + MAX_CHILDREN - 1) / MAX_CHILDREN;
    for (size_t parent = 0, i = 0; parent < parents; parent++, i++) {
        for (; i + 1 < count * (parent + 1) / parents; i++) {
            uint8_t *at = add_cell(w, INTERIOR_HEADER_BYTES, 4 + varint_bytes(children[i].last_id));
            store_32(at, children[i].page);
            store_varint(at + 4, children[i].last_id);
        }
        store_32(w->page + 8, children[i].page);
        w->last_id = children[i].last_id;
        SM_TRY(end_page(w, INTERIOR, &children[parent]));
    }
    w->children.count = parents;
    return SM_OK;
}

sm_status sm_sqlite_end_table(sm_sqlite_writer *w, uint32_t *root)
{
    SM_TRY(end_leaf(w));
    while (w->children.count > 1)
        SM_TRY(add_level(w));
    w->children.count = 0;
    *root = w->page_count;
    return SM_OK;
}

sm_status sm_sqlite_finish(sm_sqlite_writer *w)
{
    uint32_t schema;
    SM_TRY(sm_sqlite_end_table(w, &schema));
    /* After the page size: no write-ahead log, no reserved bytes, and three constants. */
    static const char start[] = "SQLite format 3\0\x10\0\1\1\0\x40\x20\x20";
    enum {
        CHANGES = 24,
        PAGES = 28,
        COOKIE = 40,
        SCHEMA_FORMAT = 44,
        ENCODING = 56,
        VALID_FOR = 92,
        UTF_8 = 1
    };
    uint8_t *page = memcpy(w->page, start, sizeof start);
    store_32(page + CHANGES, 1);
    store_32(page + PAGES, w->page_count);
    store_32(page + COOKIE, 1);
    store_32(page + SCHEMA_FORMAT, 4);
    store_32(page + ENCODING, UTF_8);
    store_32(page + VALID_FOR, 1);
    /* The schema's root must be this page, which alone may have a single child. */
    page[FILE_HEADER_BYTES] = INTERIOR;
    store_16(page + FILE_HEADER_BYTES + 5, PAGE);
    store_32(page + FILE_HEADER_BYTES + 8, schema);
    if (!can_seek(w)) {
        memcpy(w->output->text.at, page, PAGE);
        return SM_OK;
    }
    SM_TRY(sm_output_flush(w->output, w->error));
    if (lseek(w->output->file, 0, SEEK_SET) != 0)
        return sm_fail(w->error, SM_ERR_IO, "cannot write %s: %s", w->output->name, strerror(errno));
    sm_buffer_add(&w->output->text, (sm_slice){(const char *)page, PAGE});
    return w->output->text.status;
}
