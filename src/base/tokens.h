/* Telling ids and random tokens from words. */
#ifndef SM_BASE_TOKENS_H
#define SM_BASE_TOKENS_H

#include "base/slice.h"

/* Whether the text is, or holds, a UUID or something long and random: a key, a hash, a session. Words stay
 * words however they are joined, as in `top-10-tips` or `getUserById`. */
bool sm_is_token(sm_slice text);

/* Whether it is that, or a number, a date, a hexadecimal id or an e-mail address. */
bool sm_is_id(sm_slice text);

#endif
