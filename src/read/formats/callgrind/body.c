/* Callgrind's format, as Valgrind, Xdebug and many converters write it.
 *
 *     events: Ir Dr         the cost columns
 *     fl=(1) main.c         a file; "(1)" alone names it again
 *     fn=(1) main           the function that the next costs belong to
 *     16 20 4               a position, then self costs
 *     cfn=(2) work
 *     calls=3 50            the next line is the total cost of three calls
 *     +1 400 90             a position can be relative to the last
 *
 * That is a call graph. Only Xdebug's files hold more, which forest.h recovers. A file can have several
 * parts, which share their name ids, and several runs, which do not. */
#include "read/common/call_graph.h"
#include "read/common/lines.h"
#include "read/format.h"
#include "read/formats/callgrind/reader.h"

static const sm_damage_kind tangled = {"no_call_tree",
                                       "the calls are not listed one by one in order of return; only the "
                                       "call graph was read, so trees are estimated",
                                       true};
static const sm_damage_kind nameless_object = {
    "nameless_object", "no earlier line names this object; its functions have no module", false};
static const sm_damage_kind second_main = {
    "second_main", "Xdebug wrote {main} again, with the date as its time; that block was left out", true};

/* Xdebug's blocks. */

/* Before 2.2 Xdebug names no file for a callee, but the callee's own block has come by then. */
static sm_status find_callee(sm_callgrind_reader *r, sm_sink *sink, sm_callgrind_routine key,
                             uint32_t *routine)
{
    uint32_t latest = sm_callgrind_routine_latest(&r->arcs.routines, key.name);
    if (r->now.producer == SM_CALLGRIND_BY_XDEBUG && !key.file.row && latest)
        key = r->arcs.routines.rows.at[latest - 1];
    return sm_callgrind_routine_find(&r->arcs.routines, sink->profile, key, 0, routine);
}

static sm_status give_up_tree(sm_callgrind_reader *r, sm_sink *sink)
{
    r->now.builds_tree = false;
    SM_TRY(sm_sink_damage(sink, &tangled));
    SM_TRY(sm_callgrind_forest_add(
        &r->forest, &r->arcs, &(sm_callgrind_block){.routine = r->block.routine, .self = r->block.self}));
    SM_TRY(sm_callgrind_forest_to_arcs(&r->forest, &r->arcs));
    for (size_t i = 0; i < r->block.calls.count; i++) {
        const sm_callgrind_call *call = &r->block.calls.at[i];
        sm_callgrind_place place = {.routine = r->block.routine, .line = call->line};
        uint32_t callee;
        SM_TRY(find_callee(r, sink, (sm_callgrind_routine){.name = call->name, .file = call->file}, &callee));
        SM_TRY(sm_callgrind_events_load(&r->arcs.events, sink, call->total.of, r->arcs.events.listed_count,
                                        call->count));
        SM_TRY(sm_callgrind_arcs_call(&r->arcs, place, callee));
    }
    return SM_OK;
}

static sm_status end_block(sm_callgrind_reader *r, sm_sink *sink)
{
    if (!r->now.in_block)
        return SM_OK;
    r->now.in_block = false;
    return sm_callgrind_forest_fits(&r->forest, &r->block)
               ? sm_callgrind_forest_add(&r->forest, &r->arcs, &r->block)
               : give_up_tree(r, sink);
}

/* A block that is cut lists only its first n calls. It made at least n, so the last n are still its own. */
sm_status sm_callgrind_end_last_block(sm_callgrind_reader *r, sm_sink *sink)
{
    sm_callgrind_block *block = &r->block;
    if (!r->now.in_block || r->now.block_is_whole || block->calls.count > r->forest.roots.count ||
        sm_callgrind_forest_fits(&r->forest, block))
        return end_block(r, sink);
    for (size_t i = 0; i < block->calls.count; i++) {
        if (block->calls.at[i].count != 1)
            return end_block(r, sink);
        block->calls.at[i].line = 0;
    }
    SM_TRY(sm_sink_cut(sink));
    return sm_callgrind_forest_add(&r->forest, &r->arcs, block);
}

