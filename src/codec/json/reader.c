/* From chunks of JSON to tapes of tokens, in order, and past what is broken.
 *
 *     | held | head | the lexer's tape: made in parallel | tail | head | ...
 *
 * What lies between two tapes is tokenised here. So is a whole chunk, if its tape proves to start in a
 * string. */
#include "codec/json/reader.h"

#include "base/scan.h"

enum {
    /* Batches of tokens start small, since detection seldom needs many, and stay in the first-level cache. */
    FIRST_BATCH_TOKENS = 8,
    MOST_BATCH_TOKENS = 512,
    SEAM_BYTES = 256,
    MAX_TOKEN_BYTES = 256 * 1024 * 1024
};

/* A function that is given `text` takes what it has used off it. The text starts at the parser's offset. */

static void advance(sm_json_parser *parser, sm_slice *text, size_t size)
{
    parser->offset += size;
    *text = sm_slice_from(*text, size);
}

/* For a failure after the last good token. */
static sm_status recover(sm_json_parser *parser, sm_slice *text, sm_status status)
{
    if (*parser->problem.message)
        *parser->place = parser->token_end;
    SM_TRY(parser->recover ? parser->recover(parser, status) : status);
    if (parser->token_end > parser->offset)
        advance(parser, text, parser->token_end - parser->offset);
    sm_error_blank(&parser->problem);
    sm_json_events_restart(parser);
    parser->is_skipping = true;
    return SM_OK;
}

static void skip_to_record(sm_json_parser *parser, sm_slice *text)
{
    const char *found = sm_slice_find(*text, "\n{");
    advance(parser, text, found ? (size_t)(found - text->at) : text->size - sm_slice_ends(*text, "\n"));
    parser->is_skipping = !found;
}

static sm_status take_tape(sm_json_parser *parser, sm_json_lexer *lexer, sm_slice *text)
{
    const sm_json_tape *tape = &lexer->tape;
    sm_status status = sm_json_events_take(parser, lexer);
    if (status)
        return recover(parser, text, status);
    parser->commas = tape->commas;
    advance(parser, text, tape->text.size);
    if (!tape->problem)
        return SM_OK;
    if (tape->key_end && parser->levels.at[parser->levels.count - 1].is_object)
        parser->token_end = parser->offset + (size_t)(tape->key_end - text->at);
    return recover(parser, text, sm_json_fail_syntax(parser, tape->problem));
}

/* Leaves only what needs more text. */
static sm_status take_text(sm_json_parser *parser, sm_slice *text, bool is_last)
{
    sm_json_tape *tape = &parser->lexer.tape;
    do {
        if (parser->is_skipping)
            skip_to_record(parser, text);
        if (parser->is_skipping)
            return SM_OK;
        SM_TRY(sm_json_tokenise(tape, *text, parser->commas, parser->batch_tokens, is_last));
        if (parser->batch_tokens < MOST_BATCH_TOKENS)
            parser->batch_tokens *= 2;
        SM_TRY(take_tape(parser, &parser->lexer, text));
    } while (tape->is_full || parser->is_skipping);
    return SM_OK;
}

static sm_status hold(sm_json_parser *parser, sm_slice text)
{
    sm_buffer *held = &parser->held;
    if (!sm_buffer_room(held, text.size + SM_SCAN_PAD))
        return SM_ERR_MEMORY;
    memmove(held->at + held->count, text.at, text.size);
    held->count += text.size;
    memset(held->at + held->count, 0, SM_SCAN_PAD);
    return SM_OK;
}

