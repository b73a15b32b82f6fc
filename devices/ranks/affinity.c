#include "devices/ranks/affinity.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "devices/registry/discovery.h"
#include "devices/topology.h"

/* Hashes of the host's name, and of that together with the cores or the cards that a rank has. */
enum { HOST, CORES, CARDS, SIGHTS };

static void look_around(const struct inventory *inventory, uint64_t sights[SIGHTS])
{
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    cpu_set_t cores;
    CPU_ZERO(&cores);
    sched_getaffinity(0, sizeof cores, &cores);

    sights[HOST] = sights[CARDS] = XXH3_64bits(host, strlen(host));
    sights[CORES] = XXH3_64bits_withSeed(&cores, sizeof cores, sights[HOST]);
    for (int index = 0; index < inventory->count; index++) {
        const char *bus_id = inventory->devices[index].bus_id;
        sights[CARDS] = XXH3_64bits_withSeed(bus_id, strlen(bus_id), sights[CARDS]);
    }
}

status affinity_choose(struct ranks *ranks, struct affinity *affinity, orch_error *error)
{
    *affinity = (struct affinity){.ranks_on_host = 1, .card_members = 1};
    if (ranks->count < 2)
        return STATUS_OK;
    struct inventory inventory;
    TRY(devices_discover(DISCOVER_QUICKLY, &inventory, error));
    uint64_t own[SIGHTS], (*all)[SIGHTS] = calloc((size_t)ranks->count, sizeof *all);
    if (!all)
        return OUT_OF_MEMORY(error);
    look_around(&inventory, own);
    const status gathered = ranks_gather(ranks, own, all, sizeof own, error);

    int member[SIGHTS] = {0}, members[SIGHTS] = {0};
    for (int rank = 0; rank < ranks->count; rank++)
        for (int sight = 0; sight < SIGHTS; sight++) {
            members[sight] += all[rank][sight] == own[sight];
            member[sight] += all[rank][sight] == own[sight] && rank < ranks->rank;
        }
    free(all);
    TRY(gathered);
    affinity->ranks_on_host = members[HOST];
    affinity->card_member = member[CARDS];
    affinity->card_members = members[CARDS];
    return topology_keep_part(member[CORES], members[CORES], error);
}

bool affinity_includes(const struct affinity *affinity, const char *id)
{
    struct capabilities capabilities;
    if (!device_typical_capabilities(id, &capabilities) || capabilities.is_host)
        return true;
    return strtol(strchr(id, ':') + 1, NULL, 10) % affinity->card_members == affinity->card_member;
}
