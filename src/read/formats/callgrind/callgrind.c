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
#include "base/scan_wide.h"
#include "read/common/call_graph.h"
#include "read/common/lines.h"
#include "read/format.h"
#include "read/formats/callgrind/forest.h"

static const sm_damage_kind nameless_object = {
    "nameless_object", "no earlier line names this object; its functions have no module", false};
static const sm_damage_kind second_main = {
    "second_main", "Xdebug wrote {main} again, with the date as its time; that block was left out", true};
static const sm_damage_kind wrong_totals = {
    "wrong_totals", "the costs above do not add up to these totals; the answer is for the costs", false};

/* The lexer. It decodes the numbers, and sorts the other lines into kinds, which the join reads from their
 * text. A token is one line, or one of the two groups of lines that Xdebug writes for every call, with the
 * blank line after it if there is one:
 *
 *     fl=(2)         cfl=(1)
 *     fn=(7)         cfn=(6)
 *     12 230 64      calls=1 0 0
 *                    13 50 32
 */

enum { MAX_POSITIONS = 3 };

typedef enum line_kind {
    /* Names come first, and those that share their ids are together. */
    OBJECT,
    CALLED_OBJECT,
    OWN_FILE,
    INLINED_FILE,
    CALLED_FILE,
    JUMP_FILE,
    FUNCTION,
    CALLED_FUNCTION,
    JUMP_FUNCTION,
    BLANK, /* also a comment or a jump */
    NUMBERS,
    CALLS,
    TEXT,
    BLOCK_GROUP,
    CALL_GROUP
} line_kind;

typedef struct line_token {
    const char *start;
    uint8_t kind, line_count;
    uint8_t relative; /* numbers: bit i is set if the one in column i has a sign or is `*` */
    uint8_t huge;     /* numbers: one more than the last column, up to 255, that is beyond INT64_MAX */
    union {
        uint32_t count; /* numbers: how many there are */
        struct {
            uint32_t file, function, numbers[3]; /* a group's; the last four are written at once */
        };
    };
} line_token;

typedef struct token_list {
    SM_VEC(line_token) tokens;
    sm_i64_vec numbers; /* of all lines outside groups, in order */
} token_list;

/* Decimal, or hexadecimal after "0x". */
static bool parse_number(sm_slice word, uint64_t *value)
{
    return sm_slice_skip(&word, "0x") ? sm_parse_hex(word, value) : sm_parse_u64(word, value);
}

static line_token lex_numbers(sm_slice line, int64_t *numbers)
{
    line_token token = {.kind = NUMBERS};
    for (sm_slice word; sm_callgrind_next_word(&line, &word); token.count++) {
        bool is_same = sm_slice_is(word, "*"), is_negative = sm_slice_skip(&word, "-");
        if ((is_same || is_negative || sm_slice_skip(&word, "+")) && token.count < MAX_POSITIONS)
            token.relative |= 1U << token.count;
        uint64_t value = 0;
        /* Cachegrind once wrote a dot for 0. */
        if (!is_same && !sm_slice_is(word, ".") && !parse_number(word, &value)) {
            if (!word.size || strspn(word.at, "0123456789") < word.size)
                return (line_token){.kind = TEXT};
            value = UINT64_MAX;
        }
        if (value > INT64_MAX)
            token.huge = token.count < UINT8_MAX ? (uint8_t)(token.count + 1) : UINT8_MAX;
        numbers[token.count] = (int64_t)(is_negative ? 0 - value : value);
    }
    return token;
}

