/* From a tape's tokens to events: checking the nesting, finding each value's rule, and calling the handler.
 */
#include "codec/json/events.h"

#include <assert.h>

/* What a step does with a token. The first three call no handler. */
enum {
    PASS, /* a key that has a token of its own */
    SKIP,
    KEEP, /* a member of a record */
    REPORT,
    OPEN,
    OPEN_RECORD,
    CLOSE,
    RUN
};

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
        return sm_json_fail_syntax(parser, problem);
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

/* A run follows a number in the same array, so the array's rules allow numbers. */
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

sm_status sm_json_events_take(sm_json_parser *parser, sm_json_lexer *lexer)
{
    const sm_json_tape *tape = &lexer->tape;
    if (lexer->generation != tape->generation)
        memset(lexer->steps, 0, sizeof lexer->steps);
    lexer->generation = tape->generation;
    SM_TRY(walk_tokens(parser, lexer));
    if (tape->tokens.count)
        parser->token_end = parser->offset + tape->tokens.at[tape->tokens.count - 1].end;
    if (parser->open_records)
        return keep_members(parser);
    parser->settled_records = parser->record_count;
    return SM_OK;
}

void sm_json_events_restart(sm_json_parser *parser)
{
    parser->levels.count = 1;
    parser->open_records = 0;
    parser->settled_records = parser->record_count;
}

sm_status sm_json_events_init(sm_json_parser *parser, const sm_json_rule *rules)
{
    for (const sm_json_rule *rule = rules; rule->types; rule++) {
        assert(rule->parent >= 0 && rule->parent < SM_JSON_MAX_NODES && rule->node < SM_JSON_MAX_NODES);
        assert(rule->node && (!parser->rules_of[rule->parent] || rule[-1].parent == rule->parent));
        if (!parser->rules_of[rule->parent])
            parser->rules_of[rule->parent] = rule;
    }
    return SM_VEC_PUSH(&parser->levels, (sm_json_level){.node = SM_JSON_TOP});
}

void sm_json_events_fini(sm_json_parser *parser)
{
    for (size_t node = 0; parser->copies && node < SM_JSON_MAX_NODES; node++)
        sm_buffer_fini(&parser->copies[node].text);
    free(parser->copies);
    parser->copies = NULL;
    SM_VEC_FINI(&parser->levels);
}
