#include "tests/gpusim/driver/counts.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const counter_names[COUNTER_LIMIT] = {
    [COUNT_LAUNCHES] = "launches",
    [COUNT_GRAPH_LAUNCHES] = "graph_launches",
    [COUNT_GRAPH_NODES] = "graph_nodes",
    [COUNT_SKIPPED] = "skipped",
    [COUNT_KERNEL_NANOSECONDS] = "kernel_nanoseconds",
    [COUNT_WAITS] = "waits",
    [COUNT_PACED_WAITS] = "paced_waits",
    [COUNT_BYTES_TO_DEVICE] = "bytes_to_device",
    [COUNT_BYTES_TO_HOST] = "bytes_to_host",
    [COUNT_BYTES_BETWEEN_CARDS] = "bytes_between_cards",
    [COUNT_PAGEABLE_COPIES] = "pageable_copies",
    [COUNT_ALLOCATIONS] = "allocations",
    [COUNT_FREES] = "frees",
    [COUNT_FREES_DURING_TRANSFERS] = "frees_during_transfers",
    [COUNT_FREES_BETWEEN_TRANSFERS] = "frees_between_transfers",
    [COUNT_CONTEXTS_CREATED] = "contexts_created",
    [COUNT_CONTEXTS_DESTROYED] = "contexts_destroyed",
    [COUNT_FAILED_POINTER_QUERIES] = "failed_pointer_queries",
};

static long totals[COUNTER_LIMIT];
static FILE *counts_file, *log_file;

static struct kernel_count {
    char name[NAME_BYTES];
    long launches;
    bool ran_on[CARD_LIMIT];
    struct kernel_count *older;
} * kernels;

/* Each line is one write, so the lines of several processes do not mix. */
static bool open_for_lines(const char *variable, FILE **file)
{
    enum { LINE_LIMIT = 1 << 18 };
    const char *path = getenv(variable);
    if (*file || !path || !*path)
        return true;
    *file = fopen(path, "ae");
    if (!*file)
        return MISUSE(false, "cannot write to '%s': %s", path, strerror(errno));
    setvbuf(*file, zeroed(LINE_LIMIT), _IOLBF, LINE_LIMIT);
    return true;
}

bool start_counting(void)
{
    return open_for_lines("GPUSIM_COUNTS", &counts_file) && open_for_lines("GPUSIM_LOG", &log_file);
}

static void add(const struct card *card, enum counter counter, size_t amount, const char *name)
{
    totals[counter] += (long)amount;
    if (log_file && amount > 0)
        fprintf(log_file, "%d %d %s %zu%s%s\n", getpid(), card->slot, counter_names[counter],
                amount, *name ? " " : "", name);
}

void tally(const struct card *card, enum counter counter, size_t amount)
{
    add(card, counter, amount, "");
}

void tally_kernel_time(const struct card *card, const char *name, double seconds)
{
    add(card, COUNT_KERNEL_NANOSECONDS, (size_t)(1e9 * seconds), name);
}

static struct kernel_count *find_kernel(const char *name)
{
    struct kernel_count *kernel = kernels;
    while (kernel && strcmp(kernel->name, name) != 0)
        kernel = kernel->older;
    return kernel;
}

bool tally_launch(const struct card *card, const char *name)
{
    add(card, COUNT_LAUNCHES, 1, name);
    struct kernel_count *kernel = find_kernel(name);
    if (!kernel) {
        kernel = zeroed(sizeof *kernel);
        snprintf(kernel->name, sizeof kernel->name, "%s", name);
        kernel->older = kernels;
        kernels = kernel;
    }
    kernel->launches++;
    const bool first = !kernel->ran_on[card->slot];
    kernel->ran_on[card->slot] = true;
    return first;
}

long gpusim_count(const char *name)
{
    LOCKED;
    for (int counter = 0; counter < COUNTER_LIMIT; counter++)
        if (strcmp(name, counter_names[counter]) == 0)
            return totals[counter];
    const struct kernel_count *kernel = find_kernel(name);
    return kernel ? kernel->launches : 0;
}

__attribute__((destructor)) static void write_counts(void)
{
    LOCKED;
    if (!counts_file || machine.forked || totals[COUNT_CONTEXTS_CREATED] == 0)
        return;
    fprintf(counts_file, "{\"program\": \"%s\", \"pid\": %d", program_invocation_short_name,
            getpid());
    for (int counter = 0; counter < COUNTER_LIMIT; counter++)
        fprintf(counts_file, ", \"%s\": %ld", counter_names[counter], totals[counter]);
    fputs(", \"kernels\": {", counts_file);
    for (const struct kernel_count *kernel = kernels; kernel; kernel = kernel->older)
        fprintf(counts_file, "\"%s\": %ld%s", kernel->name, kernel->launches,
                kernel->older ? ", " : "");
    fputs("}}\n", counts_file);
}