static line_token lex_line(sm_slice line, int64_t *numbers)
{
    static const struct {
        const char *key;
        line_kind kind;
    } keys[] = {
        {"calls=", CALLS}, {"cfn=", CALLED_FUNCTION}, {"cfl=", CALLED_FILE}, {"cfi=", CALLED_FILE},
        {"fn=", FUNCTION}, {"fl=", OWN_FILE},         {"fi=", INLINED_FILE}, {"fe=", INLINED_FILE},
        {"ob=", OBJECT},   {"cob=", CALLED_OBJECT},   {"jfi=", JUMP_FILE},   {"jfn=", JUMP_FUNCTION},
        {"jump=", BLANK},  {"jcnd=", BLANK},          {"#", BLANK},
    };
    line = sm_slice_trim(sm_lines_trim(line));
    if (!line.size)
        return (line_token){.kind = BLANK};
    char first = line.at[0];
    if (sm_is_digit(first) || first == '+' || first == '-' || first == '*')
        return lex_numbers(line, numbers);
    for (size_t i = 0; i < SM_COUNT(keys); i++) {
        if (first == keys[i].key[0] && sm_slice_starts(line, keys[i].key))
            return (line_token){.kind = (uint8_t)keys[i].kind};
    }
    return (line_token){.kind = TEXT};
}

/* Groups are for the `top-cachegrind` benchmark, whose lines average nine bytes. */

typedef struct cursor {
    const char *start;
    uint64_t digits, newlines; /* a bit for each of the 64 bytes from there */
    size_t at;
} cursor;

/* Takes up to eight digits, and the text that must follow them. */
SM_SCAN_INLINE bool take_field(cursor *c, const char *next, uint64_t *field)
{
    unsigned count = (unsigned)__builtin_ctzll(~(c->digits >> c->at));
    if (SM_UNLIKELY(count - 1 >= 8 || memcmp(c->start + c->at + count, next, strlen(next)) != 0))
        return false;
    *field = sm_scan_field(c->start + c->at, count);
    c->at += count + strlen(next);
    return true;
}

/* Moves to a column of the next line. Unlike `at`, this need not wait for the fields before it. */
SM_SCAN_INLINE void next_line(cursor *c, size_t column)
{
    c->at = sm_scan_take(&c->newlines) + 1 + column;
}

/* Returns what follows the group, or NULL if there is none at `start`. */
SM_SCAN_INLINE const char *lex_group(const char *start, const char *end, line_token *token, bool is_call,
                                     bool is_wide)
{
    cursor c = {start, sm_scan_digits(start, is_wide), sm_scan_bytes(start, '\n', is_wide),
                strlen("fl=(") + is_call};
    uint64_t file, fields[4];
    if (SM_UNLIKELY(memcmp(start + is_call, "fl=(", 4) != 0 ||
                    !take_field(&c, is_call ? ")\ncfn=(" : ")\nfn=(", &file)))
        return NULL;
    next_line(&c, strlen("fn=(") + is_call);
    if (SM_UNLIKELY(!take_field(&c, is_call ? ")\ncalls=1 0 0\n" : ")\n", &fields[0])))
        return NULL;
    next_line(&c, 0);
    if (is_call)
        next_line(&c, 0);
    if (SM_UNLIKELY(!take_field(&c, " ", &fields[1]) || !take_field(&c, " ", &fields[2]) ||
                    !take_field(&c, "\n", &fields[3]) || !c.newlines))
        return NULL;
    bool has_blank = c.newlines & c.newlines >> 1 & (0 - c.newlines);
    next_line(&c, has_blank);
    if (SM_UNLIKELY(start + c.at > end))
        return NULL;
    sm_scan_four_numbers(fields, &token->function);
    token->file = sm_scan_field_number(file);
    token->kind = is_call ? CALL_GROUP : BLOCK_GROUP;
    token->line_count = (uint8_t)(3 + is_call + has_blank);
    return start + c.at;
}

