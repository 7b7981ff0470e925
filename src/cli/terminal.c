/* Messages and progress. */
#include "cli/terminal.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "report/amount.h"

enum { FIRST_PROGRESS_MS = 400, NEXT_PROGRESS_MS = 100, USUAL_WIDTH = 80, USUAL_HEIGHT = 24 };

void sm_terminal_message(const char *label, const char *text)
{
    sm_buffer safe = {0};
    for (sm_slice rest = sm_slice_of(text), line; sm_slice_next(&rest, '\n', &line);) {
        sm_buffer_printable(&safe, line);
        sm_buffer_char(&safe, '\n');
    }
    const char *printed = sm_buffer_string(&safe);
    fprintf(stderr, "stackmill: %s%s%s", label ? label : "", label ? ": " : "",
            safe.status ? "out of memory\n" : printed);
    sm_buffer_fini(&safe);
}

unsigned sm_terminal_width(int file)
{
    struct winsize size;
    if (ioctl(file, TIOCGWINSZ, &size) != 0)
        return 0;
    return size.ws_col ? size.ws_col : USUAL_WIDTH;
}

unsigned sm_terminal_height(int file)
{
    struct winsize size;
    if (ioctl(file, TIOCGWINSZ, &size) != 0)
        return 0;
    return size.ws_row ? size.ws_row : USUAL_HEIGHT;
}

bool sm_terminal_is_capable(int file)
{
    const char *type = getenv("TERM");
    return isatty(file) && !(type && strcmp(type, "dumb") == 0);
}

bool sm_terminal_wants_colour(int file)
{
    const char *no_color = getenv("NO_COLOR");
    return sm_terminal_is_capable(file) && !(no_color && *no_color);
}

void sm_progress_show(void *context, uint64_t done_bytes, uint64_t total_bytes)
{
    sm_progress *progress = context;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    int64_t now_ms = now.tv_sec * 1000 + now.tv_nsec / 1000000;
    if (!progress->next_ms)
        progress->next_ms = now_ms + FIRST_PROGRESS_MS;
    if (now_ms < progress->next_ms)
        return;
    progress->next_ms = now_ms + NEXT_PROGRESS_MS;
    progress->is_shown = true;

    const sm_measure bytes = {.unit = SM_SLICE("bytes"), .divisor = 1};
    sm_buffer line = {0};
    sm_buffer_amount(&line, (int64_t)done_bytes, &bytes);
    if (total_bytes >= done_bytes) {
        sm_buffer_text(&line, " of ");
        sm_buffer_amount(&line, (int64_t)total_bytes, &bytes);
        sm_buffer_text(&line, ", ");
        sm_buffer_share(&line, (int64_t)done_bytes, (int64_t)total_bytes);
    }
    fprintf(stderr, "\rReading: %s\x1b[K", sm_buffer_string(&line));
    sm_buffer_fini(&line);
}

void sm_progress_erase(sm_progress *progress)
{
    if (progress->is_shown)
        fputs("\r\x1b[K", stderr);
    progress->is_shown = false;
}
