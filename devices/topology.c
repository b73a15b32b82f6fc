#include "devices/topology.h"

#include <ctype.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <hwloc/glibc-sched.h>
#ifdef _OPENMP
#include <omp.h>
#endif

#include "support/common.h"

/* Binding a thread narrows the mask that it and its children see, so the mask is read only once,
 * before anything is bound. Ranks on one host each keep a part of it for a run. */
static cpu_set_t starting_mask, kept_part;

static void read_starting_mask(void)
{
    if (sched_getaffinity(getpid(), sizeof starting_mask, &starting_mask) != 0)
        CPU_ZERO(&starting_mask);
#ifdef _OPENMP
    /* Under OMP_PROC_BIND the runtime has bound the first thread before main began. */
    for (int place = 0; place < omp_get_num_places(); place++) {
        int cpus[CPU_SETSIZE];
        const int count = omp_get_place_num_procs(place);
        if (count > CPU_SETSIZE)
            continue;
        omp_get_place_proc_ids(place, cpus);
        for (int index = 0; index < count; index++)
            CPU_SET(cpus[index], &starting_mask);
    }
#endif
}

void topology_process_cpus(cpu_set_t *mask)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_starting_mask);
    *mask = CPU_COUNT(&kept_part) > 0 ? kept_part : starting_mask;
}

static void keep_starting_mask(hwloc_topology_t topology)
{
    cpu_set_t cpus;
    topology_process_cpus(&cpus);

    hwloc_cpuset_t mask = hwloc_bitmap_alloc();
    if (!mask)
        return;
    hwloc_cpuset_from_glibc_sched_affinity(topology, mask, &cpus, sizeof cpus);
    if (!hwloc_bitmap_iszero(mask))
        hwloc_topology_restrict(topology, mask, HWLOC_RESTRICT_FLAG_ADAPT_IO);
    hwloc_bitmap_free(mask);
}

/* hwloc loads its plugins again whenever no topology is left, which takes milliseconds. */
static void keep_plugins_loaded(void)
{
    static hwloc_topology_t kept;
    hwloc_topology_init(&kept);
}

status topology_load(const char *xml_path, enum topology_detail detail, hwloc_topology_t *topology,
                     orch_error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, keep_plugins_loaded);
    if (hwloc_topology_init(topology) != 0)
        return OUT_OF_MEMORY(error);

    /* Linux's own files tell all that is needed. These would start CUDA, reach for a display, leak
     * (pci), or move the thread over every core, in the mask or not (x86). */
    static const char *const unwanted[] = {"cuda", "nvml",      "opencl", "gl",
                                           "rsmi", "levelzero", "pci",    "x86"};
    for (int index = 0; index < COUNT_OF(unwanted); index++)
        hwloc_topology_set_components(*topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST,
                                      unwanted[index]);
    if (detail == TOPOLOGY_CARDS)
        hwloc_topology_set_io_types_filter(*topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);

    if ((xml_path && hwloc_topology_set_xml(*topology, xml_path) != 0) ||
        hwloc_topology_load(*topology) != 0) {
        error_set(error, "hwloc cannot read the layout of %s: %s",
                  xml_path ? xml_path : "this machine", strerror(errno));
        hwloc_topology_destroy(*topology);
        *topology = NULL;
        return xml_path ? STATUS_BAD_INPUT : STATUS_SYSTEM_FAILED;
    }
    if (hwloc_topology_is_thissystem(*topology))
        keep_starting_mask(*topology);
    return STATUS_OK;
}

/* Deals out the cores among `cpus`, or their hardware threads if the cores are too few. */
void topology_member_cpus(hwloc_topology_t topology, hwloc_const_cpuset_t cpus, int member,
                          int members, hwloc_cpuset_t share)
{
    hwloc_obj_type_t unit = HWLOC_OBJ_CORE;
    if (hwloc_get_nbobjs_inside_cpuset_by_type(topology, cpus, unit) < members)
        unit = HWLOC_OBJ_PU;
    const int units = hwloc_get_nbobjs_inside_cpuset_by_type(topology, cpus, unit);
    if (units < members) {
        hwloc_bitmap_copy(share, cpus);
        return;
    }
    hwloc_bitmap_zero(share);
    for (int index = (member * units + members - 1) / members;
         index < ((member + 1) * units + members - 1) / members; index++)
        hwloc_bitmap_or(
            share, share,
            hwloc_get_obj_inside_cpuset_by_type(topology, cpus, unit, (unsigned)index)->cpuset);
}