SM_SCAN_INLINE sm_status lex_lines(token_list *lexer, sm_slice lines, size_t *line_count, bool is_wide)
{
    enum { MIN_NUMBER_BYTES = 2 };
    SM_TRY(SM_VEC_RESERVE(&lexer->numbers, lines.size / MIN_NUMBER_BYTES + 1));
    int64_t *numbers = lexer->numbers.at;
    size_t count = 0, lines_done = 0;
    for (const char *at = lines.at, *end = sm_slice_end(lines), *next; at < end; at = next) {
        SM_TRY(SM_VEC_RESERVE(&lexer->tokens, count + 1));
        line_token *token = &lexer->tokens.at[count++];
        next =
            *at == 'c' ? lex_group(at, end, token, true, is_wide) : lex_group(at, end, token, false, is_wide);
        if (SM_UNLIKELY(!next)) {
            next = (const char *)rawmemchr(at, '\n') + 1;
            *token = lex_line(sm_slice_between(at, next - 1), numbers);
            token->line_count = 1;
            numbers += token->count;
        }
        token->start = at;
        lines_done += token->line_count;
    }
    lexer->tokens.count = count;
    *line_count = lines_done;
    return SM_OK;
}

SM_SCAN_WIDE static sm_status lex_wide(token_list *lexer, sm_slice lines, size_t *line_count)
{
    return lex_lines(lexer, lines, line_count, true);
}

static sm_status lex(void *state, const sm_read_options *options, sm_slice lines, size_t *line_count)
{
    (void)options;
    return sm_scan_is_wide() ? lex_wide(state, lines, line_count)
                             : lex_lines(state, lines, line_count, false);
}

static void lexer_fini(void *state)
{
    token_list *lexer = state;
    SM_VEC_FINI(&lexer->tokens);
    SM_VEC_FINI(&lexer->numbers);
}

/* The join. */

/* What the lines so far say about the next. Each run starts with all of it zero. */
typedef struct context {
    bool is_declared; /* the columns are those of the latest header */
    bool is_closed;   /* the line with which the producer ends has come */
    bool says_marked; /* our own writer vouches for the levels */
    int64_t run_time; /* from Xdebug's `summary:` */

    unsigned address_column, line_column; /* from 1; 0 if there is none */
    unsigned position_count;              /* 0 until the header ends */
    uint64_t positions[MAX_POSITIONS + 1];

    sm_string_id names[BLANK]; /* by kind of line: the last that it gave */
    bool is_given[BLANK];      /* and whether that still awaits its use */
    sm_callgrind_name function;
    bool skips_function, in_call;
    int64_t calls;
} context;

typedef struct reader {
    context now;
    sm_id_map ids[3]; /* of objects, files and functions: rows of strings, plus one */
    sm_callgrind_graph graph;
    sm_callgrind_forest forest;
    sm_i64_vec part_costs; /* by column: the self costs since the last `totals:` */
    sm_buffer caveats;     /* the `desc:` lines of our own writer */
    bool lacks_levels;     /* some run does not mark its recursion */
} reader;

/* Headers, and the parts and runs that they mark. */

static bool in_run(const reader *r)
{
    return r->graph.listed.row != 0;
}

static sm_status end_header(reader *r, sm_sink *sink)
{
    if (!in_run(r))
        return sm_sink_fail(sink, SM_ERR_FORMAT, "expected a line \"events:\" that names the costs by now");
    sm_callgrind_graph *graph = &r->graph;
    bool is_first = !graph->columns.count;
    SM_TRY(sm_callgrind_declare(graph));
    graph->has_loose_sums = graph->producer < SM_CALLGRIND_BY_XDEBUG;
    if (!r->now.position_count)
        r->now.position_count = r->now.line_column = 1;
    r->now.is_declared = true;
    r->forest.is_growing = graph->producer == SM_CALLGRIND_BY_XDEBUG && is_first &&
                           r->now.position_count == 1 && !graph->terms.count &&
                           graph->listed_count <= SM_CALLGRIND_XDEBUG_COLUMNS;
    r->part_costs.count = 0;
    return SM_VEC_COVER(&r->part_costs, graph->columns.count);
}

static void forget_run(reader *r)
{
    r->now = (context){0};
    r->graph.producer = SM_CALLGRIND_BY_OTHER;
    r->graph.labels = SM_NO_LABELS;
    r->graph.listed.row = r->graph.declared.row = r->graph.columns.count = 0;
    SM_DICT_FINI(&r->graph.definitions);
    sm_callgrind_forest_fini(&r->forest);
    for (size_t i = 0; i < SM_COUNT(r->ids); i++)
        sm_id_map_fini(&r->ids[i]);
}

