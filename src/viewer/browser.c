/* A private page, and xdg-open. */
#include "viewer/browser.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <unistd.h>

static sm_status start_browser(const char *path, sm_error *error)
{
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t files;
    sigset_t signals;
    posix_spawnattr_init(&attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGPIPE);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    /* In a session of its own, the browser outlives a Ctrl-C that is meant for us. */
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID);
    posix_spawn_file_actions_init(&files);
    for (int file = STDIN_FILENO; file <= STDERR_FILENO; file++)
        posix_spawn_file_actions_addopen(&files, file, "/dev/null", O_RDWR, 0);
    const char *argv[] = {"xdg-open", path, NULL};
    int failure = posix_spawnp(NULL, argv[0], &files, &attributes, (char *const *)argv, environ);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    return failure ? sm_fail(error, SM_ERR_IO, "cannot run xdg-open: %s", strerror(failure)) : SM_OK;
}

sm_status sm_browser_open(const char *url, sm_buffer *page, sm_error *error)
{
    const char *folder = getenv("TMPDIR");
    sm_buffer_printf(page, "%s/stackmill-view-XXXXXX.html", folder && *folder == '/' ? folder : P_tmpdir);
    SM_TRY(page->status);
    int file = mkostemps(page->at, (int)strlen(".html"), O_CLOEXEC);
    page->count *= file >= 0;
    if (file < 0 || dprintf(file,
                            "<!DOCTYPE html><meta http-equiv=\"refresh\" content=\"0;url=%s\">"
                            "<title>stackmill</title><a href=\"%s\">Open the viewer</a>\n",
                            url, url) < 0)
        sm_error_set(error, "cannot write %s: %s", page->at, strerror(errno));
    else
        error->message[0] = '\0';
    if (file >= 0)
        close(file);
    return error->message[0] ? SM_ERR_IO : start_browser(page->at, error);
}

void sm_browser_close(sm_buffer *page)
{
    if (page->count)
        unlink(page->at);
    sm_buffer_fini(page);
}