static inline sm_status begin_block(sm_callgrind_reader *r, sm_sink *sink, sm_callgrind_routine function,
                                    int64_t line, sm_callgrind_costs self)
{
    r->now.in_block = true;
    r->now.block_is_whole = false;
    r->block.self = self;
    r->block.total = (uint64_t)self.of[0];
    r->block.calls.count = 0;
    return sm_callgrind_routine_find(&r->arcs.routines, sink->profile, function, line, &r->block.routine);
}

static inline sm_status list_call(sm_callgrind_reader *r, const sm_sink *sink, sm_callgrind_routine callee,
                                  int64_t count, int64_t line, sm_callgrind_costs total)
{
    uint32_t kept_line = sink->options->lines ? sm_callgrind_line_number(line) : 0;
    r->block.total += (uint64_t)total.of[0];
    return SM_VEC_PUSH(&r->block.calls,
                       (sm_callgrind_call){callee.name, callee.file, kept_line, count, total});
}

static sm_status add_to_block(sm_callgrind_reader *r, sm_sink *sink, const int64_t *numbers, size_t count)
{
    sm_callgrind_context *now = &r->now;
    if (count != 1 + r->arcs.events.listed_count || now->in_call != now->in_block)
        return sm_sink_damage(sink, &sm_damage_bad_line);
    sm_callgrind_costs costs = {{numbers[1], count > 2 ? numbers[2] : 0}};
    return now->in_call ? list_call(r, sink, now->callee, now->calls, numbers[0], costs)
                        : begin_block(r, sink, now->function, numbers[0], costs);
}

/* Any file's cost lines. */

static sm_status add_to_graph(sm_callgrind_reader *r, sm_sink *sink, const sm_callgrind_token *token,
                              const int64_t *numbers)
{
    sm_callgrind_context *now = &r->now;
    if (token->count < now->position_count ||
        token->count - now->position_count > r->arcs.events.listed_count)
        return sm_sink_damage(sink, &sm_damage_bad_line);
    for (unsigned i = 0; i < now->position_count; i++)
        now->positions[i + 1] = (uint64_t)numbers[i] + (token->relative >> i & 1 ? now->positions[i + 1] : 0);
    if (token->count == now->position_count && !now->in_call)
        return SM_OK;
    SM_TRY(sm_callgrind_events_load(&r->arcs.events, sink, numbers + now->position_count,
                                    token->count - now->position_count, now->in_call ? now->calls : SM_NULL));

    bool is_xdebug = now->producer == SM_CALLGRIND_BY_XDEBUG;
    int64_t line = (int64_t)now->positions[now->line_column];
    sm_callgrind_place place = {.address =
                                    sink->options->addresses ? now->positions[now->address_column] : 0};
    if (sink->options->lines) {
        place.file = now->inlined_file;
        place.line = sm_callgrind_line_number(line);
    }
    SM_TRY(sm_callgrind_routine_find(&r->arcs.routines, sink->profile, now->function, is_xdebug ? line : 0,
                                     &place.routine));
    if (now->in_call) {
        uint32_t callee;
        SM_TRY(find_callee(r, sink, now->callee, &callee));
        return sm_callgrind_arcs_call(&r->arcs, place, callee);
    }
    SM_TRY(sm_callgrind_arcs_self(&r->arcs, place, is_xdebug));
    for (size_t i = 0; i < r->arcs.events.listed_count; i++)
        r->part_costs.at[i] += r->arcs.events.values.at[i];
    return SM_OK;
}

/* Xdebug can end {main} twice, and then measures from 1970. No run takes this many of its units. */
static bool is_second_main(const sm_callgrind_context *now, const sm_sink *sink, int64_t time)
{
    const int64_t date = 1000000000000000;
    return time >= date && now->producer == SM_CALLGRIND_BY_XDEBUG && !now->in_call &&
           sm_slice_is(sm_profile_text(sink->profile, now->function.name), "{main}");
}

