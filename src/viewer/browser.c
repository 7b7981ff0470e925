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
    folder = folder && *folder == '/' ? folder : P_tmpdir;
    sm_buffer_printf(page, "%s/stackmill-XXXXXX", folder);
    if (page->status || !mkdtemp(page->at)) {
        page->count = 0;
        return sm_fail(error, SM_ERR_IO, "cannot make a folder in %s: %s", folder, strerror(errno));
    }
    sm_buffer_printf(page, "/view.html");
    SM_TRY(page->status);
    int file = open(page->at, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    sm_status status = SM_OK;
    if (file < 0 || dprintf(file,
                            "<!DOCTYPE html><meta http-equiv=\"refresh\" content=\"0;url=%s\">"
                            "<title>stackmill</title><a href=\"%s\">Open the viewer</a>\n",
                            url, url) < 0)
        status = sm_fail(error, SM_ERR_IO, "cannot write %s: %s", page->at, strerror(errno));
    if (file >= 0)
        close(file);
    return status ? status : start_browser(page->at, error);
}

void sm_browser_close(sm_buffer *page)
{
    if (page->count && !page->status) {
        unlink(page->at);
        *strrchr(page->at, '/') = '\0';
        rmdir(page->at);
    }
    sm_buffer_fini(page);
}
