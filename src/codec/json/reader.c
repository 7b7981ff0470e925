/* The JSON parser. It walks tapes of tokens in order, and makes events of the values that the rules name.
 *
 *     | held | head | the lexer's tape: made in parallel | tail | head | ...
 *
 * What lies between two tapes is tokenised here. So is a whole chunk, if its tape proves to start in a
 * string. */
#include "codec/json/reader.h"

#include <assert.h>

#include "base/scan.h"

enum {
    /* Batches of tokens start small, since detection seldom needs many, and stay in the first-level cache. */
    FIRST_BATCH_TOKENS = 8,
    MOST_BATCH_TOKENS = 512,
    SEAM_BYTES = 256,
    MAX_TOKEN_BYTES = 256 * 1024 * 1024
};

typedef enum action { PASS, SKIP, KEEP, REPORT, OPEN, OPEN_RECORD, CLOSE, RUN } action;
typedef struct sm_json_step step;
typedef struct sm_json_slot slot;

typedef struct sm_json_copy {
    sm_json_token token;
    uint64_t place;
    sm_buffer text;
} copy;

static inline sm_json_level *innermost(const sm_json_parser *parser)
{
    return &parser->levels.at[parser->levels.count - 1];
}

/* Choosing what to do with a token. */

static sm_status fail_syntax(sm_json_parser *parser, const char *problem)
{
    return sm_fail(&parser->problem, SM_ERR_FORMAT, "what follows is not JSON (%s)", problem);
}

static sm_status fail_type(sm_json_parser *parser, const sm_json_rule *first, sm_slice key, unsigned type)
{
    enum { SHOWN_BYTES = 80 };
    static const char *const names[] = {"an object", "an array", "a string", "a number", "a boolean", "null"};
    sm_error_set(&parser->problem, "expected %s", names[__builtin_ctz(first->types)]);
    if (key.size)
        sm_error_append(&parser->problem, " for \"%.*s\"", SM_SLICE_ARGS(sm_slice_head(key, SHOWN_BYTES)));
    sm_error_append(&parser->problem, ", but found %s",
                    type ? names[__builtin_ctz(type)] : "a word that is not JSON");
    return SM_ERR_FORMAT;
}

/* Keys are short, and most differ at once, so this beats strlen() and memcmp(). */
static bool key_is(sm_slice key, const char *name)
{
    for (size_t i = 0; i < key.size; i++) {
        if (key.at[i] != name[i] || !name[i])
            return false;
    }
    return !name[key.size];
}

static const sm_json_rule *innermost_rules(const sm_json_parser *parser)
{
    int node = innermost(parser)->node;
    return node == SM_JSON_IGNORE ? NULL : parser->rules_of[node];
}

/* Whether the rule for a value can depend on its key. */
static bool names_keys(const sm_json_parser *parser)
{
    return innermost_rules(parser) && innermost_rules(parser)->key;
}

static const sm_json_rule *first_rule(const sm_json_parser *parser, sm_slice key)
{
    const sm_json_level *level = innermost(parser);
    for (const sm_json_rule *rule = innermost_rules(parser);
         rule && rule->types && rule->parent == level->node; rule++) {
        if (!rule->key || (level->is_object && key_is(key, rule->key)))
            return rule;
    }
    return NULL;
}

static bool is_alternative(const sm_json_rule *rule, const sm_json_rule *first)
{
    return rule->types && rule->parent == first->parent &&
           (rule->key && first->key ? strcmp(rule->key, first->key) == 0 : rule->key == first->key);
}

/* `*found` is NULL if the value is unwanted. */
static sm_status find_rule(sm_json_parser *parser, sm_slice key, unsigned type, const sm_json_rule **found)
{
    const sm_json_rule *first = first_rule(parser, key), *rule = first;
    *found = NULL;
    for (; rule && (rule == first || is_alternative(rule, first)); rule++) {
        if (rule->types & type || (type == SM_JSON_WORD && rule->node == SM_JSON_IGNORE)) {
            *found = rule->node == SM_JSON_IGNORE ? NULL : rule;
            return SM_OK;
        }
    }
    bool is_skipped = !first || type == SM_JSON_NULL || first->types & SM_JSON_OR_SKIP;
    return is_skipped ? SM_OK : fail_type(parser, first, key, type);
}

