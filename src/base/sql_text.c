/* A lexer that copies words and operators, and stops at anything that it does not expect. */
#include "base/sql_text.h"

enum {
    MAX_DEPTH = 64, /* of brackets; lists that lie deeper are not shortened */
    MAX_FIRST_WORD = 16,
    MAX_NAME_DIGITS = 3 /* `sha256` is a name, and `tmp_1699` has a number in it */
};

typedef struct lexer {
    const char *at, *end;
    sm_sql_dialect dialect;
    bool has_escapes;        /* a backslash in a plain string hides the next byte */
    bool depends_on_escapes; /* a plain string would end elsewhere if that were otherwise */

    /* No token grows, and a space takes the place of a byte, so the input's size is room enough. */
    char *start, *out;
    char *last_value;
    bool owes_space;
    sm_slice word, word_before; /* the last two tokens, if they are words */
    size_t depth;
    char *separators[MAX_DEPTH]; /* by depth: the last comma, OR or WHEN in the output */
} lexer;

enum { STARTS_WORD = 1, IN_WORD = 2, LETTER = STARTS_WORD | IN_WORD };

#define CLASS(c)                                                                         \
    ((((c) | 0x20) >= 'a' && ((c) | 0x20) <= 'z') || (c) == '_' || (c) >= 0x80 ? LETTER  \
     : ((c) >= '0' && (c) <= '9') || (c) == '$'                                ? IN_WORD \
                                                                               : 0)
#define CLASSES_4(c) CLASS(c), CLASS((c) + 1), CLASS((c) + 2), CLASS((c) + 3)
#define CLASSES_16(c) CLASSES_4(c), CLASSES_4((c) + 4), CLASSES_4((c) + 8), CLASSES_4((c) + 12)
#define CLASSES_64(c) CLASSES_16(c), CLASSES_16((c) + 16), CLASSES_16((c) + 32), CLASSES_16((c) + 48)

static const unsigned char classes[256] = {CLASSES_64(0), CLASSES_64(64), CLASSES_64(128), CLASSES_64(192)};

static inline bool is_word_start(char c)
{
    return classes[(unsigned char)c] & STARTS_WORD;
}

static inline bool is_in_word(char c)
{
    return classes[(unsigned char)c] & IN_WORD;
}

static inline char peek(const lexer *l, size_t ahead)
{
    return (char)(ahead < (size_t)(l->end - l->at) ? l->at[ahead] : '\0');
}

/* `keyword` has up to eight letters. */
static inline bool is_keyword(sm_slice word, const char *keyword)
{
    uint64_t letters = 0, wanted = 0;
    size_t size = strlen(keyword);
    if (word.size != size)
        return false;
    memcpy(&letters, word.at, size);
    memcpy(&wanted, keyword, size);
    return (letters | 0x2020202020202020U) == (wanted | 0x2020202020202020U);
}

static inline void begin_token(lexer *l)
{
    if (l->owes_space && l->out > l->start && l->out[-1] != '(')
        *l->out++ = ' ';
    l->owes_space = false;
    l->word_before = l->word;
    l->word.size = 0;
}

/* Drops the item of a list that has just ended, if it has a value and repeats the one before. A WHEN is part
 * of its item. */
static void compare_items(lexer *l, char *separator)
{
    size_t skipped = *separator == ',' ? 1 : (*separator | 0x20) == 'o' ? strlen("or") : 0;
    sm_slice item = sm_slice_trim(sm_slice_between(separator + skipped, l->out));
    sm_slice before = sm_slice_trim_end(sm_slice_between(l->start, separator));
    if (item.size > before.size || before.at[before.size - 1] != item.at[item.size - 1] ||
        (skipped > 1 && item.size == 1))
        return;
    const char *twin = sm_slice_end(before) - item.size;
    sm_slice lead = sm_slice_trim_end(sm_slice_between(l->start, twin));
    char last = (char)(lead.size ? lead.at[lead.size - 1] : '(');
    /* It is no item if it ends a longer name, or follows an operator. */
    bool is_whole =
        is_in_word(last) ? sm_slice_end(lead) < twin || *twin == '(' : strchr("([,", last) != NULL;
    if (is_whole && memcmp(twin, item.at, item.size) == 0) {
        l->out = l->start + before.size;
        l->last_value = l->out - 1;
        l->separators[l->depth] = NULL;
    }
}

static inline void drop_repeat(lexer *l)
{
    char *separator = l->depth < MAX_DEPTH ? l->separators[l->depth] : NULL;
    if (separator && l->last_value > separator)
        compare_items(l, separator);
}

static void set_separator(lexer *l, char *at)
{
    if (l->depth < MAX_DEPTH)
        l->separators[l->depth] = at;
}

