/* How the ranks on one host divide its cores, its cards and its memory. */
#ifndef DEVICES_RANKS_AFFINITY_H
#define DEVICES_RANKS_AFFINITY_H

#include "devices/ranks/ranks.h"

struct affinity {
    int ranks_on_host;

    /* Of the ranks that see the same cards, which this one is. It takes every card whose number
     * leaves that remainder. */
    int card_member, card_members;
};

/* All ranks call it, before they open any device. Ranks to which the launcher gave the same cores
 * divide them, and each is confined to its part until it leaves. Works for a process on its own
 * too. */
status affinity_choose(struct ranks *ranks, struct affinity *affinity, orch_error *error);

/* Whether a device, by its id, is this rank's to use. */
bool affinity_includes(const struct affinity *affinity, const char *id);

#endif