static sm_status end_run(reader *r, sm_sink *sink)
{
    sm_callgrind_graph *graph = &r->graph;
    if (!in_run(r))
        return SM_OK;
    if (!r->now.is_declared)
        SM_TRY(end_header(r, sink));
    if (graph->producer >= SM_CALLGRIND_BY_XDEBUG && !r->now.is_closed)
        SM_TRY(sm_sink_cut(sink));
    SM_TRY(sm_callgrind_forest_finish(&r->forest, graph, r->now.run_time));
    SM_TRY(sm_callgrind_settle(graph));
    /* pprofile's sampler leaves its microseconds at 0. */
    sm_metric_id metric = graph->type->values.at[graph->main_column].metric;
    if (graph->main_column && sink->profile->metrics.at[metric.row].magnitude)
        sink->profile->default_metric = metric;
    /* Valgrind marks all recursion or, with --separate-recs=1, none. */
    bool is_marked = graph->producer == SM_CALLGRIND_BY_STACKMILL ? r->now.says_marked : graph->has_levels;
    r->lacks_levels |= !r->forest.is_growing && !is_marked;
    forget_run(r);
    return SM_OK;
}

static sm_status read_version(reader *r, sm_sink *sink, sm_slice value)
{
    SM_TRY(end_run(r, sink));
    /* Xdebug before 2.2 names no creator. */
    if (sm_slice_is(value, "0.9.6"))
        r->graph.producer = SM_CALLGRIND_BY_XDEBUG;
    sm_slice major = value;
    uint64_t number;
    sm_slice_next(&value, '.', &major);
    if (sm_parse_u64(major, &number) && number > 1)
        return sm_sink_fail(sink, SM_ERR_FORMAT, "version %.*s of callgrind's format is unknown; expected 1",
                            SM_SLICE_ARGS(major));
    return SM_OK;
}

static sm_status read_creator(reader *r, sm_sink *sink, sm_slice value)
{
    if (r->now.is_declared)
        SM_TRY(end_run(r, sink));
    /* In the order of sm_callgrind_producer. */
    static const char *const creators[] = {"", "yappi", "xdebug", "callgrind-", "xtree-", "stackmill"};
    for (sm_callgrind_producer i = 0; i < SM_COUNT(creators); i++)
        r->graph.producer = sm_slice_starts(value, creators[i]) ? i : r->graph.producer;
    return sm_profile_string(sink->profile, value, &sm_sink_source(sink)->producer);
}

static sm_status read_positions(context *now, sm_sink *sink, sm_slice value)
{
    now->position_count = now->address_column = now->line_column = 0;
    for (sm_slice word; sm_callgrind_next_word(&value, &word);) {
        if (++now->position_count > MAX_POSITIONS)
            return sm_sink_fail(sink, SM_ERR_FORMAT, "expected at most the positions \"instr bb line\"");
        if (sm_slice_is(word, "line"))
            now->line_column = now->position_count;
        else if (sm_slice_is(word, "instr") || sm_slice_is(word, "addr"))
            now->address_column = now->position_count;
    }
    return SM_OK;
}

/* The lines that change the columns begin a part. Xdebug has no parts, so there they begin another run. */
static sm_status read_columns(reader *r, sm_sink *sink, sm_slice key, sm_slice value)
{
    if (r->graph.producer == SM_CALLGRIND_BY_XDEBUG && r->now.is_declared) {
        SM_TRY(end_run(r, sink));
        r->graph.producer = SM_CALLGRIND_BY_XDEBUG;
    }
    r->now.is_declared = r->now.is_given[FUNCTION] = r->now.is_closed = false;
    if (sm_slice_is(key, "positions"))
        return read_positions(&r->now, sink, value);
    if (sm_slice_is(key, "event"))
        return sm_callgrind_define(&r->graph, value);
    if (!value.size)
        return sm_sink_fail(sink, SM_ERR_FORMAT, "expected the names of the costs after \"events:\"");
    if (!in_run(r))
        sm_sink_next_run(sink);
    return sm_profile_string(sink->profile, value, &r->graph.listed);
}

