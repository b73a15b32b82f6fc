/* What passes from heat.c to its kernel. */
#include "numerics/launch.h"

struct heat_arguments {
    const void *now;
    void *next;
    struct constant rate; /* dt / dx^2 */
    int cells;
};
