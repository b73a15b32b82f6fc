/* Runs another program, for no longer than a deadline. */
#ifndef TESTS_QUALIFY_PROCESS_H
#define TESTS_QUALIFY_PROCESS_H

#include <stdbool.h>

enum ending { ENDING_EXIT, ENDING_SIGNAL, ENDING_DEADLINE, ENDING_INTERRUPTED, ENDING_NOT_STARTED };

struct process_result {
    enum ending ending;
    int code; /* the exit status, the signal, or the errno value that kept it from starting */
    double seconds;
};

/* From then on, these signals end the running program and not this one. */
void process_catch_interruptions(void);

/* The latest such signal, or 0. */
int process_interruption(void);

/* The words end with NULL, and the first is looked up on the PATH. The program's output is added
 * to the two files. The deadline is by wall_seconds(). */
struct process_result process_run(const char *const words[], const char *output_path,
                                  const char *errors_path, double deadline);

#endif
