/* What is known of a device before it is opened. */
#ifndef DEVICES_DESCRIPTION_H
#define DEVICES_DESCRIPTION_H

#include <stdint.h>

#include "devices/device.h"

enum { MAX_CARDS = 32, BUS_ID_SIZE = 16 };

/* Where a card sits in the machine. */
struct card_site {
    int numa_node;            /* -1 if unknown */
    double link_gbs;          /* one way, in the slot's present power state; 0 if unknown */
    char bridge[BUS_ID_SIZE]; /* the nearest PCI bridge that another card is behind too, or "" */
    uint32_t shared_with;     /* bit N: cuda:N is behind that bridge */
};

struct device_description {
    struct capabilities capabilities;
    char id[16]; /* "cpu", "cpu:1", "cuda:0" */
    char name[128];
    size_t memory_bytes, memory_free_bytes; /* the CPU's are within its cgroup's limit */

    /* The CPU's. */
    int threads;            /* its team by default: one a core, within the cgroup's quota */
    enum cpu_target target; /* the code that it runs by default */

    /* A card's. */
    char runtime_name[16];    /* as its vendor's libraries count, which is not by the bus */
    char bus_id[BUS_ID_SIZE]; /* "0000:01:00.0" */
    int compute_capability;   /* 86 for 8.6 */
    int multiprocessors;
    int driver_version; /* the newest CUDA that the driver serves: 12090 for 12.9 */
    char driver[96];    /* its own words, where it is not CUDA's */
    int driver_ratio;   /* FP32 rate over FP64 rate, as the driver has it */
    bool watchdog;      /* a display ends kernels that run for seconds */
    struct card_site site;

    char unusable[512]; /* "", or why the device cannot be opened and what to do about it */
};

struct inventory {
    int count;
    struct device_description devices[MAX_CARDS + 1]; /* the cards in bus order, then "cpu" */

    /* "", or why cards are or may be missing from the list, with the remedy. It deserves a warning
     * only if `cards_missed`: most machines without a driver have no card either. */
    char note[768];
    bool cards_missed;
};

/* Asking a card for its free memory makes a context on it, which takes some tenths of a second and
 * finds out whether it is taken. Without that, a card's free memory is given as its total.
 * Everything is the quick list, with the devices that are `named_only`. */
enum discovery_depth { DISCOVER_QUICKLY, DISCOVER_FREE_MEMORY, DISCOVER_EVERYTHING };

struct device_options {
    int threads;     /* a CPU's team; 0 for the default */
    double deadline; /* seconds; 0 for ORCHESTRATE_DEADLINE, or else 30 */
    bool scalar;     /* a CPU runs its scalar code, as it does under ORCHESTRATE_CPU=scalar */
    bool all_cores;  /* a CPU leaves no core to the cards, which are idle */
};

#endif
