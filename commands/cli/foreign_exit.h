/* Some libraries end the process rather than return: MPI when it cannot start, and OpenMP when it
 * gets no thread. Their statuses would be read as this program's, in which 1 is a failed check. */
#ifndef COMMANDS_CLI_FOREIGN_EXIT_H
#define COMMANDS_CLI_FOREIGN_EXIT_H

#include <stdbool.h>

/* Between these two, an exit prints advice, as JSON too if asked, and has ORCH_SYSTEM_FAILED. */
void foreign_exit_watch(bool json);
void foreign_exit_unwatch(void);

#endif
