/* What goes to the terminal beside an answer: messages and progress. */
#ifndef SM_CLI_TERMINAL_H
#define SM_CLI_TERMINAL_H

#include <stdbool.h>
#include <stdint.h>

/* Prints "stackmill: LABEL: text" on standard error; `label` may be NULL. The text can quote an input,
 * so control characters are taken out. */
void sm_terminal_message(const char *label, const char *text);

/* Both are 0 unless the file is a terminal. */
unsigned sm_terminal_width(int file);
unsigned sm_terminal_height(int file);
/* Whether the file is a terminal that understands escape sequences. */
bool sm_terminal_is_capable(int file);
bool sm_terminal_wants_colour(int file);

/* A line on standard error that appears only when work takes long. A zeroed one is ready. */
typedef struct sm_progress {
    int64_t next_ms;
    bool is_shown;
} sm_progress;

/* Has the form that sm_read_options asks for. */
void sm_progress_show(void *context, uint64_t done_bytes, uint64_t total_bytes);
void sm_progress_erase(sm_progress *progress);

#endif