static sm_status join_numbers(sm_callgrind_reader *r, sm_sink *sink, const sm_callgrind_token *token,
                              const int64_t *numbers)
{
    sm_callgrind_context *now = &r->now;
    if (SM_UNLIKELY(!now->has_function))
        return sm_callgrind_in_run(r) ? sm_sink_damage(sink, &sm_damage_bad_line) : SM_OK;
    if (SM_UNLIKELY(token->huge > now->position_count))
        return sm_sink_overflow(sink);
    if (SM_UNLIKELY(token->count > 1 && is_second_main(now, sink, numbers[1]))) {
        now->skips_function = true;
        SM_TRY(sm_sink_damage(sink, &second_main));
    }
    now->has_unused_file = false;
    sm_status status = now->skips_function ? SM_OK
                       : now->builds_tree  ? add_to_block(r, sink, numbers, token->count)
                                           : add_to_graph(r, sink, token, numbers);
    if (now->in_call)
        now->in_call = now->has_called_file = now->has_called_object = false;
    return status;
}

static void begin_call(sm_callgrind_context *now, int64_t calls)
{
    if (!now->has_called_file)
        now->callee.file = now->producer == SM_CALLGRIND_BY_XDEBUG ? (sm_string_id){0} : now->inlined_file;
    if (!now->has_called_object)
        now->callee.object = now->object;
    now->calls = calls;
    now->in_call = true;
}

static sm_status join_calls(sm_callgrind_reader *r, sm_sink *sink, const sm_callgrind_token *token)
{
    sm_callgrind_context *now = &r->now;
    uint64_t calls;
    sm_slice rest = sm_callgrind_argument(token), word;
    if (!sm_callgrind_next_word(&rest, &word) || !sm_callgrind_parse_number(word, &calls) ||
        calls > INT64_MAX) {
        calls = 0;
        SM_TRY(sm_sink_damage(sink, &sm_damage_bad_line));
    }
    if (SM_UNLIKELY(!now->has_callee))
        return sm_sink_fail(sink, SM_ERR_FORMAT, "expected a line \"cfn=\" that names what is called here");
    begin_call(now, (int64_t)calls);
    return SM_OK;
}

/* The join. */

static inline void enter_function(sm_callgrind_context *now, sm_callgrind_routine function)
{
    now->has_function = true;
    now->has_callee = now->has_called_file = now->has_called_object = now->in_call = now->skips_function =
        false;
    now->function = function;
    now->file = now->inlined_file = function.file;
}

static sm_status join_function(sm_callgrind_reader *r, sm_sink *sink, const sm_callgrind_token *token)
{
    /* Python's converters name a function's file with `fi=`. */
    bool is_own = r->now.has_unused_file && r->now.producer < SM_CALLGRIND_BY_XDEBUG;
    sm_callgrind_routine function = {.file = is_own ? r->now.inlined_file : r->now.file,
                                     .object = r->now.object};
    if (!r->now.is_declared)
        SM_TRY(sm_callgrind_declare(r, sink));
    SM_TRY(end_block(r, sink));
    SM_TRY(sm_callgrind_name(&r->functions, sink, token, &function.name));
    enter_function(&r->now, function);
    return SM_OK;
}

/* Early versions of Callgrind leave some objects without a name. No cost depends on it. */
static sm_status name_object(sm_callgrind_reader *r, sm_sink *sink, const sm_callgrind_token *token,
                             sm_string_id *name)
{
    name->row = 0;
    sm_status status = sm_callgrind_name(&r->objects, sink, token, name);
    return status == SM_ERR_FORMAT ? sm_sink_damage(sink, &nameless_object) : status;
}

