/* What comes of recording a command, by whatever means. */
#ifndef SM_RECORD_RECORDING_H
#define SM_RECORD_RECORDING_H

#include "model/profile.h"

typedef struct sm_command_recording {
    sm_profile *profile; /* with all its detail; the caller frees it */
    uint32_t started;    /* how often the command ran: a failure or Ctrl-C ends the series */
    int exit_status;     /* of the last time, even if recording failed */
} sm_command_recording;

#endif
