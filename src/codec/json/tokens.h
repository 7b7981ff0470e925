/* Turning tokens into events for the values that a table of rules names. Private to the JSON parser, whose
 * two sources of tokens both inline it. */
#ifndef SM_CODEC_JSON_TOKENS_H
#define SM_CODEC_JSON_TOKENS_H

#include "codec/json/reader.h"

sm_status sm_json_fail_type(sm_json_parser *parser, const sm_json_rule *first, const sm_json_event *event);

static inline sm_json_level *sm_json_innermost(const sm_json_parser *parser)
{
    return &parser->levels.at[parser->levels.count - 1];
}

static inline sm_status sm_json_report(sm_json_parser *parser, const sm_json_event *event)
{
    *parser->place = parser->token_end;
    return parser->handler(parser->context, event);
}

/* Keys are short, and most differ at once, so this beats strlen() and memcmp(). */
static inline bool sm_json_key_is(sm_slice key, const char *name)
{
    for (size_t i = 0; i < key.size; i++) {
        if (key.at[i] != name[i] || !name[i])
            return false;
    }
    return !name[key.size];
}

static inline const sm_json_rule *sm_json_rule_for(const sm_json_level *level, const sm_slice *key)
{
    for (const sm_json_rule *rule = level->rules; rule && rule->types && rule->parent == level->node;
         rule++) {
        if (!rule->key || (key && sm_json_key_is(*key, rule->key)))
            return rule;
    }
    return NULL;
}

static inline bool sm_json_is_alternative(const sm_json_rule *rule, const sm_json_rule *first)
{
    return rule->types && rule->parent == first->parent &&
           (rule->key && first->key ? strcmp(rule->key, first->key) == 0 : rule->key == first->key);
}

/* Completes the event for a value; its node is SM_JSON_IGNORE if the value is unwanted. */
static inline sm_status sm_json_identify(sm_json_parser *parser, sm_json_event *event)
{
    event->node = SM_JSON_IGNORE;
    if (parser->skipped_depth)
        return SM_OK;
    sm_json_level *level = sm_json_innermost(parser);
    const sm_json_rule *rule = level->next;
    event->index = level->count++;
    if (!rule)
        return SM_OK;
    event->key = level->is_object ? parser->key : SM_SLICE("");
    while (!(rule->types & event->type)) {
        if (!sm_json_is_alternative(++rule, level->next))
            return event->type == SM_JSON_NULL ? SM_OK : sm_json_fail_type(parser, level->next, event);
    }
    event->node = rule->node;
    return SM_OK;
}

static inline sm_status sm_json_scalar(sm_json_parser *parser, sm_json_type type, sm_slice text)
{
    sm_json_event event = {.type = type, .text = text};
    SM_TRY(sm_json_identify(parser, &event));
    return event.node == SM_JSON_IGNORE ? SM_OK : sm_json_report(parser, &event);
}

static inline sm_status sm_json_push_level(sm_json_parser *parser, int node, bool is_object)
{
    sm_json_level level = {.rules = parser->rules_of[node], .node = node, .is_object = is_object};
    level.next = is_object ? NULL : sm_json_rule_for(&level, NULL);
    return SM_VEC_PUSH(&parser->levels, level);
}

static inline sm_status sm_json_open(sm_json_parser *parser, sm_json_type type)
{
    if (parser->closers.count == SM_JSON_MAX_DEPTH)
        return sm_fail(&parser->problem, SM_ERR_LIMIT, "the JSON is nested more than %d deep",
                       SM_JSON_MAX_DEPTH);
    sm_json_event event = {.type = type, .text = SM_SLICE("")};
    SM_TRY(sm_json_identify(parser, &event));
    SM_TRY(SM_VEC_PUSH(&parser->closers, type == SM_JSON_OBJECT ? '}' : ']'));
    parser->has_opened = true;
    if (event.node == SM_JSON_IGNORE) {
        parser->skipped_depth++;
        return SM_OK;
    }
    SM_TRY(sm_json_push_level(parser, event.node, type == SM_JSON_OBJECT));
    return sm_json_report(parser, &event);
}

static inline sm_status sm_json_close(sm_json_parser *parser)
{
    parser->closers.count--;
    if (parser->skipped_depth) {
        parser->skipped_depth--;
        return SM_OK;
    }
    const sm_json_level *level = &parser->levels.at[--parser->levels.count];
    sm_json_event event = {level->node, SM_JSON_END, SM_SLICE(""), SM_SLICE(""), .index = level->count};
    return sm_json_report(parser, &event);
}

/* Borrows the key; call sm_json_keep_key() before its text goes. */
static inline void sm_json_key(sm_json_parser *parser, sm_slice key)
{
    if (parser->skipped_depth)
        return;
    sm_json_level *level = sm_json_innermost(parser);
    level->next = sm_json_rule_for(level, &key);
    parser->key = key;
}

static inline sm_status sm_json_keep_key(sm_json_parser *parser)
{
    const sm_json_level *level = sm_json_innermost(parser);
    if (parser->skipped_depth || !level->is_object || !level->next || parser->key.at == parser->key_copy.at)
        return SM_OK;
    parser->key_copy.count = 0;
    sm_buffer_add(&parser->key_copy, parser->key);
    parser->key = sm_buffer_slice(&parser->key_copy);
    return parser->key_copy.status;
}

#endif
