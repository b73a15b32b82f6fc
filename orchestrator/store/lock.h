/* One run to a folder. The lock is on a regular file that is open for writing, since NFS and Lustre
 * keep any other to one node. It dies with its process. `folder` and `lock` are descriptors. */
#ifndef ORCHESTRATOR_STORE_LOCK_H
#define ORCHESTRATOR_STORE_LOCK_H

#include <stdbool.h>

#define FILE_LOCK ".orchestrate.lock"

bool lock_is_taken(int folder); /* changes nothing */

/* Gives the lock, or -1 and errno, which is EAGAIN if another run has it. A `successor` may join
 * one that is being handed on. On a file system without locks it succeeds, and clears *holds. */
int lock_take(int folder, bool successor, bool *holds);

/* From now on it admits a successor, but still no other run. */
void lock_hand_on(int lock);

/* False once its file has been removed or replaced. */
bool lock_is_in_place(int folder, int lock);

/* Closes it, and removes the file unless a successor or a predecessor still has it. */
void lock_release(int folder, int lock);

#endif
