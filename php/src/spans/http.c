/* A URL is kept as a request's own is: as its route. */
#include "http.h"

#include "base/secrets.h"
#include "span.h"

enum { MAX_METHOD_BYTES = 16, MAX_NAME_BYTES = 512 };

bool sm_http_is_url(sm_slice url)
{
    return (url.size > strlen("http://") && strncasecmp(url.at, "http://", strlen("http://")) == 0) ||
           (url.size > strlen("https://") && strncasecmp(url.at, "https://", strlen("https://")) == 0);
}

void sm_http_name_span(sm_slice method, sm_slice url)
{
    sm_buffer *name = sm_span_name(SM_SPAN_HTTP);
    size_t letters = 0;
    while (letters < method.size && sm_is_letter(method.at[letters]))
        letters++;
    sm_buffer_add(name, !method.size                             ? SM_SLICE("GET")
                        : letters && letters <= MAX_METHOD_BYTES ? sm_slice_head(method, letters)
                                                                 : SM_SLICE("?"));
    sm_buffer_char(name, ' ');
    size_t start = name->count;
    sm_add_url_as_route(name, url);
    sm_slice route = sm_slice_from(sm_buffer_slice(name), start);
    const char *slashes = sm_slice_find(route, "//");
    route = sm_slice_head(slashes ? sm_slice_between(slashes + 2, sm_slice_end(route)) : SM_SLICE(""),
                          MAX_NAME_BYTES);
    bool has_path = memchr(route.at, '/', route.size);
    if (route.size)
        memmove(name->at + start, route.at, route.size);
    name->count = start + route.size;
    sm_buffer_text(name, has_path ? "" : "/");
}
