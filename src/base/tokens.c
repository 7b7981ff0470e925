/* A word is a row of letters and digits. It falls into syllables of a sort where its case changes or digits
 * begin or end: `get|User|By|Id`, `x|7|Kq|P|2|m`. A random word has many that nobody could say. */
#include "base/tokens.h"

enum {
    MIN_HEX_ID = 8,
    MIN_HEX_TOKEN = 12,
    MIN_JUDGED_WORD = 7, /* shorter ones, such as `html5` and `x86`, are odd for good reasons */
    MIN_TOKEN = 16,
    LONG_WORD = 19,
    MAX_WORD = 31,
    MAX_DIGITS = 8,
    MAX_CONSONANTS = 4
};

static bool is_upper(char c)
{
    return c >= 'A' && c <= 'Z';
}

static bool is_ascii(char c)
{
    return (unsigned char)c < 0x80;
}

static bool is_in_word(char c)
{
    return sm_is_letter(c) || sm_is_digit(c) || !is_ascii(c);
}

static bool is_vowel(char c)
{
    return sm_is_letter(c) && strchr("aeiouy", c | 0x20);
}

static size_t count_of(sm_slice text, bool (*fits)(char c))
{
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        count += fits(text.at[i]);
    return count;
}

static bool ends_syllable(sm_slice word, size_t next)
{
    if (next == word.size)
        return true;
    char last = word.at[next - 1], c = word.at[next];
    bool starts_name =
        next + 1 < word.size && sm_is_letter(word.at[next + 1]) && !is_upper(word.at[next + 1]);
    return sm_is_digit(last) != sm_is_digit(c) || (is_upper(c) && (!is_upper(last) || starts_name));
}

/* Counts the syllables without a vowel or of one letter, and each consonant too many in a row. */
static size_t oddity_of(sm_slice word)
{
    size_t oddity = 0;
    for (size_t i = 0, size = 0, vowels = 0, consonants = 0; i < word.size; i++) {
        size++;
        vowels += is_vowel(word.at[i]);
        consonants = sm_is_letter(word.at[i]) && !is_vowel(word.at[i]) ? consonants + 1 : 0;
        oddity += consonants > MAX_CONSONANTS;
        if (ends_syllable(word, i + 1)) {
            oddity += !vowels || size == 1;
            size = vowels = consonants = 0;
        }
    }
    return oddity;
}

static bool is_hex_id(sm_slice text, size_t least)
{
    size_t digits = count_of(text, sm_is_hex), dashes = 0;
    for (size_t i = 0; i < text.size; i++)
        dashes += text.at[i] == '-';
    return digits + dashes == text.size && digits >= least &&
           (digits >= MIN_TOKEN || (!dashes && count_of(text, sm_is_digit)));
}

static bool holds_uuid(sm_slice text)
{
    static const char shape[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    for (size_t start = 0; start + strlen(shape) <= text.size; start++) {
        size_t i = 0;
        while (shape[i] && (shape[i] == '-' ? text.at[start + i] == '-' : sm_is_hex(text.at[start + i])))
            i++;
        if (!shape[i])
            return true;
    }
    return false;
}

/* The longer a word, the less it takes to doubt it. Capitals within it divide it into several. */
static bool is_too_long(sm_slice word, size_t oddity)
{
    size_t capitals = count_of(sm_slice_from(word, 1), is_upper);
    bool is_one_word = !capitals || capitals + 1 >= count_of(word, sm_is_letter);
    size_t doubts = (size_t)(oddity > 0) + (count_of(word, is_vowel) * 4 < word.size);
    return word.size > MAX_WORD    ? doubts || is_one_word
           : word.size > LONG_WORD ? doubts + is_one_word >= 2
                                   : word.size >= MIN_TOKEN && doubts == 2;
}

bool sm_is_token(sm_slice text)
{
    size_t oddity = 0;
    for (size_t start = 0, end = 0; start < text.size; start = ++end) {
        while (end < text.size && is_in_word(text.at[end]))
            end++;
        sm_slice word = {text.at + start, end - start};
        /* Tokens are ASCII, and other scripts need no spaces. */
        if (word.size < MIN_JUDGED_WORD || count_of(word, is_ascii) < word.size)
            continue;
        size_t own = oddity_of(word), digits = count_of(word, sm_is_digit);
        if (digits > MAX_DIGITS || is_hex_id(word, MIN_HEX_TOKEN) || is_too_long(word, own))
            return true;
        oddity += own + (digits && own > 1);
    }
    return oddity >= (text.size >= MIN_TOKEN ? 4 : 5) || is_hex_id(text, MIN_TOKEN) || holds_uuid(text);
}

bool sm_is_id(sm_slice text)
{
    size_t digits = count_of(text, sm_is_digit);
    const char *at = memchr(text.at, '@', text.size);
    bool is_address = at && at > text.at && at + 1 < sm_slice_end(text) && sm_is_letter(at[1]);
    return (digits && digits == count_of(text, is_in_word)) || is_address || is_hex_id(text, MIN_HEX_ID) ||
           sm_is_token(text);
}