static void put_value(lexer *l)
{
    begin_token(l);
    l->last_value = l->out;
    *l->out++ = '?';
    drop_repeat(l);
}

/* `at` is past the opening quote. Text that goes on right after the closing one was not escaped as we think.
 */
static bool skip_quoted(lexer *l, char quote, bool has_escapes)
{
    for (const char *from = l->at, *found; (found = memchr(l->at, quote, (size_t)(l->end - l->at)));) {
        size_t backslashes = 0;
        while (found - backslashes > from && *(found - backslashes - 1) == '\\')
            backslashes++;
        l->at = found + 1;
        l->depends_on_escapes |= backslashes % 2;
        if (has_escapes && backslashes % 2)
            continue;
        if (peek(l, 0) != quote || quote == ']')
            return true;
        l->at++;
    }
    return false;
}

static bool take_string(lexer *l, bool has_escapes)
{
    char quote = *l->at++;
    put_value(l);
    return skip_quoted(l, quote, has_escapes) && !is_in_word(peek(l, 0));
}

/* SQLite takes a name in double quotes for a string if there is no such column. `at` is past it. */
static bool must_be_name(const lexer *l)
{
    static const char *const before_names[] = {"from", "join", "into", "update", "table", "as", "set"};
    bool is_name = peek(l, 0) == '.' || (l->out > l->start && l->out[-1] == '.');
    for (size_t i = 0; i < SM_COUNT(before_names); i++)
        is_name |= is_keyword(l->word, before_names[i]) && !is_keyword(l->word_before, "distinct");
    return is_name;
}

static bool take_quoted_name(lexer *l, char closer)
{
    const char *from = l->at++;
    if (!skip_quoted(l, closer, false))
        return false;
    if (closer == '"' && l->dialect != SM_SQL_POSTGRESQL && !must_be_name(l)) {
        put_value(l);
        return !is_in_word(peek(l, 0));
    }
    begin_token(l);
    for (; from < l->at; from++) {
        if ((unsigned char)*from < ' ' || *from == '\'')
            return false;
        *l->out++ = *from;
    }
    return true;
}

/* With any prefix, exponent or suffix: 0x1f, 1.5e-3, 1_000. Also a placeholder, from its first byte. */
static bool take_number(lexer *l)
{
    for (l->at++; l->at < l->end; l->at++) {
        bool is_sign =
            (*l->at == '-' || *l->at == '+') && (l->at[-1] | 0x20) == 'e' && sm_is_digit(peek(l, 1));
        if (!is_in_word(*l->at) && *l->at != '.' && !is_sign)
            break;
    }
    put_value(l);
    return peek(l, 0) != '\'';
}

/* PostgreSQL's $tag$text$tag$. */
static bool take_dollar_string(lexer *l)
{
    size_t size = 1;
    while (peek(l, size) != '$' && is_in_word(peek(l, size)))
        size++;
    if (peek(l, size++) != '$')
        return false;
    const char *closer = memmem(l->at + size, (size_t)(l->end - l->at) - size, l->at, size);
    l->at = closer ? closer + size : l->end;
    put_value(l);
    return closer && !is_in_word(peek(l, 0));
}

/* As in X'1f', E'a\n' and _utf8mb4'a'. Any other word before a quote may be a kind of quoting that we do not
 * know, or the end of a string that was not escaped. */
static bool take_prefixed_string(lexer *l, sm_slice prefix)
{
    bool is_known = prefix.size == 1 ? strchr("bBeEnNxX", *prefix.at) != NULL : *prefix.at == '_';
    bool is_escaped = l->dialect == SM_SQL_POSTGRESQL && is_keyword(prefix, "e");
    return is_known && take_string(l, l->has_escapes || is_escaped);
}

static void copy_without_numbers(lexer *l, sm_slice word)
{
    for (size_t i = 0, digits; i < word.size; i += digits ? digits : 1) {
        for (digits = 0; i + digits < word.size && sm_is_digit(word.at[i + digits]);)
            digits++;
        sm_slice piece =
            digits > MAX_NAME_DIGITS ? SM_SLICE("?") : (sm_slice){word.at + i, digits ? digits : 1};
        l->out = mempcpy(l->out, piece.at, piece.size);
    }
}

static inline bool is_constant(sm_slice word)
{
    return is_keyword(word, "null") || is_keyword(word, "true") || is_keyword(word, "false");
}

