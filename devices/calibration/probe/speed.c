/* How fast a device computes and moves memory. A probe starts small and doubles until its timing is
 * clear, so that it suits any device and stays far from a display's watchdog. */
#include <math.h>
#include <stdlib.h>

#include "devices/calibration/arguments.h"
#include "devices/calibration/bandwidth.h"
#include "devices/calibration/probe/probes.h"
#include "support/common.h"

enum {
    TRIAL_REPEATS = 2,
    LEAST_ROUNDS = 8,
    CARD_ROWS = 4096, /* a million threads: several times what the largest card holds at once */
    THREAD_ROWS = 2,
    MOST_ROUNDS = 1 << 15, /* the sums stay exact in a float */
    MEBIBYTE = 1 << 20,
};

struct growing_probe {
    /* Does work in proportion to `size`, and gives its rate. */
    status (*run)(const struct growing_probe *, int64_t size, int repeats, struct timing *,
                  struct probe_answer *);
    const struct probe *probe;
    orch_tier tier;
    int64_t first_size, filling_size, last_size;
    double long_enough; /* seconds of a launch that fills the device */
};

/* A device that is not yet full does twice the work in the same time. Once launches keep the host
 * waiting, a rate that repeats and no longer rises is the answer. */
static bool is_clear(const struct timing *timing, double rate, double previous_rate)
{
    const bool settled = timing->spread < 0.01 && fabs(rate - previous_rate) < 0.01 * rate;
    return timing->wall_seconds > (settled ? 0.004 : 0.25);
}

static status grow(const struct growing_probe *growing, int repeats, struct probe_answer *answer)
{
    struct timing timing;
    int64_t size = growing->first_size;
    for (double previous_rate = 0; size < growing->last_size; size *= 2) {
        TRY(growing->run(growing, size, TRIAL_REPEATS, &timing, answer));
        if (size >= growing->filling_size && timing.seconds >= growing->long_enough)
            break;
        if (is_clear(&timing, answer->rate, previous_rate))
            return STATUS_OK;
        previous_rate = answer->rate;
    }
    size = MIN(size, growing->last_size);
    if (!growing->probe->device->capabilities
             .is_host) /* an idle card's clocks take a while to rise */
        TRY(growing->run(growing, size, 4 * repeats, &timing, answer));
    return growing->run(growing, size, repeats, &timing, answer);
}

struct chains {
    int rows, rounds;
    void *memory; /* the seeds, then the sums */
    void *host;   /* the same */
};

/* With a factor and a term of 1, which the compiler cannot know, every step of every chain adds
 * exactly 1 to its item's sum. */
static status check_sums(orch_tier tier, const struct chains *chains, orch_error *error)
{
    const double gained =
        RATE_CHAINS * ((RATE_CHAINS - 1) / 2.0 + (double)chains->rounds * RATE_STEPS);
    for (int item = 0; item < chains->rows * PROBE_ROW; item++) {
        const double sum = tier_get(tier, chains->host, (size_t)PROBE_ROW + (size_t)item);
        const double expected = RATE_CHAINS * (item % PROBE_ROW) + gained;
        if (sum != expected)
            return FAIL(error, STATUS_CHECK_FAILED,
                        "wrong answers: the timed kernel gave %.17g, not %.17g", sum, expected);
    }
    return STATUS_OK;
}

