/* What happens to work on its way into a stream, whether from a call or from a graph: counts,
 * faults, and noise in its timing. */
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "tests/gpusim/driver/counts.h"
#include "tests/gpusim/driver/graphs.h"

enum { OPERATIONS_A_STALL = 16 };

static CUresult run_fault(struct card *card, const void *data, double *seconds)
{
    (void)card, (void)seconds;
    const enum fault_kind kind = *(const enum fault_kind *)data;
    if (kind == FAULT_CRASH) {
        prctl(PR_SET_DUMPABLE, 0); /* no core file */
        signal(SIGSEGV, SIG_DFL);
        raise(SIGSEGV);
    }
    if (kind == FAULT_POISON) {
        LOCKED;
        poison_process();
    }
    return kind == FAULT_WATCHDOG ? CUDA_ERROR_LAUNCH_TIMEOUT : CUDA_ERROR_LAUNCH_FAILED;
}

/* Queued like the kernel, so that the error surfaces at a later call. */
static void queue_faults(CUstream stream, struct work *work)
{
    static const enum fault_kind fatal[] = {FAULT_CRASH, FAULT_POISON, FAULT_ERROR, FAULT_WATCHDOG};
    const struct card *card = stream->handle.card;
    for (int index = 0; index < COUNT_OF(fatal); index++)
        if (fault_strikes_launch(card, fatal[index], work->name, work->items))
            enqueue_work(stream, (struct work){run_fault, &fatal[index], sizeof *fatal});
    if (fault_strikes_launch(card, FAULT_HANG, work->name, work->items))
        enqueue_hang(stream);
    if (fault_strikes_launch(card, FAULT_ZEROS, work->name, work->items))
        work->run = work->run_storing_zeros;
}

static void prepare_launch(CUstream stream, struct work *work)
{
    const struct card *card = stream->handle.card;
    if (tally_launch(card, work->name))
        work->delay += 1e-6 * (double)card->options.cold;
    if (work->run_storing_zeros)
        queue_faults(stream, work);
    if (fault_strikes_launch(card, FAULT_SKIP, work->name, work->items)) {
        tally(card, COUNT_SKIPPED, 1);
        work->run = work->estimate;
    }
}

static void add_noise(struct card *card, struct work *work)
{
    work->slowing = 0.01 * (double)card->options.jitter * erand48(card->random);
    if (erand48(card->random) * OPERATIONS_A_STALL < 1)
        work->delay += 1e-6 * (double)card->options.stall * erand48(card->random);
}

void submit_work(CUstream stream, struct work work)
{
    if (stream->capture) {
        capture_work(stream, &work);
        return;
    }
    if (work.name)
        prepare_launch(stream, &work);
    tally(stream->handle.card, work.traffic, work.traffic_bytes);
    add_noise(stream->handle.card, &work);
    enqueue_work(stream, work);
}
