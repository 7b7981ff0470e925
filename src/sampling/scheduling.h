/* Making a sampler's thread wake on time. */
#ifndef SM_SAMPLING_SCHEDULING_H
#define SM_SAMPLING_SCHEDULING_H

/* For the calling thread alone, and needs no privilege. On a busy machine a thread that wakes may have to
 * wait until another sleeps, and a sampler would then find PHP asleep too often. */
void sm_thread_wake_promptly(void);

#endif