/* What is wrong with a token in the innermost level, or NULL. */
static const char *misplacement(const sm_json_parser *parser, const sm_json_token *token)
{
    bool is_object = innermost(parser)->is_object, is_top = parser->levels.count == 1;
    if (token->type == SM_JSON_OBJECT_END || token->type == SM_JSON_ARRAY_END)
        return is_top || is_object != (token->type == SM_JSON_OBJECT_END) ? "the brackets do not match"
                                                                          : NULL;
    if (is_object && !token->key)
        return token->type == SM_JSON_NUMBER ? "expected a key; is there a stray or a decimal comma?"
                                             : "expected a key";
    if (is_top && (token->key || (token->type != SM_JSON_OBJECT && token->type != SM_JSON_ARRAY)))
        return "expected an object or an array";
    return !is_object && token->key ? "a key stands in an array" : NULL;
}

static sm_status check_line_start(sm_json_parser *parser, const sm_json_token *token)
{
    if (!parser->has_lines || parser->levels.count == 1 || token->type != SM_JSON_OBJECT || token->end < 2 ||
        token->text.at[-1] != '\n')
        return SM_OK;
    parser->token_end = parser->offset + token->end - strlen("\n{");
    return sm_fail(&parser->problem, SM_ERR_FORMAT, "the line ends before its JSON does");
}

static sm_status choose_step(sm_json_parser *parser, const sm_json_tape *tape, const sm_json_token *token,
                             step *chosen)
{
    SM_TRY(check_line_start(parser, token));
    const char *problem = misplacement(parser, token);
    if (!problem || token > tape->tokens.at)
        parser->token_end = parser->offset + (problem ? token - 1 : token)->end;
    if (problem)
        return fail_syntax(parser, problem);
    unsigned type = token->type;
    if (type & (SM_JSON_END | SM_JSON_INTEGERS)) {
        chosen->action = type == SM_JSON_KEY ? PASS : type == SM_JSON_INTEGERS ? RUN : CLOSE;
        return SM_OK;
    }
    const sm_json_rule *rule;
    SM_TRY(find_rule(parser, sm_json_tape_key(tape, token), type, &rule));
    chosen->node = (int16_t)(rule ? rule->node : SM_JSON_IGNORE);
    if (type & (SM_JSON_OBJECT | SM_JSON_ARRAY))
        chosen->action = rule && rule->types & SM_JSON_RECORD && type == SM_JSON_OBJECT ? OPEN_RECORD : OPEN;
    else
        chosen->action = !rule ? SKIP : innermost(parser)->record ? KEEP : REPORT;
    return SM_OK;
}

/* Doing it. */

static inline sm_status report(sm_json_parser *parser, const sm_json_event *event, uint32_t end)
{
    *parser->place = parser->token_end = parser->offset + end;
    return parser->handler(parser->context, event);
}

static inline sm_status report_value(sm_json_parser *parser, const sm_json_tape *tape,
                                     const sm_json_token *token, int node, uint64_t index,
                                     sm_json_event *event)
{
    event->node = node;
    event->type = token->type;
    event->text = token->text;
    event->key = sm_json_tape_key(tape, token);
    event->index = index;
    event->token = token;
    return report(parser, event, token->end);
}

