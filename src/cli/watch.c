/* The shipper: lists a folder, pushes what is there, removes what the store has committed, and waits.
 *
 * Its only state is in the files' names (store/claim.h). A store counts a profile once however often it is
 * pushed, so the shipper can be killed at any step, and several can share a folder. */
#include "cli/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "store/folder/layout.h"
#include "store/spool.h"

enum { DEFAULT_INTERVAL_S = 2, MAX_INTERVAL_S = 3600, MAX_BACKOFF_S = 60, GRACE_S = 5, MS_PER_S = 1000 };

typedef struct shipper {
    sm_session *session;
    sm_push *push;
    sm_spool spool;
    SM_VEC(bool) is_refused; /* by file */
    size_t done;             /* files before this one are dealt with */
    /* The round's first failure that held up only some files. */
    sm_status setback;
    sm_error setback_reason;
    bool has_told_remaining;
} shipper;

static atomic_bool is_stopping;

static void leave(int number)
{
    (void)number;
    _exit(EXIT_SUCCESS);
}

/* The batch under way may finish, but a store that hangs is not waited for. */
static void begin_to_stop(int number)
{
    (void)number;
    if (!atomic_exchange(&is_stopping, true))
        alarm(GRACE_S);
}

static void handle_signals(void)
{
    const struct sigaction stopping = {.sa_handler = begin_to_stop, .sa_flags = SA_RESTART};
    signal(SIGALRM, leave);
    signal(SIGIO, SIG_IGN); /* a producer opened a file while the spool had its lease */
    sigaction(SIGTERM, &stopping, NULL);
    sigaction(SIGINT, &stopping, NULL);
}

static void note_setback(shipper *ship, sm_status status, const sm_error *reason)
{
    if (status && !ship->setback) {
        ship->setback = status;
        sm_error_set(&ship->setback_reason, "%s", sm_error_text(reason, status));
    }
}

static void on_read(void *context, const sm_profile *profile)
{
    sm_session_tell_damage(((shipper *)context)->session, profile);
}

/* Lack of memory or descriptors, or a failing disk, says nothing about the file. */
static bool is_files_fault(const char *path, sm_status status)
{
    if (status == SM_ERR_IO)
        return faccessat(AT_FDCWD, path, R_OK, AT_EACCESS) != 0 && errno == EACCES;
    return status != SM_ERR_MEMORY;
}

static void set_aside(shipper *ship, size_t input, const char *reason)
{
    sm_buffer place = {0};
    sm_error error = {0};
    sm_status status = sm_spool_set_aside(&ship->spool, input, &place, &error);
    note_setback(ship, status, &error);
    if (!status && place.count)
        sm_session_tell(ship->session, "warning", "set aside as %s: %s", sm_buffer_string(&place), reason);
    sm_buffer_fini(&place);
}

static sm_status on_refused(void *context, size_t input, sm_status status, sm_error *reason)
{
    shipper *ship = context;
    const char *path = ship->spool.paths.list.at[input].name;
    /* An error in the options would otherwise set every file aside. */
    if (status == SM_ERR_ARGUMENT)
        return status;
    ship->is_refused.at[input] = true;
    if (sm_file_has_gone(path))
        return SM_OK;
    if (!is_files_fault(path, status))
        note_setback(ship, status, reason);
    else if (sm_spool_is_final(&ship->spool, input))
        set_aside(ship, input, sm_error_text(reason, status));
    return SM_OK;
}

static sm_status on_committed(void *context, size_t end, sm_error *error)
{
    shipper *ship = context;
    for (; ship->done < end; ship->done++) {
        if (!ship->is_refused.at[ship->done])
            note_setback(ship, sm_spool_remove(&ship->spool, ship->done, error), error);
    }
    return is_stopping ? sm_fail(error, SM_ERR_IO, "stopped by a signal") : SM_OK;
}

static sm_status push_listed(shipper *ship, sm_error *error)
{
    ship->done = 0;
    SM_VEC_FINI(&ship->is_refused);
    SM_TRY(SM_VEC_COVER(&ship->is_refused, ship->spool.paths.list.count));
    return sm_push_run(ship->push, &ship->spool.paths, error);
}

