/* A private page, and xdg-open. */
#include "viewer/browser.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <unistd.h>

#include "io/private_folder.h"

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

static sm_status write_page(const char *page, const char *url, sm_error *error)
{
    int file = open(page, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    sm_status status = SM_OK;
    if (file < 0 || dprintf(file,
                            "<!DOCTYPE html><meta http-equiv=\"refresh\" content=\"0;url=%s\">"
                            "<title>stackmill</title><a href=\"%s\">Open the viewer</a>\n",
                            url, url) < 0)
        status = sm_fail(error, SM_ERR_IO, "cannot write %s: %s", page, strerror(errno));
    if (file >= 0)
        close(file);
    return status;
}

sm_status sm_browser_open(const char *url, sm_buffer *folder, sm_error *error)
{
    SM_TRY(sm_private_folder_make(folder, sm_temporary_folder(""), "stackmill-", error));
    sm_buffer page = {0};
    sm_buffer_printf(&page, "%s/view.html", folder->at);
    sm_status status = page.status ? page.status : write_page(page.at, url, error);
    status = status ? status : start_browser(page.at, error);
    sm_buffer_fini(&page);
    return status;
}
