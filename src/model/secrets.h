/* Keeping query strings, tokens and credentials out of stores and exports. base/secrets.h has the rules for
 * text. */
#ifndef SM_MODEL_SECRETS_H
#define SM_MODEL_SECRETS_H

#include "base/secrets.h"
#include "model/profile.h"

/* Appends what may be kept of a label's value. That is the route if the key names a URL or a request's path,
 * as `url`, `http.target` and `path` do, or if the value is a URL of the web; {id} if the key names a query
 * or a credential; and otherwise the text without secrets. */
void sm_add_label_without_secrets(sm_buffer *out, sm_slice key, sm_slice value);

/* Takes the secrets out of every label, name, path, property and event. What becomes equal is added up. Runs
 * keep their ids and metrics theirs; if anything was found, all other ids and texts of the profile are new.
 */
sm_status sm_profile_drop_secrets(sm_profile *profile);

#endif
