/* Taking secrets out of text. Each function appends to `out`.
 * Percent-encoding hides nothing from them, and what they keep is spelled as it was. */
#ifndef SM_BASE_SECRETS_H
#define SM_BASE_SECRETS_H

#include "base/buffer.h"

#define SM_SECRET_PLACEHOLDER "{id}"
/* What follows it has lost its values already. */
#define SM_SQL_FRAME_PREFIX "[sql] "

/* The route of a URL or request path: the scheme, host, query, fragment and ;parameters go, and numbers,
 * hexadecimal ids, UUIDs, e-mail addresses and long tokens become {id}.
 * `https://ann:pw@shop.test/users/42/top-10;sid=1?key=2` gives `/users/{id}/top-10`. */
void sm_add_route(sm_buffer *out, sm_slice url);
/* The same after the scheme and host, if it has them: `https://shop.test/users/{id}/top-10`. */
void sm_add_url_as_route(sm_buffer *out, sm_slice url);

/* Any text, such as the name of a function or a file. URLs within it lose their credentials and query, and
 * those of the web also their fragment, ;parameters and long tokens. Nothing else changes. */
void sm_add_without_secrets(sm_buffer *out, sm_slice text);
/* A quick test, false for nearly all text that the function above leaves as it is. */
bool sm_may_hold_secrets(sm_slice text);

/* The program of a command line, and the script or subcommand that follows it. Any other argument may be a
 * password. */
void sm_add_program(sm_buffer *out, sm_slice command);

#endif