static sm_status join_line(sm_callgrind_reader *r, sm_sink *sink, const sm_callgrind_token *token,
                           const int64_t *numbers)
{
    sm_callgrind_context *now = &r->now;
    sm_string_id unused;
    switch (token->kind) {
    case SM_CALLGRIND_NUMBERS:
        return join_numbers(r, sink, token, numbers);
    case SM_CALLGRIND_CALLS:
        return join_calls(r, sink, token);
    case SM_CALLGRIND_OBJECT:
        return name_object(r, sink, token, &now->object);
    case SM_CALLGRIND_FILE:
        SM_TRY(sm_callgrind_name(&r->files, sink, token, &now->file));
        now->inlined_file = now->file;
        return SM_OK;
    case SM_CALLGRIND_INLINED_FILE:
        now->has_unused_file = true;
        return sm_callgrind_name(&r->files, sink, token, &now->inlined_file);
    case SM_CALLGRIND_FUNCTION:
        return join_function(r, sink, token);
    case SM_CALLGRIND_CALLED_OBJECT:
        now->has_called_object = true;
        return name_object(r, sink, token, &now->callee.object);
    case SM_CALLGRIND_CALLED_FILE:
        now->has_called_file = true;
        return sm_callgrind_name(&r->files, sink, token, &now->callee.file);
    case SM_CALLGRIND_CALLED_FUNCTION:
        now->has_callee = true;
        return sm_callgrind_name(&r->functions, sink, token, &now->callee.name);
    case SM_CALLGRIND_JUMP_FILE:
        return sm_callgrind_name(&r->files, sink, token, &unused);
    case SM_CALLGRIND_JUMP_FUNCTION:
        return sm_callgrind_name(&r->functions, sink, token, &unused);
    case SM_CALLGRIND_TEXT:
        return sm_callgrind_join_text(r, sink, sm_callgrind_line(token));
    default:
        return SM_OK;
    }
}

__attribute__((noinline)) static sm_status join_group_by_line(sm_callgrind_reader *r, sm_sink *sink,
                                                              const sm_callgrind_token *group)
{
    const char *at = group->start;
    for (uint32_t i = 0; i < group->line_count; i++, sink->place++) {
        sm_callgrind_token token;
        int64_t numbers[SM_CALLGRIND_GROUP_COLUMNS];
        at = sm_callgrind_lex_line(at, &token, numbers);
        SM_TRY(join_line(r, sink, &token, numbers));
    }
    return SM_OK;
}

/* The next two do at once what a group's lines would do one by one. */

__attribute__((noinline)) static sm_status join_graph_group(sm_callgrind_reader *r, sm_sink *sink,
                                                            const sm_callgrind_token *token,
                                                            const sm_callgrind_group *group,
                                                            sm_callgrind_routine named)
{
    bool is_call = token->kind == SM_CALLGRIND_CALL_GROUP;
    if (is_call) {
        r->now.has_callee = r->now.has_called_file = true;
        r->now.callee = (sm_callgrind_routine){named.name, named.file, r->now.callee.object};
        begin_call(&r->now, 1);
    } else {
        enter_function(&r->now, named);
    }
    const int64_t numbers[SM_CALLGRIND_GROUP_COLUMNS] = {group->line, group->costs[0], group->costs[1]};
    sink->place += 2 + is_call;
    SM_TRY(join_numbers(r, sink, &(sm_callgrind_token){.count = SM_CALLGRIND_GROUP_COLUMNS}, numbers));
    sink->place += token->line_count - 2U - is_call;
    return SM_OK;
}

static inline sm_status join_group(sm_callgrind_reader *r, sm_sink *sink, const sm_callgrind_token *token,
                                   const sm_callgrind_group *group)
{
    sm_callgrind_context *now = &r->now;
    uint32_t name = sm_id_map_get(&r->functions, group->function),
             file = sm_id_map_get(&r->files, group->file);
    sm_callgrind_routine named = {{name - 1}, {file - 1}, now->object};
    if (SM_UNLIKELY(!now->builds_tree && name && file && now->is_declared && !now->in_block))
        return join_graph_group(r, sink, token, group, named);
    if (SM_UNLIKELY(!name || !file || !now->builds_tree || !now->in_block ||
                    r->arcs.events.listed_count != SM_CALLGRIND_XDEBUG_COLUMNS))
        return join_group_by_line(r, sink, token);

    sm_callgrind_costs costs = {{group->costs[0], group->costs[1]}};
    if (token->kind == SM_CALLGRIND_CALL_GROUP) {
        now->callee = named;
        now->has_callee = true;
        now->has_called_file = now->has_called_object = now->in_call = false;
        sink->place += token->line_count;
        return list_call(r, sink, named, 1, group->line, costs);
    }
    if (SM_UNLIKELY(!sm_callgrind_forest_fits(&r->forest, &r->block)))
        return join_group_by_line(r, sink, token);
    sink->place++;
    SM_TRY(sm_callgrind_forest_add(&r->forest, &r->arcs, &r->block));
    sink->place += token->line_count - 1;
    enter_function(now, named);
    return begin_block(r, sink, named, group->line, costs);
}