/* Ships what is there now. */
static sm_status run_round(shipper *ship)
{
    const char *location = ship->session->options.store.location;
    sm_error *error = &ship->session->error;
    *error = (sm_error){0};
    if (!ship->push->store)
        SM_TRY(sm_store_open(location, SM_STORE_WRITE, NULL, &ship->push->store, error));
    ship->setback = SM_OK;
    note_setback(ship, sm_spool_list(&ship->spool, error), error);
    sm_status status = push_listed(ship, error);
    if (status) {
        sm_store_close(ship->push->store);
        ship->push->store = NULL;
        return status;
    }
    const char *remaining = sm_store_remaining(ship->push->store);
    if (remaining && !ship->has_told_remaining)
        sm_session_tell(ship->session, "warning", "%s", remaining);
    ship->has_told_remaining |= remaining != NULL;
    *error = ship->setback ? ship->setback_reason : (sm_error){0};
    return ship->setback;
}

/* A signal cuts it short. */
static void pause_for(int span_ms)
{
    if (!is_stopping)
        poll(NULL, 0, span_ms);
}

/* From three to five quarters, so that hosts which failed together do not come back together. */
static int jittered_ms(uint32_t span_s)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    uint64_t span_ms = (uint64_t)span_s * MS_PER_S;
    return (int)(span_ms * 3 / 4 + sm_hash_u64((uint64_t)now.tv_nsec) % (span_ms / 2));
}

static sm_status ship_once(shipper *ship)
{
    SM_TRY(run_round(ship));
    if (!ship->spool.has_unsettled)
        return SM_OK;
    pause_for(SM_SPOOL_SETTLE_MS);
    return is_stopping ? SM_OK : run_round(ship);
}

static sm_status ship_until_stopped(shipper *ship, uint32_t interval_s)
{
    sm_session *session = ship->session;
    uint32_t longest_s = interval_s > MAX_BACKOFF_S ? interval_s : MAX_BACKOFF_S, pause_s = interval_s;
    for (bool was_failing = false; !is_stopping; pause_for(jittered_ms(pause_s))) {
        sm_status status = run_round(ship);
        if (is_stopping || (status && status != SM_ERR_IO && status != SM_ERR_MEMORY))
            return status;
        if (status && !was_failing)
            sm_session_tell(session, "warning", "%s; files stay in %s, and shipping will be tried again",
                            sm_error_text(&session->error, status), ship->spool.folder);
        if (!status && was_failing)
            sm_session_tell(session, "warning", "shipping to %s works again",
                            sm_store_name(ship->push->store));
        pause_s = !status || !was_failing ? interval_s : pause_s * 2 < longest_s ? pause_s * 2 : longest_s;
        was_failing = status != SM_OK;
    }
    return SM_OK;
}

/* Shipping a store's own files would empty it. The one at `location` may be yet to be made. */
static sm_status check_folder(const char *folder, const char *location, sm_error *error)
{
    char path[PATH_MAX], store[PATH_MAX];
    struct stat file;
    if (!realpath(folder, path) || stat(path, &file) != 0)
        return sm_fail(error, SM_ERR_IO, "cannot watch %s: %s", folder, strerror(errno));
    if (!S_ISDIR(file.st_mode))
        return sm_fail(error, SM_ERR_ARGUMENT, "--watch takes a folder, which %s is not", folder);
    bool is_in_store = realpath(location, store) && strcmp(path, store) == 0;
    for (char *slash; !is_in_store && (slash = strrchr(path, '/')); *slash = '\0')
        SM_TRY(sm_path_holds(path, SM_FOLDER_MARKER, &is_in_store));
    return is_in_store ? sm_fail(error, SM_ERR_ARGUMENT, "cannot watch %s: it is part of a store", folder)
                       : SM_OK;
}

sm_status sm_watch_run(sm_session *session, sm_push *push)
{
    const sm_args *args = &session->args;
    shipper ship = {session, push, .spool = {.folder = args->operands.at[0]}};
    uint32_t interval_s = DEFAULT_INTERVAL_S;
    SM_TRY(sm_args_number(args, SM_OPT_INTERVAL, 1, MAX_INTERVAL_S, &interval_s, &session->error));
    SM_TRY(check_folder(ship.spool.folder, session->options.store.location, &session->error));
    push->context = &ship;
    push->was_read = on_read;
    push->was_refused = on_refused;
    push->was_committed = on_committed;
    handle_signals();
    sm_status status =
        sm_args_has(args, SM_OPT_ONCE) ? ship_once(&ship) : ship_until_stopped(&ship, interval_s);
    sm_store_close(push->store);
    push->store = NULL;
    push->context = NULL;
    sm_spool_fini(&ship.spool);
    SM_VEC_FINI(&ship.is_refused);
    return is_stopping ? SM_OK : status;
}