status topology_keep_part(int member, int members, orch_error *error)
{
    hwloc_topology_t topology;
    TRY(topology_load(NULL, TOPOLOGY_CORES, &topology, error));
    hwloc_cpuset_t part = hwloc_bitmap_alloc();
    if (part) {
        topology_member_cpus(topology, hwloc_topology_get_topology_cpuset(topology), member,
                             members, part);
        hwloc_cpuset_to_glibc_sched_affinity(topology, part, &kept_part, sizeof kept_part);
        hwloc_set_cpubind(topology, part, HWLOC_CPUBIND_THREAD);
    }
    hwloc_bitmap_free(part);
    hwloc_topology_destroy(topology);
    return part ? STATUS_OK : OUT_OF_MEMORY(error);
}

void topology_keep_all(void)
{
    CPU_ZERO(&kept_part);
}

int topology_cpu_part(hwloc_topology_t topology, enum cpu_part part, hwloc_cpuset_t cpus)
{
    hwloc_const_cpuset_t all = hwloc_topology_get_topology_cpuset(topology);
    if (part == CPU_WHOLE)
        hwloc_bitmap_copy(cpus, all);
    else
        topology_member_cpus(topology, all, (int)part, 2, cpus);
    const int cores = hwloc_get_nbobjs_inside_cpuset_by_type(topology, cpus, HWLOC_OBJ_CORE);
    return cores > 0 ? cores : hwloc_bitmap_weight(cpus);
}

size_t topology_cache_bytes(hwloc_topology_t topology, hwloc_const_cpuset_t cpus)
{
    size_t bytes = 0;
    for (int level = HWLOC_OBJ_L5CACHE; level >= HWLOC_OBJ_L1CACHE && bytes == 0; level--)
        for (hwloc_obj_t cache = NULL; (cache = hwloc_get_next_obj_covering_cpuset_by_type(
                                            topology, cpus, (hwloc_obj_type_t)level, cache));)
            bytes += cache->attr->cache.size;
    return bytes;
}

int64_t bus_address(const char *bus_id)
{
    const bool has_domain = strchr(bus_id, ':') != strrchr(bus_id, ':');
    static const struct {
        int bits;
        char separator;
    } fields[] = {{32, ':'}, {8, ':'}, {5, '.'}, {3, '\0'}};
    int64_t address = 0;
    for (int field = has_domain ? 0 : 1; field < COUNT_OF(fields); field++) {
        char *end = NULL;
        const unsigned long long value = strtoull(bus_id, &end, 16);
        if (!isxdigit((unsigned char)*bus_id) || *end != fields[field].separator ||
            value >> fields[field].bits)
            return -1;
        address = address << fields[field].bits | (int64_t)value;
        bus_id = end + 1;
    }
    return address;
}

void topology_card_cpus(hwloc_topology_t topology, const char *bus_id, hwloc_cpuset_t cpus)
{
    hwloc_obj_t card = hwloc_get_pcidev_by_busidstring(topology, bus_id);
    hwloc_obj_t host = card ? hwloc_get_non_io_ancestor_obj(topology, card) : NULL;
    if (host && !hwloc_bitmap_iszero(host->cpuset))
        hwloc_bitmap_copy(cpus, host->cpuset);
    else
        hwloc_bitmap_copy(cpus, hwloc_topology_get_topology_cpuset(topology));
}

static void format_bus_id(const struct hwloc_pcidev_attr_s *pci, char *bus_id)
{
    snprintf(bus_id, BUS_ID_SIZE, "%04x:%02x:%02x.%x", (unsigned)pci->domain & 0xfffffU, pci->bus,
             pci->dev, pci->func & 0xfU);
}

