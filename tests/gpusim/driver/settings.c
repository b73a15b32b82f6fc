/* The cards and faults that the environment asks for; docs/building.md has the syntax. */
#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "meson/cuda/toolkit.h"
#include "tests/gpusim/driver/machine.h"

#define GIB ((size_t)1 << 30)

/* Data-sheet figures. The Titan V poses as the oldest card that the toolkit can build for. */
static const struct profile profiles[] = {
    {"rtx3090", "NVIDIA GeForce RTX 3090", 86, 82, 1536, 64, 24 * GIB, 17.79e12, 936e9, 25e9},
    {"titanv", "NVIDIA TITAN V", TOOLKIT_PTX_ARCHITECTURE, 80, 2048, 2, 12 * GIB, 7.45e12, 653e9,
     12e9, true},
    {"rtx4090", "NVIDIA GeForce RTX 4090", 89, 128, 1536, 64, 24 * GIB, 41.29e12, 1008e9, 25e9},
    {"h100", "NVIDIA H100 80GB HBM3", 90, 132, 2048, 2, 80 * GIB, 33.45e12, 3350e9, 50e9, true},
};

static const char *const fault_names[FAULT_KIND_COUNT] = {
    [FAULT_POISON] = "poison",
    [FAULT_POISON_LOAD] = "poison-load",
    [FAULT_ZEROS] = "zeros",
    [FAULT_CRASH] = "crash",
    [FAULT_HANG] = "hang",
    [FAULT_ERROR] = "error",
    [FAULT_WATCHDOG] = "watchdog",
    [FAULT_NCCL_INIT_HANG] = "nccl-init-hang",
    [FAULT_NCCL_HANG] = "nccl-hang",
    [FAULT_NCCL_ZEROS] = "nccl-zeros",
    [FAULT_PEER_HANG] = "peer-hang",
    [FAULT_PEER_ZEROS] = "peer-zeros",
    [FAULT_NCCL_FREE_HANG] = "nccl-free-hang",
    [FAULT_NCCL_ABORT_TOGETHER] = "nccl-abort-together",
    [FAULT_CUFFT_ERROR] = "cufft-error",
    [FAULT_CUBLAS_ERROR] = "cublas-error",
    [FAULT_GRAPHS_MISSING] = "graphs-missing",
    [FAULT_CAPTURE_REFUSED] = "capture-refused",
    [FAULT_INSTANTIATE_REFUSED] = "instantiate-refused",
    [FAULT_SANITIZER] = "sanitizer",
    [FAULT_SKIP] = "skip",
};

/* A count, with K, M or G for powers of 1024. Negative if it is none. */
static long read_count(const char *text)
{
    static const char units[] = "KMG";
    char *end = NULL;
    const long count = strtol(text, &end, 10);
    if (end == text || count < 0)
        return -1;
    if (!*end)
        return count;
    const char *unit = strchr(units, *end);
    const int shift = unit ? 10 * (int)(unit - units + 1) : 0;
    return unit && !end[1] && count < 1L << (50 - shift) ? count << shift : -1;
}

static bool read_card_option(char *value, struct card_options *options)
{
    const struct {
        const char *name;
        long *place, least;
    } known[] = {
        {"memory", &options->memory, 1},
        {"sm", &options->architecture, 1},
        {"held", &options->held},
        {"context", &options->overheads[OVERHEAD_CONTEXT]},
        {"cufft", &options->overheads[OVERHEAD_CUFFT]},
        {"cublas", &options->overheads[OVERHEAD_CUBLAS]},
        {"nccl", &options->overheads[OVERHEAD_NCCL]},
        {"l2", &options->cache},
        {"jitter", &options->jitter},
        {"stall", &options->stall},
        {"seed", &options->seed},
        {"cold", &options->cold},
        {"start", &options->start},
    };
    const char *option = strsep(&value, "=");
    const long count = value ? read_count(value) : -1;
    for (int index = 0; index < COUNT_OF(known); index++)
        if (strcmp(option, known[index].name) == 0 && count >= known[index].least) {
            *known[index].place = count;
            return true;
        }
    return MISUSE(false,
                  "bad option '%s' for a card: write memory=64M, or another that "
                  "scripts/gpusim --help lists",
                  option);
}

/* The overheads that were not given shrink with the card, so that a tiny one is still of use. */
static void apply_options(struct card *card)
{
    static const double usual_mebibytes[OVERHEAD_COUNT] = {[OVERHEAD_CONTEXT] = 400,
                                                           [OVERHEAD_CUFFT] = 64,
                                                           [OVERHEAD_CUBLAS] = 64,
                                                           [OVERHEAD_NCCL] = 256};
    struct card_options *options = &card->options;
    const double scale = fmin(1, (double)options->memory / (double)card->profile.memory);
    for (int overhead = 0; overhead < OVERHEAD_COUNT; overhead++)
        if (options->overheads[overhead] < 0)
            options->overheads[overhead] = (long)ldexp(scale * usual_mebibytes[overhead], 20);
    card->profile.memory = (size_t)options->memory;
    card->profile.architecture = (int)options->architecture;
    const uint64_t mixed =
        (uint64_t)(options->seed * CARD_LIMIT + card->slot + 1) * 0x9E3779B97F4A7C15;
    memcpy(card->random, &mixed, sizeof card->random);
}