/* A run follows a number in the same array, so its rule takes numbers. */
static sm_status take_run(sm_json_parser *parser, const sm_json_tape *tape, const sm_json_token *run)
{
    sm_json_level *level = innermost(parser);
    const sm_json_short_integer *integers = tape->integers.at + run->digits;
    const sm_json_rule *rule;
    SM_TRY(find_rule(parser, SM_SLICE(""), SM_JSON_NUMBER, &rule));
    uint64_t index = level->count;
    level->count += run->count;
    if (!rule)
        return SM_OK;
    sm_json_event event = {rule->node, SM_JSON_INTEGERS, SM_SLICE(""), SM_SLICE(""), .index = index};
    if (rule->types & SM_JSON_INTEGERS) {
        sm_json_integer batch[UINT8_MAX];
        for (size_t i = 0; i < run->count; i++)
            batch[i] = (sm_json_integer){integers[i].value, parser->offset + integers[i].end};
        event.integers = batch;
        event.integer_count = run->count;
        return report(parser, &event, run->end);
    }
    const char *at = run->text.at;
    for (size_t i = 0; i < run->count && level->node != SM_JSON_IGNORE; i++) {
        const char *end = tape->text.at + integers[i].end;
        sm_json_token token = {sm_slice_between(at, end), integers[i].value, integers[i].end,
                               .type = SM_JSON_NUMBER};
        SM_TRY(report_value(parser, tape, &token, rule->node, index + i, &event));
        at = end + 1;
    }
    return SM_OK;
}

static sm_status check_opening(sm_json_parser *parser, const sm_json_token *token)
{
    parser->token_end = parser->offset + token->end;
    SM_TRY(check_line_start(parser, token));
    if (parser->levels.count > SM_JSON_MAX_DEPTH)
        return sm_fail(&parser->problem, SM_ERR_LIMIT, "the JSON is nested more than %d deep",
                       SM_JSON_MAX_DEPTH);
    return SM_VEC_RESERVE(&parser->levels, parser->levels.count + 1);
}

/* Makes room for a level. */
static inline sm_status prepare_opening(sm_json_parser *parser, const sm_json_token *token)
{
    size_t depth = parser->levels.count;
    if (SM_UNLIKELY(parser->has_lines || depth == parser->levels.capacity || depth > SM_JSON_MAX_DEPTH))
        SM_TRY(check_opening(parser, token));
    parser->has_opened = true;
    return SM_OK;
}

static inline sm_status take_opening(sm_json_parser *parser, const sm_json_tape *tape,
                                     const sm_json_token *token, int node, sm_json_event *event)
{
    SM_TRY(prepare_opening(parser, token));
    uint64_t index = innermost(parser)->count++;
    parser->levels.at[parser->levels.count++] =
        (sm_json_level){.node = node, .is_object = token->type == SM_JSON_OBJECT};
    return node == SM_JSON_IGNORE ? SM_OK : report_value(parser, tape, token, node, index, event);
}

static inline sm_status report_end(sm_json_parser *parser, const sm_json_level *level,
                                   const sm_json_token *token, sm_json_event *event)
{
    event->node = level->node;
    event->type = SM_JSON_END;
    event->text.size = event->key.size = 0;
    event->index = level->count;
    event->record = level->record;
    return report(parser, event, token->end);
}

static inline sm_status take_closing(sm_json_parser *parser, const sm_json_token *token, sm_json_event *event)
{
    const sm_json_level *level = &parser->levels.at[--parser->levels.count];
    parser->open_records -= level->record > 0;
    return level->node == SM_JSON_IGNORE ? SM_OK : report_end(parser, level, token, event);
}

/* All of a level that a step depends on. The top has node 0, which no other level has. */
static inline uint32_t situation_in(int node, bool is_record, bool is_object)
{
    return ((uint32_t)(node + 2) << 2 | (uint32_t)is_record << 1 | is_object) << 16;
}

static inline uint32_t situation_of(const sm_json_token *token, uint32_t around)
{
    uint16_t type_and_key;
    memcpy(&type_and_key, &token->type, sizeof type_and_key);
    return around | type_and_key;
}

static inline step *cached_step(sm_json_lexer *lexer, uint32_t situation)
{
    return &lexer->steps[(situation * 0x9e3779b1U >> 23) % SM_JSON_CACHED_STEPS];
}

/* Hot. Takes the records that have the same keys and types as that of `size` tokens which ends at `*token`.
 * They need no steps, slots or event of their own. */