/* Only a file that was typed ends with a whole line of costs and no newline. */
static bool is_cut_line(const sm_callgrind_reader *r, const sm_sink *sink, const sm_callgrind_lexer *lexer)
{
    const sm_callgrind_token *token = lexer->tokens.at;
    sm_slice line = sm_callgrind_line(token);
    if (!line.size || sm_slice_starts(line, "summary:") || sm_slice_starts(line, "totals:"))
        return false;
    return sink->stream_cut || r->now.producer >= SM_CALLGRIND_BY_XDEBUG ||
           token->kind != SM_CALLGRIND_NUMBERS;
}

static sm_status join(void *state, sm_sink *sink, void *lexed)
{
    sm_callgrind_reader *r = state;
    const sm_callgrind_lexer *lexer = lexed;
    if (sink->unterminated && is_cut_line(r, sink, lexer))
        return sm_sink_cut(sink);

    const int64_t *numbers = lexer->numbers.at;
    const sm_callgrind_group *group = lexer->groups.at;
    const sm_callgrind_token *token = lexer->tokens.at, *end = token + lexer->tokens.count;
    for (; token < end; token++) {
        if (token->kind >= SM_CALLGRIND_BLOCK_GROUP) {
            SM_TRY(join_group(r, sink, token, group++));
        } else {
            SM_TRY(join_line(r, sink, token, numbers));
            numbers += token->count;
            sink->place++;
        }
    }
    return SM_OK;
}

static sm_evidence detect(sm_slice head)
{
    sm_head_lines lines = {head, 0};
    bool has_events = false;
    for (sm_slice line; sm_head_next_line(&lines, &line);) {
        if (sm_slice_is(line, "# callgrind format") || sm_slice_starts(line, "creator: xdebug") ||
            sm_slice_starts(line, "creator: callgrind-") ||
            (has_events && (sm_slice_starts(line, "fn=") || sm_slice_starts(line, "fl="))))
            return SM_YES;
        has_events |= sm_slice_starts(line, "events:");
    }
    return SM_NO;
}

static sm_status start(void *state, sm_sink *sink, sm_slice head)
{
    (void)head;
    ((sm_callgrind_reader *)state)->arcs.sink = sink;
    return SM_OK;
}

static sm_status finish(void *state, sm_sink *sink)
{
    sm_callgrind_reader *r = state;
    if (!sink->profile->run_count)
        return sm_sink_fail(sink, SM_ERR_FORMAT, "no callgrind profile; expected a line \"events:\"");
    if (!sm_callgrind_in_run(r) && r->now.producer >= SM_CALLGRIND_BY_XDEBUG)
        SM_TRY(sm_sink_cut(sink));
    SM_TRY(sm_callgrind_end_run(r, sink));
    sm_sink_source(sink)->marks_recursion = !r->lacks_levels;
    if (r->arcs.has_loose_sums)
        SM_TRY(sm_call_graph_note_gap(sink));
    return sm_sink_caveats(sink, &r->caveats);
}

static void reader_fini(void *state)
{
    sm_callgrind_reader *r = state;
    sm_id_map_fini(&r->objects);
    sm_id_map_fini(&r->files);
    sm_id_map_fini(&r->functions);
    sm_callgrind_arcs_fini(&r->arcs);
    sm_callgrind_forest_fini(&r->forest);
    SM_VEC_FINI(&r->block.calls);
    SM_VEC_FINI(&r->part_costs);
    sm_buffer_fini(&r->caveats);
}

const sm_format sm_format_callgrind = {
    .name = "callgrind",
    .kind = SM_STREAM,
    .detail = SM_DETAIL_LINES,
    .detect = detect,
    .reader_size = sizeof(sm_callgrind_reader),
    .start = start,
    .finish = finish,
    .reader_fini = reader_fini,
    .lexer_size = sizeof(sm_callgrind_lexer),
    .lex = sm_callgrind_lex,
    .join = join,
    .lexer_fini = sm_callgrind_lexer_fini,
};
