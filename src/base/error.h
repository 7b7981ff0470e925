/* Errors as values: a status to test and a message for people. */
#ifndef SM_BASE_ERROR_H
#define SM_BASE_ERROR_H

typedef enum sm_status {
    SM_OK = 0,
    SM_ERR_MEMORY,   /* needs no message, so code without an sm_error can return it */
    SM_ERR_IO,       /* the system refused a read or a write */
    SM_ERR_FORMAT,   /* the input is not what it should be */
    SM_ERR_LIMIT,    /* a value or a size is beyond what we can hold exactly */
    SM_ERR_ARGUMENT, /* the request makes no sense, whatever the input */
    SM_ERR_NOT_FOUND /* the input lacks what was asked for */
} sm_status;

typedef struct sm_error {
    char message[1024];
} sm_error;

#define SM_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define SM_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define SM_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Returns from the enclosing function if `call` fails. */
#define SM_TRY(call)                 \
    do {                             \
        sm_status sm_tried = (call); \
        if (SM_UNLIKELY(sm_tried))   \
            return sm_tried;         \
    } while (0)

void sm_error_set(sm_error *error, const char *format, ...) SM_PRINTF(2, 3);
void sm_error_append(sm_error *error, const char *format, ...) SM_PRINTF(2, 3);

/* Sets the message and yields `status`. A macro, so that analysers see which status comes back. */
#define sm_fail(error, status, ...) (sm_error_set(error, __VA_ARGS__), (status))

/* An error without a message. Unlike zeroing, this is cheap enough for every sample. */
static inline sm_error *sm_error_blank(sm_error *error)
{
    error->message[0] = '\0';
    return error;
}

/* The text for a failed call. Borrowed from `error`, or static. */
const char *sm_error_text(const sm_error *error, sm_status status);

/* For steps that go on after one has failed: the first failure's status and text are the ones kept. */
static inline void sm_error_keep_first(sm_status *first, sm_error *error, sm_status status,
                                       const sm_error *reason)
{
    if (status && !*first) {
        *first = status;
        sm_error_set(error, "%s", sm_error_text(reason, status));
    }
}

#endif