static sm_status take_repeats(sm_json_parser *parser, const sm_json_token **token, const sm_json_token *end,
                              size_t size, const sm_json_event *event)
{
    sm_json_level *level = innermost(parser);
    const sm_json_token *last = *token;
    sm_status status = SM_OK;
    while (!status && (size_t)(end - last) > size && level->node != SM_JSON_IGNORE && !parser->has_lines) {
        uint32_t difference = 0;
        for (const sm_json_token *next = last + 1; next <= last + size; next++)
            difference |= situation_of(next, 0) ^ situation_of(next - size, 0);
        if (difference)
            break;
        last += size;
        level->count++;
        parser->members.shift += size;
        status = report(parser, event, last->end);
    }
    parser->members.shift = 0;
    *token = last;
    return status;
}

/* Hot. Takes a record's opening and members for as long as the cache knows them, and leaves `*token` at the
 * last that it took. If that is all of the record, it needs no level. */
static inline sm_status take_record(sm_json_parser *parser, sm_json_lexer *lexer, const sm_json_token **token,
                                    const sm_json_token *end, int node, sm_json_event *event)
{
    SM_TRY(prepare_opening(parser, *token));
    innermost(parser)->count++;
    sm_json_level level = {.record = ++parser->record_count, .node = node, .is_object = true};
    const uint32_t around = situation_in(node, true, true);
    const sm_json_token *first = *token + 1, *member = first;
    for (; member < end; member++) {
        uint32_t situation = situation_of(member, around);
        const step *cached = cached_step(lexer, situation);
        if (SM_UNLIKELY(cached->situation != situation))
            break;
        if (cached->action == KEEP) {
            parser->members.slots[cached->node] = (slot){member, level.record};
        } else if (cached->action == CLOSE) {
            *token = member;
            level.count = (uint64_t)(member - first);
            SM_TRY(report_end(parser, &level, member, event));
            return take_repeats(parser, token, end, level.count + 2, event);
        } else if (cached->action != SKIP) {
            break;
        }
    }
    *token = member - 1;
    parser->levels.at[parser->levels.count++] =
        (sm_json_level){(uint64_t)(member - first), level.record, node, true};
    parser->open_records++;
    return SM_OK;
}

/* The rules are searched once for each kind of level, key and type, and the step is then cached. */
static sm_status walk_tokens(sm_json_parser *parser, sm_json_lexer *lexer)
{
    const sm_json_tape *tape = &lexer->tape;
    sm_json_event event = {.text = SM_SLICE(""), .key = SM_SLICE(""), .members = &parser->members};
    sm_json_level *level = innermost(parser);
    uint32_t around = situation_in(level->node, level->record, level->is_object);
    for (const sm_json_token *token = tape->tokens.at, *end = token + tape->tokens.count; token < end;
         token++) {
        uint32_t situation = situation_of(token, around);
        step *cached = cached_step(lexer, situation);
        if (SM_UNLIKELY(cached->situation != situation)) {
            cached->situation = 0;
            SM_TRY(choose_step(parser, tape, token, cached));
            bool is_for_one_key =
                token->key == SM_JSON_KEY_BEFORE && cached->action != PASS && names_keys(parser);
            cached->situation = is_for_one_key ? 0 : situation;
        }
        if (cached->action <= KEEP) {
            if (cached->action == KEEP)
                parser->members.slots[cached->node] = (slot){token, level->record};
            level->count += cached->action != PASS;
            continue;
        }
        if (cached->action == OPEN_RECORD)
            SM_TRY(take_record(parser, lexer, &token, end, cached->node, &event));
        else if (cached->action == REPORT)
            SM_TRY(report_value(parser, tape, token, cached->node, level->count++, &event));
        else if (cached->action == CLOSE)
            SM_TRY(take_closing(parser, token, &event));
        else if (cached->action == RUN)
            SM_TRY(take_run(parser, tape, token));
        else
            SM_TRY(take_opening(parser, tape, token, cached->node, &event));
        level = innermost(parser);
        around = situation_in(level->node, level->record, level->is_object);
    }
    return SM_OK;
}

