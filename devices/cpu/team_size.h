/* OpenMP ends the process if it cannot start a thread, so the threads are tried first. */
#ifndef DEVICES_CPU_TEAM_SIZE_H
#define DEVICES_CPU_TEAM_SIZE_H

enum { MOST_TEAM_MEMBERS = 1024 };

/* How many of `wanted` members, the caller among them, the limits on memory and processes allow.
 * Their stacks get at most half of the memory that is left. */
int team_size_allowed(int wanted);

#endif
