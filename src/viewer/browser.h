/* Opening the viewer in the user's browser. */
#ifndef SM_VIEWER_BROWSER_H
#define SM_VIEWER_BROWSER_H

#include "base/buffer.h"

/* The address holds the token, and every user can read a program's arguments. So the browser is given a page
 * that only this user can read, and that leads to the address. `page` gets its path, which is empty if there
 * is none. */
sm_status sm_browser_open(const char *url, sm_buffer *page, sm_error *error);

/* Removes that page and its folder. */
void sm_browser_close(sm_buffer *page);

#endif