/* Copies the members of the open records off a tape that is about to go. */
static sm_status keep_members(sm_json_parser *parser)
{
    if (!parser->copies && !(parser->copies = SM_NEW_ARRAY(copy, SM_JSON_MAX_NODES)))
        return SM_ERR_MEMORY;
    for (size_t node = 0; node < SM_JSON_MAX_NODES; node++) {
        slot *member = &parser->members.slots[node];
        copy *kept = &parser->copies[node];
        if (member->record <= parser->settled_records || member->token == &kept->token)
            continue;
        kept->text.count = 0;
        sm_buffer_add(&kept->text, member->token->text);
        SM_TRY(kept->text.status);
        kept->place = parser->offset + member->token->end;
        kept->token = *member->token;
        kept->token.text = sm_buffer_slice(&kept->text);
        member->token = &kept->token;
    }
    return SM_OK;
}

uint64_t sm_json_parser_member_place(const sm_json_parser *parser, int node)
{
    const sm_json_token *token = parser->members.slots[node].token + parser->members.shift;
    bool is_copy = parser->copies && token == &parser->copies[node].token;
    return is_copy ? parser->copies[node].place : parser->offset + token->end;
}

void sm_json_parser_skip(sm_json_parser *parser)
{
    assert(parser->levels.count > 1);
    sm_json_level *level = innermost(parser);
    parser->open_records -= level->record > 0;
    level->record = 0;
    level->node = SM_JSON_IGNORE;
}

/* Text to tapes. Each of these functions takes what it has used off `text`, which starts at the offset. */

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
    parser->levels.count = 1;
    parser->open_records = 0;
    parser->settled_records = parser->record_count;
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
    if (lexer->generation != tape->generation)
        memset(lexer->steps, 0, sizeof lexer->steps);
    lexer->generation = tape->generation;
    sm_status status = walk_tokens(parser, lexer);
    if (status)
        return recover(parser, text, status);
    if (tape->tokens.count)
        parser->token_end = parser->offset + tape->tokens.at[tape->tokens.count - 1].end;
    if (parser->open_records)
        SM_TRY(keep_members(parser));
    else
        parser->settled_records = parser->record_count;
    parser->commas = tape->commas;
    advance(parser, text, tape->text.size);
    if (!tape->problem)
        return SM_OK;
    if (tape->key_end && innermost(parser)->is_object)
        parser->token_end = parser->offset + (size_t)(tape->key_end - text->at);
    return recover(parser, text, fail_syntax(parser, tape->problem));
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
        SM_TRY(recover(parser, &rest, fail_syntax(parser, "expected an object or an array")));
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
    for (const sm_json_rule *rule = rules; rule->types; rule++) {
        assert(rule->parent >= 0 && rule->parent < SM_JSON_MAX_NODES && rule->node < SM_JSON_MAX_NODES);
        assert(rule->node && (!parser->rules_of[rule->parent] || rule[-1].parent == rule->parent));
        if (!parser->rules_of[rule->parent])
            parser->rules_of[rule->parent] = rule;
    }
    return SM_VEC_PUSH(&parser->levels, (sm_json_level){.node = SM_JSON_TOP});
}

void sm_json_parser_fini(sm_json_parser *parser)
{
    for (size_t node = 0; parser->copies && node < SM_JSON_MAX_NODES; node++)
        sm_buffer_fini(&parser->copies[node].text);
    free(parser->copies);
    parser->copies = NULL;
    SM_VEC_FINI(&parser->levels);
    sm_buffer_fini(&parser->held);
    sm_json_tape_fini(&parser->lexer.tape);
}

sm_status sm_json_probe(sm_slice head, const sm_json_rule *rules, sm_json_handler *handler, void *context)
{
    if (!sm_json_starts(head))
        return SM_OK;
    sm_json_parser parser;
    uint64_t place = 0;
    bool is_cut;
    sm_status status = sm_json_parser_init(&parser, rules, handler, context, &place);
    status = status ? status : sm_json_parser_feed(&parser, head);
    status = status ? status : sm_json_parser_finish(&parser, &is_cut);
    sm_json_parser_fini(&parser);
    return status == SM_ERR_MEMORY ? status : SM_OK;
}
