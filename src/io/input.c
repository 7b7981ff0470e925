/* Reading through a stack of decoders. Files are read, not mapped: that is as fast, and a file that
 * shrinks meanwhile cannot kill the process. */
#include "io/input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAGIC_BYTES = 8,
    REFILL_BYTES = 128 * 1024,
    MAX_STEP_BYTES = 1 << 30,
    MAX_CHARACTER_BYTES = 4,
    PIPE_BYTES = 1 << 20
};

static sm_status fail(const sm_input *input, sm_error *error)
{
    return sm_fail(error, SM_ERR_IO, "cannot read %s: %s", input->name, strerror(errno));
}

static sm_slice ahead_of(const sm_input_layer *layer)
{
    return sm_slice_from(sm_buffer_slice(&layer->ahead), layer->taken);
}

static ssize_t copy_memory(const sm_input *input, char *to, size_t size, uint64_t offset)
{
    sm_slice part = sm_slice_head(sm_slice_from(input->memory, offset), size);
    memcpy(to, part.at, part.size);
    return (ssize_t)part.size;
}

static sm_status read_file(sm_input *input, char *to, size_t size, size_t *got, sm_error *error)
{
    size = size < input->most_bytes - input->bytes_read ? size : input->most_bytes - input->bytes_read;
    ssize_t count =
        input->memory.at ? copy_memory(input, to, size, input->bytes_read) : read(input->file, to, size);
    if (count < 0 && errno != EINTR)
        return fail(input, error);
    *got = count < 0 ? 0 : (size_t)count;
    input->layers[0].ended = count == 0;
    input->bytes_read += *got;
    return SM_OK;
}

/* After a stream: whether the next begins here. If not, this skips padding or ends the layer. Block devices
 * pad with zeros, and shells with a line end. */
static bool begins_stream(sm_input *input, sm_input_layer *layer)
{
    sm_input_layer *below = layer - 1;
    sm_slice ahead = ahead_of(below);
    if (layer->codec->detect(ahead))
        return true;
    size_t padding = 0;
    while (padding < ahead.size && (!ahead.at[padding] || sm_is_space(ahead.at[padding])))
        padding++;
    below->taken += padding;
    layer->ended = !padding;
    input->has_trailer |= ahead.size && !padding;
    return false;
}

static sm_status decode(sm_input *input, sm_input_layer *layer, char *to, size_t size, size_t *got,
                        sm_error *error)
{
    sm_input_layer *below = layer - 1;
    sm_transfer transfer = {.in = ahead_of(below), .out = to, .room = size, .complete = layer->complete};
    sm_status status = layer->codec->step(layer->state, &transfer);
    size_t consumed = ahead_of(below).size - transfer.in.size;
    below->taken += consumed;
    *got = size - transfer.room;
    if (status == SM_ERR_FORMAT)
        return sm_fail(error, status, "%s: the %s data is corrupt before offset %" PRIu64, input->name,
                       layer->codec->name, input->bytes_read - ahead_of(&input->layers[0]).size);
    if (status == SM_ERR_LIMIT)
        return sm_fail(error, status, "%s: the %s data needs %s; unpack it first", input->name,
                       layer->codec->name, transfer.needs);
    layer->ended = !consumed && !*got && layer->complete == transfer.complete;
    layer->complete = transfer.complete;
    input->is_cut |= layer->ended && !layer->complete;
    return status;
}

static sm_status fill(sm_input *input, size_t level, size_t wanted, sm_error *error);

/* NOLINTBEGIN(misc-no-recursion): a layer fills the one below it, so the depth is that of the layers. */

/* Makes some progress, which need not give any bytes. There must be room for a whole character. */
static sm_status produce(sm_input *input, size_t level, char *to, size_t size, size_t *got, sm_error *error)
{
    if (size > MAX_STEP_BYTES)
        size = MAX_STEP_BYTES;
    if (!level)
        return read_file(input, to, size, got, error);
    sm_input_layer *layer = &input->layers[level];
    if (ahead_of(layer - 1).size < SM_CODEC_LOOKAHEAD)
        SM_TRY(fill(input, level - 1, REFILL_BYTES, error));
    *got = 0;
    if (layer->complete && layer->codec->has_streams && !begins_stream(input, layer))
        return SM_OK;
    return decode(input, layer, to, size, got, error);
}

static sm_status fill(sm_input *input, size_t level, size_t wanted, sm_error *error)
{
    sm_input_layer *layer = &input->layers[level];
    sm_slice ahead = ahead_of(layer);
    if (ahead.size >= wanted || layer->ended)
        return SM_OK;
    if (layer->taken)
        memmove(layer->ahead.at, ahead.at, ahead.size);
    layer->ahead.count = ahead.size;
    layer->taken = 0;
    if (!sm_buffer_room(&layer->ahead, wanted - ahead.size + MAX_CHARACTER_BYTES))
        return SM_ERR_MEMORY;
    while (layer->ahead.count < wanted && !layer->ended) {
        size_t room = wanted - layer->ahead.count + MAX_CHARACTER_BYTES, got;
        SM_TRY(produce(input, level, layer->ahead.at + layer->ahead.count, room, &got, error));
        layer->ahead.count += got;
    }
    return SM_OK;
}

/* NOLINTEND(misc-no-recursion) */

sm_status sm_input_peek(sm_input *input, size_t size, sm_slice *head, sm_error *error)
{
    SM_TRY(fill(input, input->top, size, error));
    *head = sm_slice_head(ahead_of(&input->layers[input->top]), size);
    return SM_OK;
}