static sm_status read_totals(reader *r, sm_sink *sink, sm_slice value)
{
    r->now.is_closed = true;
    /* Converters put all kinds of things here, and anywhere. */
    if (r->graph.producer != SM_CALLGRIND_BY_VALGRIND || !r->now.is_declared || sink->unterminated)
        return SM_OK;
    bool agrees = true;
    for (size_t i = 0; i < r->graph.listed_count; i++) {
        sm_slice word;
        int64_t total = 0;
        agrees &= (!sm_callgrind_next_word(&value, &word) || sm_parse_i64(word, &total)) &&
                  total == r->part_costs.at[i];
        r->part_costs.at[i] = 0;
    }
    return agrees ? SM_OK : sm_sink_damage(sink, &wrong_totals);
}

static sm_status read_header(reader *r, sm_sink *sink, sm_slice key, sm_slice value)
{
    sm_slice word;
    int64_t number;
    if (sm_slice_is(key, "version"))
        return read_version(r, sink, value);
    if (sm_slice_is(key, "creator"))
        return read_creator(r, sink, value);
    if (sm_slice_is(key, "events") || sm_slice_is(key, "event") || sm_slice_is(key, "positions"))
        return read_columns(r, sink, key, value);
    if (sm_slice_is(key, "totals"))
        return read_totals(r, sink, value);
    /* Of appended runs only the first is described, so that memory does not grow with their number. */
    if (sm_slice_is(key, "cmd") && sink->profile->run_count <= in_run(r))
        return sm_sink_property(sink, "command", value);
    if (sm_slice_is(key, "thread")) {
        SM_TRY(sm_callgrind_settle(&r->graph));
        if (sm_parse_i64(value, &number))
            return SM_SINK_LABELS(sink, &r->graph.labels, SM_NUMBER_LABEL("thread", number));
    } else if (sm_slice_is(key, "desc")) {
        r->now.says_marked |= sm_slice_is(value, "Recursion: marked");
        if (r->graph.producer == SM_CALLGRIND_BY_STACKMILL)
            sm_buffer_printf(&r->caveats, "%.*s\n", SM_SLICE_ARGS(value));
    } else if (sm_slice_is(key, "summary")) {
        r->now.run_time = sm_callgrind_next_word(&value, &word) && sm_parse_i64(word, &number) ? number : 0;
        r->now.is_closed |= r->graph.producer == SM_CALLGRIND_BY_XDEBUG;
        r->forest.is_whole = true;
    }
    return SM_OK;
}

static sm_status read_text(reader *r, sm_sink *sink, sm_slice line)
{
    r->now.in_call = false;
    size_t size = 0;
    while (size < line.size && sm_is_letter(line.at[size]))
        size++;
    sm_slice value = sm_slice_from(line, size);
    if (size && sm_slice_skip(&value, ":"))
        return read_header(r, sink, sm_slice_head(line, size), sm_slice_trim(value));
    if (sm_slice_starts(line, "==== NEW PROFILING FILE"))
        return end_run(r, sink);
    return in_run(r) ? sm_sink_damage(sink, &sm_damage_bad_line) : SM_OK;
}

/* Names. */

/* Every line that the driver hands over ends with a newline. */
static sm_slice line_at(const char *start)
{
    return sm_slice_trim(sm_lines_trim(sm_slice_between(start, rawmemchr(start, '\n'))));
}

/* What follows the `=` in the line of a name or a count of calls. */
static sm_slice argument_of(const line_token *token)
{
    return line_at((const char *)rawmemchr(token->start, '=') + 1);
}

static sm_id_map *ids_of(reader *r, line_kind kind)
{
    return &r->ids[(kind >= OWN_FILE) + (kind >= FUNCTION)];
}

