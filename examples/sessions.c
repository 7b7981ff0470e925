/* Opens and closes 2,000 sessions. It has two leaks, which docs/guides/find-a-leak.md finds. */
#include <stdlib.h>
#include <string.h>

typedef struct session {
    char *user, *token;
} session;

static void *xmalloc(size_t size)
{
    void *block = malloc(size);
    if (!block)
        abort();
    return block;
}

static void set_user(session *s, const char *user)
{
    size_t size = strlen(user) + 1;
    s->user = memcpy(xmalloc(size), user, size);
}

static session *session_open(void)
{
    session *s = xmalloc(sizeof *s);
    s->token = xmalloc(256);
    set_user(s, "anonymous");
    return s;
}

static void session_close(session *s)
{
    free(s->user);
    free(s);
}

int main(void)
{
    for (int i = 0; i < 2000; i++) {
        session *s = session_open();
        if (i % 10 == 0)
            set_user(s, "alice");
        session_close(s);
    }
    return 0;
}
