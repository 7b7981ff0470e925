/* The settings that go with each statement, so that those of the account change nothing. */
#ifndef SM_STORE_CLICKHOUSE_SETTINGS_H
#define SM_STORE_CLICKHOUSE_SETTINGS_H

#include "base/buffer.h"

typedef enum sm_ch_action { SM_CH_SELECT, SM_CH_INSERT, SM_CH_DDL } sm_ch_action;

enum { SM_CH_MOST_SETTINGS = 96 };

/* From this release on, an insert waits for a majority of replicas, and a replica refuses to read while it
 * lacks such an insert. Older ones can go on refusing for ever, once a part was dropped or emptied. */
enum { SM_CH_FIRST_RELEASE_WITH_MAJORITY = 2303 };

/* What a server is known to have. A zeroed one has what every release has. */
typedef struct sm_ch_settings {
    bool has[SM_CH_MOST_SETTINGS];
    unsigned release; /* 1816 for 18.16; 0 until the server has said */
} sm_ch_settings;

/* Appends "&name=value" for each that the server has and that bears on the action. */
void sm_ch_settings_write(const sm_ch_settings *settings, sm_ch_action action, sm_buffer *url);

/* A server refuses a setting that it does not know, so it is first asked which it has. */
void sm_ch_settings_ask(sm_buffer *sql);
/* False if the reply is no answer to that. */
bool sm_ch_settings_learn(sm_ch_settings *settings, sm_slice reply);

/* A few settings can spoil even that question. This assumes that the server has them all at attempt 0, and
 * one fewer at each later attempt. False when none is left. */
bool sm_ch_settings_guess(sm_ch_settings *settings, unsigned attempt);

#endif
