/* The key is random, so the hash tells nothing of the secret, and nor does the time that a comparison takes.
 */
#include "trigger.h"

#include <php.h>

#include <ext/hash/php_hash.h>
#include <ext/hash/php_hash_sha.h>
#include <sys/random.h>

#include "../timer.h"

#define NAME "stackmill.trigger"
#define MARK "(hidden) "

enum { DIGEST_BYTES = 32, HIDDEN_BYTES = sizeof MARK - 1 + 2 * DIGEST_BYTES };

static unsigned char key[DIGEST_BYTES];

static void hash(const char *secret, char hidden[HIDDEN_BYTES])
{
    PHP_SHA256_CTX context;
    unsigned char digest[DIGEST_BYTES];
    PHP_SHA256Init(&context);
    PHP_SHA256Update(&context, key, sizeof key);
    PHP_SHA256Update(&context, (const unsigned char *)secret, strlen(secret));
    PHP_SHA256Final(digest, &context);
    memcpy(hidden, MARK, sizeof MARK - 1);
    php_hash_bin2hex(hidden + sizeof MARK - 1, digest, sizeof digest);
}

static void hide(zend_string **value)
{
    if (!*value || !ZSTR_LEN(*value) ||
        (ZSTR_LEN(*value) == HIDDEN_BYTES && memcmp(ZSTR_VAL(*value), MARK, sizeof MARK - 1) == 0))
        return;
    char hidden[HIDDEN_BYTES];
    hash(ZSTR_VAL(*value), hidden);
    zend_string_release(*value);
    *value = zend_string_init(hidden, sizeof hidden, true);
}

static zend_string **find_value(void)
{
    zend_ini_entry *entry = zend_hash_str_find_ptr(EG(ini_directives), ZEND_STRL(NAME));
    return &entry->value;
}

void sm_trigger_startup(void)
{
    if (getrandom(key, sizeof key, 0) < 0)
        memcpy(key, &(uint64_t){sm_random_u64()}, sizeof(uint64_t));
    /* What get_cfg_var() reads, and what the setting then starts from. */
    zval *configured = cfg_get_entry(ZEND_STRL(NAME));
    if (configured && Z_TYPE_P(configured) == IS_STRING) {
        zend_string *value = Z_STR_P(configured);
        hide(&value);
        ZVAL_STR(configured, value);
    }
}

void sm_trigger_hide(void)
{
    hide(find_value());
}

bool sm_trigger_is_set(void)
{
    const zend_string *value = *find_value();
    return value && ZSTR_LEN(value);
}

bool sm_trigger_matches(const char *offer)
{
    if (!offer || !sm_trigger_is_set())
        return false;
    char hidden[HIDDEN_BYTES];
    hash(offer, hidden);
    return zend_string_equals_cstr(*find_value(), hidden, sizeof hidden);
}