SM_SCAN_INLINE sm_status set_name(reader *r, sm_sink *sink, line_kind kind, sm_string_id name)
{
    sm_string_id *names = r->now.names;
    bool *is_given = r->now.is_given;
    if (kind == FUNCTION) {
        SM_TRY(r->now.is_declared ? sm_callgrind_forest_end_block(&r->forest, &r->graph, false)
                                  : end_header(r, sink));
        /* Python's converters name a function's file with `fi=`. */
        if (is_given[INLINED_FILE] && r->graph.producer < SM_CALLGRIND_BY_XDEBUG)
            names[OWN_FILE] = names[INLINED_FILE];
        r->now.function = (sm_callgrind_name){name, names[OWN_FILE], names[OBJECT]};
        is_given[CALLED_FUNCTION] = is_given[CALLED_FILE] = is_given[CALLED_OBJECT] = false;
        r->now.in_call = r->now.skips_function = false;
    }
    names[kind] = name;
    is_given[kind] = true;
    if (kind == FUNCTION || kind == OWN_FILE)
        names[INLINED_FILE] = names[OWN_FILE];
    return SM_OK;
}

/* For a line that has only the id of a name. It is the token's first or second. */
SM_SCAN_INLINE sm_status recall_name(reader *r, sm_sink *sink, line_kind kind, uint64_t id,
                                     const line_token *token, bool is_second)
{
    uint32_t known = sm_id_map_get(ids_of(r, kind), id);
    /* Early versions of Callgrind leave some objects without a name. No cost depends on it. */
    if (SM_UNLIKELY(!known) && kind < OWN_FILE)
        SM_TRY(sm_sink_damage(sink, &nameless_object));
    if (known || kind < OWN_FILE)
        return set_name(r, sink, kind, (sm_string_id){known ? known - 1 : 0});
    sm_slice line = line_at(is_second ? (const char *)rawmemchr(token->start, '\n') + 1 : token->start);
    return sm_sink_fail(sink, SM_ERR_FORMAT,
                        "\"%.*s\" uses a name id that no earlier line defines; is part of the file missing?",
                        SM_SLICE_ARGS(line));
}

/* "main", "(1) main" or "(1)". */
static sm_status read_name(reader *r, sm_sink *sink, const line_token *token)
{
    sm_slice text = argument_of(token), rest = text, digits;
    uint64_t id;
    sm_string_id name;
    bool has_id = sm_slice_skip(&rest, "(") && sm_slice_next(&rest, ')', &digits) && rest.at &&
                  parse_number(digits, &id);
    if (has_id && !rest.size)
        return recall_name(r, sink, token->kind, id, token, false);
    SM_TRY(sm_profile_string(sink->profile, has_id ? sm_slice_trim(rest) : text, &name));
    SM_TRY(set_name(r, sink, token->kind, name));
    return has_id ? sm_id_map_set(ids_of(r, token->kind), id, name.row + 1) : SM_OK;
}

/* Calls and costs. */

SM_SCAN_INLINE void begin_call(reader *r, int64_t calls)
{
    sm_string_id *names = r->now.names;
    if (!r->now.is_given[CALLED_FILE])
        names[CALLED_FILE].row = r->graph.producer == SM_CALLGRIND_BY_XDEBUG ? 0 : names[INLINED_FILE].row;
    if (!r->now.is_given[CALLED_OBJECT])
        names[CALLED_OBJECT] = names[OBJECT];
    r->now.calls = calls;
    r->now.in_call = true;
}

SM_SCAN_INLINE sm_callgrind_name callee_of(const context *now)
{
    const sm_string_id *names = now->names;
    return (sm_callgrind_name){names[CALLED_FUNCTION], names[CALLED_FILE], names[CALLED_OBJECT]};
}

static sm_status read_calls(reader *r, sm_sink *sink, sm_slice rest)
{
    uint64_t calls;
    sm_slice word;
    if (!sm_callgrind_next_word(&rest, &word) || !parse_number(word, &calls) || calls > INT64_MAX) {
        calls = 0;
        SM_TRY(sm_sink_damage(sink, &sm_damage_bad_line));
    }
    if (!r->now.is_given[CALLED_FUNCTION])
        return sm_sink_fail(sink, SM_ERR_FORMAT, "expected a line \"cfn=\" that names what is called here");
    begin_call(r, (int64_t)calls);
    return SM_OK;
}