/* An unfinished token is scanned from its start each time, so a long one waits until it has doubled. */
static sm_status take_held(sm_json_parser *parser, bool is_last)
{
    sm_slice rest = sm_buffer_slice(&parser->held);
    SM_TRY(take_text(parser, &rest, is_last));
    if (rest.size > MAX_TOKEN_BYTES)
        return recover(parser, &rest,
                       sm_fail(&parser->problem, SM_ERR_LIMIT,
                               "the JSON value that follows is longer than %d MiB", MAX_TOKEN_BYTES >> 20));
    parser->retry_bytes = rest.size <= SEAM_BYTES            ? 0
                          : rest.size <= MAX_TOKEN_BYTES / 2 ? 2 * rest.size
                                                             : MAX_TOKEN_BYTES + 1;
    parser->held.count = 0;
    return hold(parser, rest);
}

/* Reads `bytes` where they are, once a piece of them has completed what is held. */
static sm_status take_padded(sm_json_parser *parser, sm_slice bytes)
{
    sm_buffer *held = &parser->held;
    while (held->count && bytes.size) {
        sm_slice piece = sm_slice_head(bytes, held->count + SEAM_BYTES);
        bytes = sm_slice_from(bytes, piece.size);
        SM_TRY(hold(parser, piece));
        if (held->count >= parser->retry_bytes)
            SM_TRY(take_held(parser, false));
        if (held->count <= piece.size && bytes.size) {
            bytes = sm_slice_between(bytes.at - held->count, sm_slice_end(bytes));
            held->count = parser->retry_bytes = 0;
        }
    }
    if (!bytes.size)
        return SM_OK;
    SM_TRY(take_text(parser, &bytes, false));
    return hold(parser, bytes);
}

sm_status sm_json_parser_feed(sm_json_parser *parser, sm_slice bytes)
{
    /* The last bytes serve as the padding of the others. */
    size_t size = bytes.size > SM_SCAN_PAD ? bytes.size - SM_SCAN_PAD : 0;
    SM_TRY(take_padded(parser, sm_slice_head(bytes, size)));
    SM_TRY(hold(parser, sm_slice_from(bytes, size)));
    return parser->held.count >= parser->retry_bytes ? take_held(parser, false) : SM_OK;
}

sm_status sm_json_lexer_scan(sm_json_lexer *lexer, sm_slice chunk)
{
    lexer->chunk = chunk;
    return sm_json_tokenise_chunk(&lexer->tape, chunk);
}

sm_status sm_json_parser_join(sm_json_parser *parser, sm_json_lexer *lexer)
{
    sm_slice rest = sm_slice_between(lexer->tape.text.at, sm_slice_end(lexer->chunk));
    SM_TRY(take_padded(parser, sm_slice_between(lexer->chunk.at, rest.at)));
    if (lexer->tape.tokens.count && !parser->held.count && parser->commas == 1 && !parser->is_skipping)
        SM_TRY(take_tape(parser, lexer, &rest));
    return take_padded(parser, rest);
}

sm_status sm_json_parser_finish(sm_json_parser *parser, bool *is_cut)
{
    if (parser->held.count)
        SM_TRY(take_held(parser, true));
    *is_cut = parser->levels.count > 1;
    sm_slice rest = sm_buffer_slice(&parser->held);
    if (!*is_cut && sm_slice_trim(rest).size)
        SM_TRY(recover(parser, &rest, sm_json_fail_syntax(parser, "expected an object or an array")));
    *parser->place = parser->offset + rest.size;
    return SM_OK;
}

sm_status sm_json_parser_init(sm_json_parser *parser, const sm_json_rule *rules, sm_json_handler *handler,
                              void *context, uint64_t *place)
{
    memset(parser, 0, sizeof *parser);
    parser->handler = handler;
    parser->context = context;
    parser->place = place;
    parser->offset = parser->token_end = *place;
    parser->commas = 1;
    parser->batch_tokens = FIRST_BATCH_TOKENS;
    return sm_json_events_init(parser, rules);
}

void sm_json_parser_fini(sm_json_parser *parser)
{
    sm_json_events_fini(parser);
    sm_buffer_fini(&parser->held);
    sm_json_tape_fini(&parser->lexer.tape);
}
