/* The viewer's front end, which cmake/Viewer.cmake bundles from web/. Each is UTF-8 text that ends in a NUL.
 */
#ifndef SM_RENDER_HTML_ASSETS_H
#define SM_RENDER_HTML_ASSETS_H

extern const char sm_embedded_index_html[];
extern const char sm_embedded_app_js[];
extern const char sm_embedded_app_css[];

/* All three as one page, whose `<script id="profile">` is empty. */
extern const char sm_embedded_offline_html[];

#endif