/* hwloc's own search for a common ancestor crashes on cards at unequal depths. */
static bool is_behind(hwloc_obj_t object, hwloc_obj_t bridge)
{
    while (object && object != bridge)
        object = object->parent;
    return object != NULL;
}

/* Host bridges do not count: behind one, each root port has lanes of its own. */
static bool is_pci_bridge(hwloc_obj_t object)
{
    return object && object->type == HWLOC_OBJ_BRIDGE &&
           object->attr->bridge.upstream_type == HWLOC_OBJ_BRIDGE_PCI;
}

static struct card_site site_of(hwloc_topology_t topology, const hwloc_obj_t *cards, int count,
                                int own)
{
    struct card_site site = {.numa_node = -1};
    if (!cards[own])
        return site;
    hwloc_const_nodeset_t nodes = hwloc_get_non_io_ancestor_obj(topology, cards[own])->nodeset;
    if (hwloc_bitmap_weight(nodes) == 1)
        site.numa_node = hwloc_bitmap_first(nodes);
    site.link_gbs = cards[own]->attr->pcidev.linkspeed;

    for (hwloc_obj_t bridge = cards[own]->parent; is_pci_bridge(bridge) && !site.shared_with;
         bridge = bridge->parent)
        for (int other = 0; other < count; other++)
            if (other != own && is_behind(cards[other], bridge)) {
                site.shared_with |= UINT32_C(1) << other;
                format_bus_id(&bridge->attr->bridge.upstream.pci, site.bridge);
            }
    return site;
}

void topology_find_sites(hwloc_topology_t topology, struct device_description *cards, int count)
{
    hwloc_obj_t objects[MAX_CARDS];
    for (int card = 0; card < count; card++)
        objects[card] = hwloc_get_pcidev_by_busidstring(topology, cards[card].bus_id);
    for (int card = 0; card < count; card++)
        cards[card].site = site_of(topology, objects, count, card);
}

static bool is_nvidia_card(const struct hwloc_pcidev_attr_s *pci)
{
    return pci->vendor_id == 0x10de && (pci->class_id == 0x0300 || pci->class_id == 0x0302);
}

static bool is_volta(const struct hwloc_pcidev_attr_s *pci)
{
    return pci->device_id >= 0x1d80 && pci->device_id <= 0x1dff;
}

static bool is_listed(const struct inventory *inventory, const char *bus_id)
{
    for (int index = 0; index < inventory->count; index++)
        if (bus_address(inventory->devices[index].bus_id) == bus_address(bus_id))
            return true;
    return false;
}

/* A container or a batch job sees other people's cards on the bus. So a card is missed only if the
 * driver shows none at all, or if it is a Volta, which recent drivers ignore, and none is shown. */
void topology_note_missed_cards(hwloc_topology_t topology, struct inventory *inventory)
{
    bool driver_works = false;
    for (int index = 0; index < inventory->count; index++) {
        if (inventory->devices[index].compute_capability == 70)
            return;
        driver_works |= inventory->devices[index].compute_capability > 0;
    }
    for (hwloc_obj_t card = hwloc_get_next_pcidev(topology, NULL); card;
         card = hwloc_get_next_pcidev(topology, card)) {
        const struct hwloc_pcidev_attr_s *pci = &card->attr->pcidev;
        char bus_id[BUS_ID_SIZE];
        format_bus_id(pci, bus_id);
        if (!is_nvidia_card(pci) || is_listed(inventory, bus_id) ||
            (driver_works && !is_volta(pci)))
            continue;

        const size_t used = strlen(inventory->note);
        snprintf(inventory->note + used, sizeof inventory->note - used,
                 "%sthe NVIDIA card at %s is not in use%s", used ? "; " : "", bus_id,
                 is_volta(pci) ? ": a Volta card needs the proprietary kernel module, not the open "
                                 "one, of a driver from 525 to 580"
                               : "");
        inventory->cards_missed = true;
        return;
    }
}
