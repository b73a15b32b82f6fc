#include "devices/cpu/team_size.h"

#include <ctype.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "devices/address_space.h"

/* OpenMP has no call that tells it. A size is a number and B, K, M or G, by default K. */
static size_t helper_stack_bytes(void)
{
    const char *setting = getenv("OMP_STACKSIZE");
    setting = setting ? setting : getenv("GOMP_STACKSIZE");
    if (!setting)
        return default_stack_bytes();
    static const char units[] = "BKMG";
    char *rest;
    const size_t size = strtoul(setting, &rest, 10);
    rest += strspn(rest, " \t");
    const char *unit = strchr(units, *rest ? toupper((unsigned char)*rest) : 'K');
    return unit && size > 0 ? size << 10 * (unit - units) : default_stack_bytes();
}

static void *pass_gate(void *gate)
{
    pthread_mutex_lock(gate);
    pthread_mutex_unlock(gate);
    return NULL;
}

int team_size_allowed(int wanted)
{
    pthread_attr_t attributes;
    if (wanted < 2 || pthread_attr_init(&attributes) != 0)
        return 1;
    const size_t stack = helper_stack_bytes();
    pthread_attr_setstacksize(&attributes, stack);
    const int helpers =
        (int)fmin(fmin(wanted, MOST_TEAM_MEMBERS) - 1, address_space_left() / 2 / (double)stack);

    pthread_t threads[MOST_TEAM_MEMBERS];
    pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&gate);
    int started = 0;
    while (started < helpers &&
           pthread_create(&threads[started], &attributes, pass_gate, &gate) == 0)
        started++;
    pthread_mutex_unlock(&gate);
    for (int index = 0; index < started; index++)
        pthread_join(threads[index], NULL);
    pthread_attr_destroy(&attributes);

    /* Where the system refused one, the lane's own thread and that for output need places too. */
    return started == helpers ? started + 1 : 1 + started / 4;
}