sm_status sm_input_read(sm_input *input, char *to, size_t size, size_t *got, sm_error *error)
{
    sm_input_layer *layer = &input->layers[input->top];
    for (*got = 0; *got < size;) {
        size_t room = size - *got, count;
        if (room < MAX_CHARACTER_BYTES)
            SM_TRY(fill(input, input->top, room, error));
        sm_slice ahead = sm_slice_head(ahead_of(layer), room);
        if (ahead.size) {
            memcpy(to + *got, ahead.at, ahead.size);
            layer->taken += count = ahead.size;
        } else if (layer->ended) {
            break;
        } else {
            SM_TRY(produce(input, input->top, to + *got, room, &count, error));
        }
        *got += count;
    }
    return SM_OK;
}

sm_status sm_input_read_at(const sm_input *input, uint64_t offset, char *to, size_t size, size_t *got,
                           sm_error *error)
{
    for (*got = 0; *got < size;) {
        uint64_t start = input->file_start + offset + *got;
        ssize_t count = input->memory.at ? copy_memory(input, to + *got, size - *got, start)
                                         : pread(input->file, to + *got, size - *got, (off_t)start);
        if (count == 0)
            break;
        if (count > 0)
            *got += (size_t)count;
        else if (errno != EINTR)
            return fail(input, error);
    }
    return SM_OK;
}

static sm_status open_file(sm_input *input, const sm_path *path, sm_error *error)
{
    bool is_open = path->descriptor > 0, is_standard = !is_open && strcmp(path->name, "-") == 0;
    input->name = is_standard ? "standard input" : path->name;
    input->file = is_open       ? path->descriptor
                  : is_standard ? STDIN_FILENO
                                : open(path->name, O_RDONLY | O_CLOEXEC);
    input->owns_file = !is_open && !is_standard && input->file >= 0;
    struct stat status;
    if (input->file < 0 || fstat(input->file, &status) != 0)
        return fail(input, error);
    if (S_ISREG(status.st_mode)) {
        off_t start = is_standard ? lseek(input->file, 0, SEEK_CUR) : 0;
        input->is_plain = start >= 0 && start < status.st_size;
        input->file_start = (uint64_t)start;
        input->file_bytes = input->is_plain ? (uint64_t)(status.st_size - start) : 0;
    } else if (S_ISFIFO(status.st_mode)) {
        /* Lets the writer run ahead; a failure only costs speed. */
        (void)fcntl(input->file, F_SETPIPE_SZ, PIPE_BYTES);
    }
    return SM_OK;
}

static sm_status open_layers(sm_input *input, sm_error *error)
{
    sm_slice head;
    SM_TRY(sm_input_peek(input, MAGIC_BYTES, &head, error));
    for (const sm_codec *codec; (codec = sm_codec_detect(head));) {
        if (input->top + 1 == SM_INPUT_MAX_LAYERS)
            return sm_fail(error, SM_ERR_LIMIT, "%s: compressed more than %d times over; unpack it first",
                           input->name, SM_INPUT_MAX_LAYERS - 1);
        void *state = codec->open();
        if (!state)
            return SM_ERR_MEMORY;
        input->layers[++input->top] = (sm_input_layer){.codec = codec, .state = state};
        input->is_plain = false;
        SM_TRY(sm_input_peek(input, MAGIC_BYTES, &head, error));
    }
    const char byte_order_mark[] = "\xef\xbb\xbf";
    if (sm_slice_starts(head, byte_order_mark)) {
        size_t size = sizeof byte_order_mark - 1;
        input->layers[input->top].taken += size;
        input->file_start += size;
        input->file_bytes -= input->is_plain ? size : 0;
    }
    return SM_OK;
}

static sm_status narrow(sm_input *input, const sm_path *piece, sm_error *error)
{
    uint64_t left = input->file_bytes > piece->offset_bytes ? input->file_bytes - piece->offset_bytes : 0;
    input->file_start = piece->offset_bytes;
    input->most_bytes = input->file_bytes = left < piece->size_bytes ? left : piece->size_bytes;
    input->is_plain = input->file_bytes > 0;
    return lseek(input->file, (off_t)input->file_start, SEEK_SET) < 0 ? fail(input, error) : SM_OK;
}

sm_status sm_input_open(sm_input *input, const sm_path *path, sm_error *error)
{
    *input = (sm_input){.name = path->name, .most_bytes = UINT64_MAX};
    if (path->bytes) {
        input->memory = (sm_slice){path->bytes, path->size_bytes};
        input->file_bytes = path->size_bytes;
        input->is_plain = path->size_bytes > 0;
    } else {
        SM_TRY(open_file(input, path, error));
    }
    if (path->is_piece)
        SM_TRY(narrow(input, path, error));
    return open_layers(input, error);
}

void sm_input_fini(sm_input *input)
{
    for (size_t level = 0; level <= input->top; level++) {
        if (level)
            input->layers[level].codec->close(input->layers[level].state);
        sm_buffer_fini(&input->layers[level].ahead);
    }
    if (input->owns_file)
        close(input->file);
    *input = (sm_input){0};
}

sm_status sm_input_read_whole(const char *path, sm_buffer *bytes, sm_error *error)
{
    bool is_standard = strcmp(path, "-") == 0;
    int file = is_standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = file < 0 ? -1 : 1;
    while (got > 0 && sm_buffer_room(bytes, REFILL_BYTES)) {
        got = TEMP_FAILURE_RETRY(read(file, bytes->at + bytes->count, REFILL_BYTES));
        bytes->count += got > 0 ? (size_t)got : 0;
    }
    sm_status status =
        got < 0 ? fail(&(sm_input){.name = is_standard ? "standard input" : path}, error) : bytes->status;
    if (!is_standard && file >= 0)
        close(file);
    return status;
}
