/* The machine's cores, memory nodes and PCI tree, through hwloc. */
#ifndef DEVICES_TOPOLOGY_H
#define DEVICES_TOPOLOGY_H

#include <hwloc.h>
#include <sched.h>

#include "devices/description.h"

enum topology_detail { TOPOLOGY_CORES, TOPOLOGY_CARDS };

/* Loads this machine, cut down to the affinity mask that the process started with, or else the one
 * saved in `xml_path`. The caller ends it with hwloc_topology_destroy. */
status topology_load(const char *xml_path, enum topology_detail detail, hwloc_topology_t *topology,
                     orch_error *error);

/* The cores that the process may use, whatever this thread is bound to. Empty if not known. */
void topology_process_cpus(cpu_set_t *mask);

enum cpu_part { CPU_FIRST_HALF, CPU_SECOND_HALF, CPU_WHOLE };

/* Sets `cpus` to a part of the machine and returns its number of cores. The halves of one core are
 * its hardware threads or, failing those, both the whole core. */
int topology_cpu_part(hwloc_topology_t topology, enum cpu_part part, hwloc_cpuset_t cpus);

/* Sets `share` to what one member of a team may run on. Members get whole cores while those last,
 * and together cover `cpus`, so that the small teams of several processes can avoid each other. */
void topology_member_cpus(hwloc_topology_t topology, hwloc_const_cpuset_t cpus, int member,
                          int members, hwloc_cpuset_t share);

/* Confines the calling thread, and every device opened until topology_keep_all, to one member's
 * part of the process's cores. Call both while no device is open. */
status topology_keep_part(int member, int members, orch_error *error);
void topology_keep_all(void);

/* The size of all the last-level caches that serve `cpus`, or 0 if that is not known. */
size_t topology_cache_bytes(hwloc_topology_t topology, hwloc_const_cpuset_t cpus);

/* A bus id as a number that sorts in bus order, or -1. Takes the forms of nvidia-smi
 * ("00000000:0A:00.0") and of lspci ("0a:00.0") too. */
int64_t bus_address(const char *bus_id);

/* Sets `cpus` to the cores nearest a card, or to all where the card or its cores are not there. */
void topology_card_cpus(hwloc_topology_t topology, const char *bus_id, hwloc_cpuset_t cpus);

/* Fills in each card's site from its bus id. */
void topology_find_sites(hwloc_topology_t topology, struct device_description *cards, int count);

/* Adds to the note the NVIDIA cards on the bus that the inventory lacks and that a user would
 * miss. */
void topology_note_missed_cards(hwloc_topology_t topology, struct inventory *inventory);

#endif