/* Any word: one with digits, a keyword that matters, or the prefix of a string. */
static bool take_special_word(lexer *l)
{
    const char *end = l->at;
    while (end < l->end && is_in_word(*end))
        end++;
    sm_slice word = sm_slice_between(l->at, end);
    l->at = end;
    if (peek(l, 0) == '\'')
        return take_prefixed_string(l, word);
    if (is_constant(word) && !is_keyword(l->word, "is") && !is_keyword(l->word, "not")) {
        put_value(l);
        return true;
    }
    bool separates = is_keyword(word, "or") || is_keyword(word, "when");
    if (separates)
        drop_repeat(l);
    begin_token(l);
    if (separates)
        set_separator(l, l->out);
    l->word = word;
    copy_without_numbers(l, word);
    return peek(l, 0) != '"' || l->dialect != SM_SQL_MYSQL;
}

static inline bool is_special(sm_slice word)
{
    return is_keyword(word, "or") || is_keyword(word, "when") || is_constant(word);
}

/* Hot. Copies plain words while only a space or a dot lies between them, and leaves others to the function
 * above. */
static bool take_words(lexer *l)
{
    const char *at = l->at, *end = l->end;
    char *out = l->out, gap = l->owes_space && out > l->start && out[-1] != '(' ? ' ' : '\0';
    sm_slice word = l->word, before = l->word_before;
    for (const char *next = at;;) {
        char *to = out + (gap != '\0');
        size_t size = 0, most = (size_t)(end - next);
        *out = gap;
        for (; size < most && is_word_start(next[size]); size++)
            to[size] = next[size];
        char after = (char)(size < most ? next[size] : '\0');
        if (!size || is_in_word(after) || after == '\'' || after == '"' || is_special((sm_slice){next, size}))
            break;
        before = gap == '.' ? (sm_slice){next, 0} : word;
        word = (sm_slice){next, size};
        out = to + size;
        at = next + size;
        next = at + 1;
        gap = after;
        if (gap != ' ' && gap != '.')
            break;
    }
    if (at == l->at)
        return take_special_word(l);
    l->at = at;
    l->out = out;
    l->word = word;
    l->word_before = before;
    l->owes_space = false;
    return true;
}

/* Only PostgreSQL ends it at a lone CR too. */
static bool skip_line_comment(lexer *l)
{
    while (l->at < l->end && *l->at != '\n' && (*l->at != '\r' || l->dialect != SM_SQL_POSTGRESQL))
        l->at++;
    return l->owes_space = true;
}

/* Only PostgreSQL's nest. MySQL runs those that begin with `!`, and reads hints in those with `+`, so a quote
 * can hide their end. */
static bool skip_block_comment(lexer *l)
{
    bool is_code =
        l->dialect == SM_SQL_MYSQL && (peek(l, 2) == '!' || peek(l, 2) == '+' || peek(l, 3) == '!');
    l->owes_space = true;
    l->at += 2;
    for (size_t depth = 1; l->at < l->end; l->at++) {
        char c = *l->at;
        if (is_in_word(c))
            continue;
        char next = peek(l, 1);
        bool opens = c == '/' && next == '*';
        if ((is_code && (c == '\'' || c == '"')) || (opens && (is_code || l->dialect == SM_SQL_OTHER)))
            return false;
        if (opens && l->dialect == SM_SQL_POSTGRESQL) {
            depth++;
            l->at++;
        } else if (c == '*' && next == '/') {
            l->at++;
            if (!--depth)
                return ++l->at;
        }
    }
    return false;
}

static bool take_symbol(lexer *l)
{
    char c = *l->at++;
    bool closes = c == ')' || c == ']';
    if ((unsigned char)c < ' ' || c == '\\' || c == 0x7f || (closes && !l->depth))
        return false;
    if (closes || c == ',') {
        drop_repeat(l);
        l->owes_space = false;
    }
    begin_token(l);
    if (c == ',')
        set_separator(l, l->out);
    *l->out++ = c;
    if (c == '(' || c == '[') {
        l->depth++;
        set_separator(l, NULL);
    } else if (closes) {
        l->depth--;
        drop_repeat(l);
    }
    return true;
}

/* Whether what comes next is not joined to an operand, so that a sign or a dot there begins a number. */
static bool expects_operand(const lexer *l)
{
    char last = (char)(l->out > l->start ? l->out[-1] : '(');
    return l->owes_space ||
           !(is_in_word(last) || last == ')' || last == ']' || last == '?' || last == '`' || last == '"');
}

static bool take_sign(lexer *l)
{
    bool is_comment = *l->at == '-' && peek(l, 1) == '-' &&
                      (l->dialect != SM_SQL_MYSQL || (unsigned char)peek(l, 2) <= ' ');
    return is_comment                                      ? skip_line_comment(l)
           : sm_is_digit(peek(l, 1)) && expects_operand(l) ? take_number(l)
                                                           : take_symbol(l);
}

