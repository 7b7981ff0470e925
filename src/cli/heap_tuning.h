/* Setting up the process's heap, which is a program's business and not the library's. */
#ifndef SM_CLI_HEAP_TUNING_H
#define SM_CLI_HEAP_TUNING_H

/* Call first, before any thread starts. It changes only speed. */
void sm_tune_heap(void);

#endif
