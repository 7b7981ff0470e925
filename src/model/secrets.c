/* Most profiles hold no secret, and are only looked through. The others are copied, text by text. */
#include "model/secrets.h"

#include <strings.h>

#include "model/copy.h"

static bool is_among(sm_slice word, const char *const *words)
{
    for (; *words; words++) {
        if (strlen(*words) == word.size && strncasecmp(word.at, *words, word.size) == 0)
            return true;
    }
    return false;
}

#define IS_AMONG(word, ...) is_among(word, (const char *const[]){__VA_ARGS__, NULL})

/* Takes the last word off a key such as `http.url`, `REQUEST_URI` or `requestPath`. */
static sm_slice take_last_word(sm_slice *key)
{
    while (key->size && !sm_is_letter(key->at[key->size - 1]))
        key->size--;
    size_t start = key->size;
    for (bool is_hump = false; start && !is_hump && sm_is_letter(key->at[start - 1]);) {
        start--;
        is_hump = start && key->at[start] <= 'Z' && key->at[start - 1] >= 'a';
    }
    sm_slice word = sm_slice_from(*key, start);
    key->size = start;
    return word;
}

typedef enum holding { TEXT, ROUTE, SECRET } holding;

static holding holding_of(sm_slice key, sm_slice value)
{
    sm_slice last = take_last_word(&key), before = take_last_word(&key);
    if (IS_AMONG(last, "password", "passwd", "secret", "token", "authorization", "cookie", "apikey",
                 "querystring") ||
        (IS_AMONG(last, "key") && IS_AMONG(before, "api", "secret", "access")) ||
        (IS_AMONG(last, "string") && IS_AMONG(before, "query")) ||
        (IS_AMONG(last, "query", "fragment") && IS_AMONG(before, "url", "uri", "http")))
        return SECRET;
    if (IS_AMONG(last, "path") && IS_AMONG(before, "file", "script", "executable", "module", "source"))
        return TEXT;
    bool is_url = IS_AMONG(last, "url", "uri", "path", "referer", "referrer") || IS_AMONG(before, "url") ||
                  sm_slice_starts(value, "http://") || sm_slice_starts(value, "https://");
    bool may_be_url = IS_AMONG(last, "route", "endpoint", "target", "request", "page", "resource",
                               "transaction", "location", "href");
    return is_url || (may_be_url && memchr(value.at, '/', value.size)) ? ROUTE : TEXT;
}

void sm_add_label_without_secrets(sm_buffer *out, sm_slice key, sm_slice value)
{
    holding holds = value.size ? holding_of(key, value) : TEXT;
    if (holds == SECRET)
        sm_buffer_text(out, SM_SECRET_PLACEHOLDER);
    else if (holds == ROUTE)
        sm_add_url_as_route(out, value);
    else
        sm_add_without_secrets(out, value);
}

static void add_property(sm_buffer *out, sm_slice key, sm_slice text)
{
    sm_slice value = text, label_key;
    if (sm_slice_is(key, "command")) {
        sm_add_program(out, text);
    } else if (sm_slice_is(key, "label") && sm_slice_next(&value, '=', &label_key) && value.at) {
        sm_buffer_add(out, sm_slice_between(text.at, value.at));
        sm_add_label_without_secrets(out, label_key, value);
    } else {
        sm_add_without_secrets(out, text);
    }
}

static sm_slice clean_text(sm_buffer *room, const sm_profile *profile, sm_slice text)
{
    if (!sm_may_hold_secrets(text))
        return text;
    /* A span's text is as safe as its frame's name. */
    room->count = 0;
    sm_buffer_text(room, SM_SQL_FRAME_PREFIX);
    sm_buffer_add(room, text);
    if (sm_pool_find(&profile->strings, sm_buffer_slice(room)) != SM_POOL_MISSING)
        return text;
    room->count = 0;
    sm_add_without_secrets(room, text);
    return sm_buffer_slice(room);
}

static sm_slice clean_label(sm_buffer *room, const sm_profile *profile, const sm_label *label)
{
    room->count = 0;
    sm_add_label_without_secrets(room, sm_profile_text(profile, label->key),
                                 sm_profile_text(profile, label->text));
    /* An empty text would make the label a number. */
    if (label->text.row && !room->count)
        sm_buffer_char(room, '/');
    return sm_buffer_slice(room);
}

static sm_status clean_properties(sm_profile *profile, sm_buffer *room)
{
    for (size_t i = 0; i < profile->properties.count; i++) {
        sm_property *property = &profile->properties.at[i];
        room->count = 0;
        add_property(room, sm_profile_text(profile, property->key), sm_profile_text(profile, property->text));
        SM_TRY(room->status);
        SM_TRY(sm_profile_string(profile, sm_buffer_slice(room), &property->text));
    }
    return SM_OK;
}

static bool has_secrets(const sm_profile *profile, sm_buffer *room)
{
    for (uint32_t row = 1; row < profile->labels.count; row++) {
        const sm_label *label = &profile->labels.at[row];
        if (!sm_slice_equal(clean_label(room, profile, label), sm_profile_text(profile, label->text)))
            return true;
    }
    for (uint32_t row = 1; row < profile->strings.count; row++) {
        if (!sm_slice_equal(clean_text(room, profile, profile->strings.at[row]), profile->strings.at[row]))
            return true;
    }
    return false;
}

static sm_slice respell(sm_importer *importer, sm_string_id id, const sm_label *label)
{
    return label ? clean_label(importer->context, importer->from, label)
                 : clean_text(importer->context, importer->from, sm_profile_text(importer->from, id));
}

sm_status sm_profile_drop_secrets(sm_profile *profile)
{
    sm_buffer room = {0};
    sm_profile *copy = NULL;
    sm_status status = clean_properties(profile, &room);
    if (!status && has_secrets(profile, &room))
        status = sm_profile_copy_with((sm_importer){profile, .context = &room, .respell = respell}, true,
                                      NULL, &copy);
    status = status ? status : room.status;
    if (!status && copy) {
        sm_profile old = *profile;
        *profile = *copy;
        *copy = old;
    }
    sm_profile_free(copy);
    sm_buffer_fini(&room);
    return status;
}