static bool take_token(lexer *l)
{
    sm_sql_dialect dialect = l->dialect;
    char c = *l->at;
    if (is_word_start(c))
        return take_words(l);
    if (sm_is_space(c) || c == '\f') {
        l->at++;
        return l->owes_space = true;
    }
    switch (c) {
    case '\'':
        return take_string(l, l->has_escapes);
    case '"':
        return dialect == SM_SQL_MYSQL ? take_string(l, l->has_escapes) : take_quoted_name(l, '"');
    case '`':
        return dialect != SM_SQL_POSTGRESQL && take_quoted_name(l, '`');
    case '[':
        return dialect == SM_SQL_SQLITE || dialect == SM_SQL_OTHER ? take_quoted_name(l, ']')
                                                                   : take_symbol(l);
    case '#':
        return dialect == SM_SQL_MYSQL ? skip_line_comment(l)
                                       : dialect == SM_SQL_POSTGRESQL && take_symbol(l);
    case '/':
        return peek(l, 1) == '*' ? skip_block_comment(l) : take_symbol(l);
    case '-':
    case '+':
        return take_sign(l);
    case '.':
        return sm_is_digit(peek(l, 1)) && expects_operand(l) ? take_number(l) : take_symbol(l);
    case '$':
        return sm_is_digit(peek(l, 1)) || dialect == SM_SQL_SQLITE
                   ? take_number(l)
                   : dialect == SM_SQL_POSTGRESQL && take_dollar_string(l);
    case ':':
        /* Not PostgreSQL's `::type`. */
        return is_in_word(peek(l, 1)) && (l->out == l->start || l->out[-1] != ':') ? take_number(l)
                                                                                   : take_symbol(l);
    default:
        return sm_is_digit(c) || c == '?' ? take_number(l) : take_symbol(l);
    }
}

/* The size of the text, or 0 if the statement is not well formed. */
static size_t lex(lexer *l, sm_slice sql, char *out, bool has_escapes)
{
    l->at = sql.at;
    l->start = l->out = l->last_value = out;
    l->has_escapes = has_escapes;
    l->word.size = l->depth = 0;
    l->separators[0] = NULL;
    while (l->at < l->end) {
        if (!take_token(l))
            return 0;
    }
    drop_repeat(l);
    while (l->out > out && (l->out[-1] == ';' || l->out[-1] == ' '))
        l->out--;
    return l->depth ? 0 : (size_t)(l->out - out);
}

static sm_slice first_word(lexer *l, sm_slice sql)
{
    l->at = sql.at;
    for (bool is_clear = true; is_clear && l->at < l->end;) {
        if (sm_is_space(*l->at) || *l->at == '(')
            l->at++;
        else
            is_clear = *l->at == '/' && peek(l, 1) == '*' && skip_block_comment(l);
    }
    size_t size = 0;
    while (sm_is_letter(peek(l, size)))
        size++;
    return size && size <= MAX_FIRST_WORD && !is_in_word(peek(l, size)) ? (sm_slice){l->at, size}
                                                                        : SM_SLICE("?");
}

/* A long statement has its columns at the start, and its tables and conditions at the end. */
static size_t cut_middle(char *text, size_t size)
{
    static const char gap[] = " ... ";
    if (size <= SM_MAX_SQL_TEXT_BYTES)
        return size;
    size_t head = (SM_MAX_SQL_TEXT_BYTES - strlen(gap)) / 2, tail = size - head;
    while (head && (text[head] & 0xc0) == 0x80)
        head--;
    while (tail < size && (text[tail] & 0xc0) == 0x80)
        tail++;
    memmove(mempcpy(text + head, gap, strlen(gap)), text + tail, size - tail);
    return head + strlen(gap) + size - tail;
}

void sm_add_sql_text(sm_buffer *out, sm_slice sql, sm_sql_dialect dialect)
{
    if (!sm_buffer_room(out, 2 * sql.size))
        return;
    lexer l;
    l.end = sm_slice_end(sql);
    l.dialect = dialect;
    l.depends_on_escapes = l.owes_space = false;
    char *text = out->at + out->count;
    size_t size = lex(&l, sql, text, dialect == SM_SQL_MYSQL);
    /* A server can be set to treat backslashes the other way, and then what lies between strings here is
     * inside them there. */
    if (size && l.depends_on_escapes && dialect != SM_SQL_SQLITE) {
        size_t other = lex(&l, sql, text + size, !l.has_escapes);
        size = !other || (other == size && memcmp(text, text + size, size) == 0) ? size : 0;
    }
    if (size)
        out->count += cut_middle(text, size);
    else
        sm_buffer_add(out, first_word(&l, sql));
}