static uint32_t line_number(int64_t position)
{
    return position > 0 && position <= UINT32_MAX ? (uint32_t)position : 0;
}

SM_SCAN_INLINE sm_status add_to_block(reader *r, sm_sink *sink, const int64_t *numbers, size_t count)
{
    const context *now = &r->now;
    sm_callgrind_forest *forest = &r->forest;
    if (SM_UNLIKELY(count != 1 + r->graph.listed_count || now->in_call != forest->in_block))
        return sm_sink_damage(sink, &sm_damage_bad_line);
    sm_callgrind_costs costs = {{numbers[1], count > 2 ? numbers[2] : 0}};
    uint32_t line = line_number(numbers[0]);
    sm_callgrind_call call = {callee_of(now), sink->options->lines ? line : 0, now->calls, costs};
    if (now->in_call)
        return SM_VEC_PUSH(&forest->calls, call);
    forest->in_block = true;
    forest->is_whole = false;
    forest->self = costs;
    forest->calls.count = 0;
    return sm_callgrind_find(&r->graph, now->function, line, &forest->routine);
}

static sm_status add_to_graph(reader *r, sm_sink *sink, const int64_t *numbers, size_t count,
                              unsigned relative)
{
    context *now = &r->now;
    if (count < now->position_count || count - now->position_count > r->graph.listed_count)
        return sm_sink_damage(sink, &sm_damage_bad_line);
    for (unsigned i = 1; i <= now->position_count; i++, count--, relative >>= 1)
        now->positions[i] = (uint64_t)*numbers++ + (relative & 1 ? now->positions[i] : 0);
    if (!count && !now->in_call)
        return SM_OK;
    bool is_xdebug = r->graph.producer == SM_CALLGRIND_BY_XDEBUG;
    sm_callgrind_place place = {0, line_number((int64_t)now->positions[now->line_column]),
                                now->names[INLINED_FILE], now->positions[now->address_column]};
    SM_TRY(sm_callgrind_find(&r->graph, now->function, is_xdebug ? place.line : 0, &place.routine));
    if (now->in_call) {
        uint32_t callee;
        SM_TRY(sm_callgrind_find_callee(&r->graph, callee_of(now), &callee));
        return sm_callgrind_add_calls(&r->graph, place, callee, numbers, count, now->calls);
    }
    SM_TRY(sm_callgrind_add_self(&r->graph, place, numbers, count, is_xdebug));
    for (size_t i = 0; i < count; i++)
        r->part_costs.at[i] += r->graph.values.at[i];
    return SM_OK;
}

SM_SCAN_INLINE sm_status read_numbers(reader *r, sm_sink *sink, const int64_t *numbers, size_t count,
                                      unsigned relative, unsigned huge)
{
    context *now = &r->now;
    if (SM_UNLIKELY(!now->is_given[FUNCTION]))
        return in_run(r) ? sm_sink_damage(sink, &sm_damage_bad_line) : SM_OK;
    if (SM_UNLIKELY(huge > now->position_count))
        return sm_sink_overflow(sink);
    /* Xdebug can end {main} twice, and then measures from 1970. No run takes this many of its units. */
    const int64_t date = 1000000000000000;
    if (SM_UNLIKELY(count > 1 && numbers[1] >= date) && r->graph.producer == SM_CALLGRIND_BY_XDEBUG &&
        !now->in_call && sm_slice_is(sm_profile_text(sink->profile, now->function.name), "{main}")) {
        now->skips_function = true;
        SM_TRY(sm_sink_damage(sink, &second_main));
    }
    if (!now->skips_function)
        SM_TRY(r->forest.is_growing ? add_to_block(r, sink, numbers, count)
                                    : add_to_graph(r, sink, numbers, count, relative));
    now->is_given[INLINED_FILE] = false;
    if (now->in_call)
        now->in_call = now->is_given[CALLED_FILE] = now->is_given[CALLED_OBJECT] = false;
    return SM_OK;
}

