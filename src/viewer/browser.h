/* Opening the viewer in the user's browser. */
#ifndef SM_VIEWER_BROWSER_H
#define SM_VIEWER_BROWSER_H

#include "base/buffer.h"

/* The address holds the token, and every user can read a program's arguments. So the browser is given a page
 * that only this user can read, and that leads to the address. Call sm_private_folder_remove() on its
 * `folder` whether or not this succeeds. */
sm_status sm_browser_open(const char *url, sm_buffer *folder, sm_error *error);

#endif
