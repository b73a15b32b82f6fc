/* The program's dealings with its process: signals, standard streams and limits. The library has
 * none, because it may live in another program. */
#ifndef COMMANDS_CLI_PROCESS_H
#define COMMANDS_CLI_PROCESS_H

/* Call it first. From then on a closed stream, a broken pipe or a limit on a file's size is a
 * failed write. */
void process_prepare(void);

/* From then on, the signals that ask a program to stop are only noted. */
void process_catch_signals(void);

/* The latest of them, or 0. */
int process_caught_signal(void);

/* Replaces the process, with the cores that it started with. Returns only if it cannot. */
void process_restart(char **argv);

#endif