static bool read_card(char *fields)
{
    const char *key = strsep(&fields, ":");
    int model = 0;
    while (model < COUNT_OF(profiles) && strcmp(key, profiles[model].key) != 0)
        model++;
    if (model == COUNT_OF(profiles))
        return MISUSE(false, "no card is called '%s': use rtx3090, titanv, rtx4090 or h100", key);
    if (machine.card_count == CARD_LIMIT)
        return MISUSE(false, "at most %d cards can be simulated", CARD_LIMIT);

    struct card card = {.profile = profiles[model], .slot = machine.card_count};
    card.options = (struct card_options){(long)card.profile.memory, card.profile.architecture,
                                         .overheads = {-1, -1, -1, -1}};
    while (fields)
        if (!read_card_option(strsep(&fields, ":"), &card.options))
            return false;
    if (card.options.held > card.options.memory)
        return MISUSE(false, "others cannot hold more memory than a card has");
    apply_options(&card);
    machine.cards[machine.card_count++] = card;
    return true;
}

static bool read_fault_option(char *value, struct fault *fault)
{
    const char *option = strsep(&value, "=");
    const bool is_pattern = strcmp(option, "kernel") == 0 || strcmp(option, "call") == 0;
    if (value && is_pattern && strlen(value) + 3 <= sizeof fault->pattern)
        return snprintf(fault->pattern, sizeof fault->pattern, "*%s*", value) > 0;
    const long count = value ? read_count(value) : -1;
    if (count >= 0 && strcmp(option, "over") == 0) {
        fault->over = count;
        return true;
    }
    if (count < 0 || strcmp(option, "after") != 0)
        return MISUSE(
            false, "bad option '%s' for a fault: write kernel=GLOB, call=GLOB, after=N or over=N",
            option);
    for (int slot = 0; slot < CARD_LIMIT; slot++)
        fault->spared[slot] = count;
    return true;
}

static bool read_fault(char *fields)
{
    const char *card = strsep(&fields, ":");
    const char *kind = fields ? strsep(&fields, ":") : "";
    struct fault fault = {.slot = (int)read_count(card), .pattern = "*"};
    if (strcmp(card, "all") != 0 && (fault.slot < 0 || fault.slot >= machine.card_count))
        return MISUSE(false, "a fault starts with a card's number or 'all', not '%s'", card);
    while (fault.kind < FAULT_KIND_COUNT && strcmp(kind, fault_names[fault.kind]) != 0)
        fault.kind++;
    if (fault.kind == FAULT_KIND_COUNT)
        return MISUSE(false, "no fault is called '%s': see scripts/gpusim --help", kind);
    if (machine.fault_count == FAULT_LIMIT)
        return MISUSE(false, "at most %d faults can be simulated", FAULT_LIMIT);

    while (fields)
        if (!read_fault_option(strsep(&fields, ":"), &fault))
            return false;
    if (fault.kind == FAULT_SKIP)
        machine.blank = 0; /* what a skipped launch would have written must not be NaN */
    machine.faults[machine.fault_count++] = fault;
    return true;
}

static bool read_visible(char *number)
{
    const long slot = read_count(number);
    if (slot < 0 || slot >= machine.card_count)
        return false;
    for (int index = 0; index < machine.visible_count; index++)
        if (machine.visible[index]->slot == slot)
            return false;
    machine.visible[machine.visible_count++] = &machine.cards[slot];
    return true;
}

/* Stops at the first item that `read_item` refuses. */
static bool read_list(const char *variable, const char *otherwise, bool (*read_item)(char *))
{
    const char *setting = getenv(variable);
    char *list = strdup(setting ? setting : otherwise);
    bool good = list != NULL;
    for (char *rest = list; good && rest && *rest;)
        good = read_item(strsep(&rest, ","));
    free(list);
    return good;
}

bool read_settings(void)
{
    machine.card_count = machine.fault_count = machine.visible_count = 0;
    machine.blank = UINT64_MAX;
    if (!read_list("GPUSIM_CARDS", "rtx3090,titanv", read_card) ||
        !read_list("GPUSIM_FAULTS", "", read_fault))
        return false;
    if (driver_version() < 1000)
        return MISUSE(false, "write the driver's version as CUDA counts, such as 12020 for 12.2");
    /* As in CUDA, a bad entry only ends the list. */
    read_list("CUDA_VISIBLE_DEVICES", "0,1,2,3,4,5,6,7", read_visible);
    return true;
}

int driver_version(void)
{
    const char *setting = getenv("GPUSIM_DRIVER");
    return setting && *setting ? (int)read_count(setting) : TOOLKIT_VERSION;
}

bool library_serves(const struct card *card)
{
    return card->profile.architecture >= TOOLKIT_PTX_ARCHITECTURE;
}

static bool threatens(const struct fault *fault, const struct card *card, enum fault_kind kind)
{
    return fault->kind == kind && (fault->slot < 0 || fault->slot == card->slot);
}

bool fault_strikes(const struct card *card, enum fault_kind kind, const char *subject)
{
    return fault_strikes_launch(card, kind, subject, INFINITY);
}

bool fault_strikes_launch(const struct card *card, enum fault_kind kind, const char *name,
                          double items)
{
    bool strikes = false;
    for (struct fault *fault = machine.faults; fault < machine.faults + machine.fault_count;
         fault++)
        if (threatens(fault, card, kind) && items > (double)fault->over &&
            fnmatch(fault->pattern, name, 0) == 0)
            strikes |= fault->spared[card->slot]-- <= 0;
    return strikes;
}

bool has_fault(const struct card *card, enum fault_kind kind)
{
    for (int index = 0; index < machine.fault_count; index++)
        if (threatens(&machine.faults[index], card, kind))
            return true;
    return false;
}
