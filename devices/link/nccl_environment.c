#include "devices/link/nccl_environment.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool file_sets(const char *path, const char *name)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    bool found = false;
    char line[1024];
    while (!found && fgets(line, sizeof line, file))
        found = strncmp(line, name, strlen(name)) == 0 && line[strlen(name)] == '=';
    fclose(file);
    return found;
}

/* The environment would win over these files. */
static bool is_set(const char *name)
{
    const char *chosen = getenv("NCCL_CONF_FILE"), *home = getenv("HOME");
    char usual[PATH_MAX];
    snprintf(usual, sizeof usual, "%s/.nccl.conf", home ? home : "");
    return getenv(name) || file_sets(chosen && *chosen ? chosen : usual, name) ||
           file_sets("/etc/nccl.conf", name);
}

static void set_default(const char *name, const char *value)
{
    if (!is_set(name))
        setenv(name, value, 0);
}

void nccl_set_defaults(void)
{
    /* A user who names an interface means to use the network, and gets NCCL's own defaults. */
    if (!is_set("NCCL_SOCKET_IFNAME")) {
        set_default("NCCL_SOCKET_FAMILY", "AF_INET");
        set_default("NCCL_IB_DISABLE", "1");
        set_default("NCCL_NET_PLUGIN", "none");
        set_default("NCCL_SOCKET_IFNAME", "=lo");
    }
    set_default("NCCL_RAS_ENABLE", "0");
    set_default("NCCL_LAUNCH_ORDER_IMPLICIT", "1"); /* slabs have several communicators */

    /* Before CUDA 13's driver, this can fail between cards without peer access. */
    set_default("NCCL_CUMEM_HOST_ENABLE", "0");
}
