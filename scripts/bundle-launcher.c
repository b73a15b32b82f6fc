/* Starts the bundled program of the same name under the bundle's own loader and libraries.
 *
 * The libraries are named to the loader alone, not put in the environment, so that they reach no
 * other program. The host's own search path follows, which is where NVIDIA's libraries are
 * found. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SYSTEM_FAILED = 4 };

static char *joined(const char *first, const char *separator, const char *second)
{
    char *text;
    if (asprintf(&text, "%s%s%s", first, separator, second) < 0)
        exit(SYSTEM_FAILED);
    return text;
}

int main(int count, char **arguments)
{
    char folder[PATH_MAX];
    if (count < 1 || !realpath("/proc/self/exe", folder)) {
        perror("orchestrate: cannot find the bundle through /proc/self/exe");
        return SYSTEM_FAILED;
    }
    char *slash = strrchr(folder, '/');
    *slash = '\0';
    char *libraries = joined(folder, "/", "../lib");
    const char *host_path = getenv("LD_LIBRARY_PATH");

    /* hwloc needs no plugins here, and the host's were built for the host's libraries. */
    setenv("HWLOC_PLUGINS_PATH", "", 0);

    /* The host's converters for iconv belong to the host's C library. */
    setenv("GCONV_PATH", joined(libraries, "/", "gconv"), 1);

    char *options[] = {joined(libraries, "/", "ld-linux-x86-64.so.2"),
                       "--argv0",
                       arguments[0],
                       "--library-path",
                       host_path && *host_path ? joined(libraries, ":", host_path) : libraries,
                       joined(libraries, "/programs/", slash + 1)};
    char **command = malloc(sizeof options + (size_t)count * sizeof *command);
    if (!command)
        exit(SYSTEM_FAILED);
    memcpy(command, options, sizeof options);
    memcpy((char *)command + sizeof options, arguments + 1, (size_t)count * sizeof *command);
    execv(command[0], command);
    perror(command[0]);
    exit(SYSTEM_FAILED);
}