/* Hot. Takes the steps that the group's lines would, and leaves the place at the last. Since those are all
 * inlined, what cannot happen in a group costs nothing. */
SM_SCAN_INLINE sm_status read_group(reader *r, sm_sink *sink, const line_token *token, bool is_call)
{
    SM_TRY(recall_name(r, sink, is_call ? CALLED_FILE : OWN_FILE, token->file, token, false));
    sink->place++;
    SM_TRY(recall_name(r, sink, is_call ? CALLED_FUNCTION : FUNCTION, token->function, token, true));
    if (is_call)
        begin_call(r, 1);
    sink->place += 1 + is_call;
    const int64_t numbers[] = {token->numbers[0], token->numbers[1], token->numbers[2]};
    return read_numbers(r, sink, numbers, SM_COUNT(numbers), 0, 0);
}

/* Only a file that was typed ends with a whole line of costs and no newline. */
static bool is_cut_line(const reader *r, const sm_sink *sink, const line_token *token)
{
    sm_slice line = line_at(token->start);
    if (!line.size || sm_slice_starts(line, "summary:") || sm_slice_starts(line, "totals:"))
        return false;
    return sink->stream_cut || r->graph.producer >= SM_CALLGRIND_BY_XDEBUG || token->kind != NUMBERS;
}

static sm_status join(void *state, sm_sink *sink, void *lexed)
{
    reader *r = state;
    const token_list *lexer = lexed;
    const line_token *token = lexer->tokens.at, *end = token + lexer->tokens.count;
    r->graph.sink = sink;
    if (sink->unterminated && is_cut_line(r, sink, token))
        return sm_sink_cut(sink);
    for (const int64_t *numbers = lexer->numbers.at; token < end; token++) {
        uint64_t next_place = sink->place + token->line_count;
        if (token->kind == BLOCK_GROUP) {
            SM_TRY(read_group(r, sink, token, false));
        } else if (token->kind == CALL_GROUP) {
            SM_TRY(read_group(r, sink, token, true));
        } else if (token->kind == NUMBERS) {
            SM_TRY(read_numbers(r, sink, numbers, token->count, token->relative, token->huge));
            numbers += token->count;
        } else if (token->kind == CALLS) {
            SM_TRY(read_calls(r, sink, argument_of(token)));
        } else if (token->kind != BLANK) {
            SM_TRY(token->kind == TEXT ? read_text(r, sink, line_at(token->start))
                                       : read_name(r, sink, token));
        }
        sink->place = next_place;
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

static sm_status finish(void *state, sm_sink *sink)
{
    reader *r = state;
    if (!sink->profile->run_count)
        return sm_sink_fail(sink, SM_ERR_FORMAT, "no callgrind profile; expected a line \"events:\"");
    if (!in_run(r) && r->graph.producer >= SM_CALLGRIND_BY_XDEBUG)
        SM_TRY(sm_sink_cut(sink));
    SM_TRY(end_run(r, sink));
    sm_sink_source(sink)->marks_recursion = !r->lacks_levels;
    if (r->graph.has_loose_sums)
        SM_TRY(sm_call_graph_note_gap(sink));
    return sm_sink_caveats(sink, &r->caveats);
}

static void reader_fini(void *state)
{
    reader *r = state;
    forget_run(r);
    sm_callgrind_graph_fini(&r->graph);
    SM_VEC_FINI(&r->part_costs);
    sm_buffer_fini(&r->caveats);
}

const sm_format sm_format_callgrind = {
    .name = "callgrind",
    .kind = SM_STREAM,
    .detail = SM_DETAIL_LINES,
    .detect = detect,
    .reader_size = sizeof(reader),
    .finish = finish,
    .reader_fini = reader_fini,
    .lexer_size = sizeof(token_list),
    .lex = lex,
    .join = join,
    .lexer_fini = lexer_fini,
};