static status time_chains(const struct probe *probe, orch_tier tier, struct chains *chains,
                          int repeats, struct timing *timing, orch_error *error)
{
    struct device *device = probe->device;
    const struct kernel *kernel = NULL;
    TRY(device->ops->find_kernel(device, &probe_arithmetic_module, tier, "probe_rate", &kernel,
                                 error));
    const size_t row_bytes = PROBE_ROW * tier_bytes(tier);
    const size_t bytes = (size_t)(chains->rows + 1) * row_bytes;
    chains->host = calloc(1, bytes);
    if (!chains->host)
        return OUT_OF_MEMORY(error);
    for (int x = 0; x < PROBE_ROW; x++)
        tier_set(tier, chains->host, (size_t)x, x);
    TRY(device->ops->allocate(device, bytes, &chains->memory, error));
    TRY(device_upload(device, probe->stream, chains->memory, chains->host, bytes, error));

    const struct rate_arguments none = {chains->memory, (char *)chains->memory + row_bytes,
                                        constant_of(1), constant_of(1), 0};
    struct rate_arguments all = none;
    all.rounds = chains->rounds;
    const struct launch work = {kernel, {PROBE_ROW, chains->rows, 1}, &all, sizeof all, TEAM_COST};
    const struct launch idle = {kernel, idle_extent(device), &none, sizeof none, TEAM_COST};
    TRY(timing_measure(device, probe->stream, &work, &idle, repeats, timing, error));
    TRY(device_download(device, probe->stream, chains->host, chains->memory, bytes, error));
    return check_sums(tier, chains, error);
}

/* Size goes into rows until they fill the device, and from there on into rounds. */
static status run_chains(const struct growing_probe *growing, int64_t size, int repeats,
                         struct timing *timing, struct probe_answer *answer)
{
    struct device *device = growing->probe->device;
    struct chains chains = {.rows = (int)MIN(size, growing->filling_size)};
    chains.rounds = LEAST_ROUNDS * (int)(size / chains.rows);
    const status result =
        time_chains(growing->probe, growing->tier, &chains, repeats, timing, &answer->error);
    device->ops->release(device, chains.memory);
    free(chains.host);
    TRY(result);
    const double steps = (double)chains.rows * PROBE_ROW * chains.rounds * RATE_STEPS * RATE_CHAINS;
    answer->rate = 2e-9 * steps / timing->seconds;
    answer->spread = timing->spread;
    return STATUS_OK;
}

status probe_arithmetic_rate(const struct probe *probe, orch_tier tier, struct probe_answer *answer)
{
    const bool cpu = probe->device->capabilities.is_host;
    const int rows = cpu ? THREAD_ROWS * probe->device->threads : CARD_ROWS;
    const struct growing_probe growing = {.run = run_chains,
                                          .probe = probe,
                                          .tier = tier,
                                          .first_size = cpu ? rows : 1,
                                          .filling_size = rows,
                                          .last_size = (int64_t)rows * MOST_ROUNDS / LEAST_ROUNDS,
                                          .long_enough = probe->thorough ? 0.01 : 0.001};
    return grow(&growing, probe->thorough ? 15 : 7, answer);
}

static status run_sweep(const struct growing_probe *growing, int64_t bytes, int repeats,
                        struct timing *timing, struct probe_answer *answer)
{
    struct bandwidth bandwidth;
    TRY(bandwidth_measure(growing->probe->device, growing->probe->stream, (size_t)bytes, repeats,
                          &bandwidth, &answer->error));
    *timing = bandwidth.timing;
    answer->rate = bandwidth.gbs;
    answer->spread = bandwidth.spread;
    answer->launch_seconds = timing->launch_seconds;
    return STATUS_OK;
}

/* The last size is well beyond any cache. A CPU starts there, and a card past its own, because the
 * rate is steady within a cache too. A device that is short of memory gets a smaller one. */
status probe_memory(const struct probe *probe, struct probe_answer *answer)
{
    const bool cpu = probe->device->capabilities.is_host;
    int64_t bytes = (int64_t)MEBIBYTE * (cpu ? 128 + 16 * probe->device->threads : 512);
    const int64_t past_cache = MAX(2 * (int64_t)probe->device->capabilities.cache_bytes, 1 << 16);
    for (;; bytes /= 2) {
        const struct growing_probe growing = {.run = run_sweep,
                                              .probe = probe,
                                              .first_size = cpu ? bytes : MIN(past_cache, bytes),
                                              .filling_size = bytes,
                                              .last_size = bytes};
        const status result = grow(&growing, probe->thorough ? 15 : 5, answer);
        if (result != STATUS_BAD_INPUT || bytes < MEBIBYTE / 16)
            return result;
    }
}
