#include "devices/address_space.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum {
    LIBRARY_RESERVE = 32 << 20,
    THREAD_RESERVE = 3,
    LEAST_STACK = 256 << 10,
    NEVER_OVERCOMMIT = 2
};

/* The number after `key` at the start of a line, or NaN. */
static double read_entry(const char *path, const char *key)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return NAN;
    double number = NAN;
    for (char line[256]; isnan(number) && fgets(line, sizeof line, file);)
        if (strncmp(line, key, strlen(key)) == 0)
            number = strtod(line + strlen(key), NULL);
    fclose(file);
    return number;
}

static double left_under(int resource, const char *usage_key)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return INFINITY;
    return (double)limit.rlim_cur - 1024 * fmax(read_entry("/proc/self/status", usage_key), 0);
}

static double overcommit_mode;

static void read_overcommit_mode(void)
{
    overcommit_mode = read_entry("/proc/sys/vm/overcommit_memory", "");
}

double address_space_left(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_overcommit_mode);
    double left = fmin(left_under(RLIMIT_AS, "VmSize:"), left_under(RLIMIT_DATA, "VmData:"));
    if (overcommit_mode == NEVER_OVERCOMMIT)
        left = fmin(left, 1024 * (read_entry("/proc/meminfo", "CommitLimit:") -
                                  read_entry("/proc/meminfo", "Committed_AS:")));
    if (isinf(left))
        return left;
    return fmax(left - LIBRARY_RESERVE - THREAD_RESERVE * (double)default_stack_bytes(), 0);
}

status address_space_check(orch_error *error)
{
    if (default_stack_bytes() < LEAST_STACK)
        return FAIL(error, STATUS_BAD_INPUT,
                    "the stack is too small; set `ulimit -s` to %d or more", LEAST_STACK >> 10);
    if (address_space_left() == 0)
        return FAIL(error, STATUS_BAD_INPUT,
                    "this process may map too little memory to start. Raise `ulimit -v` and "
                    "`ulimit -d`, or lower `ulimit -s`");
    return STATUS_OK;
}

size_t default_stack_bytes(void)
{
    size_t bytes = 0;
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) == 0) {
        pthread_attr_getstacksize(&attributes, &bytes);
        pthread_attr_destroy(&attributes);
    }
    return bytes;
}
