/* Small files and lists of ids in /proc. Paths start at an open folder, so an id that is used again for
 * another process leads nowhere. */
#ifndef SM_SAMPLING_PROCFS_H
#define SM_SAMPLING_PROCFS_H

#include <sys/types.h>

#include "base/buffer.h"

typedef SM_VEC(pid_t) sm_pids;

/* These give a descriptor, or -1 and errno. */
int sm_procfs_open_process(pid_t pid);
int sm_procfs_open_of_thread(int process, pid_t tid, const char *name);

/* A file's present text, cut to `size`, in one system call. Empty if its process has gone. */
sm_slice sm_procfs_reread(int file, char *to, size_t size);
/* The same for a file that is not open. If it is empty, errno says why, or is 0. */
sm_slice sm_procfs_read(int process, const char *name, char *to, size_t size);

/* The number after a key such as "\nTgid:" in the text of a `status` file; 0 if there is none. */
uint64_t sm_procfs_status_number(sm_slice status, const char *key);

/* Whether it has ended, though its parent may not have noticed yet. */
bool sm_procfs_has_ended(int process);
/* The process that a thread belongs to; 0 if that cannot be told. */
pid_t sm_procfs_process_of(int thread);

/* Both append. A process that has gone has neither. */
sm_status sm_procfs_list_threads(int process, sm_pids *tids);
sm_status sm_procfs_list_children(int process, pid_t tid, sm_pids *pids);

#endif
