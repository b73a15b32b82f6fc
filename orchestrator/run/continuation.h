/* What one process hands the next when a GPU is lost or removed: the folder, the time used and the
 * losses. */
#ifndef ORCHESTRATOR_RUN_CONTINUATION_H
#define ORCHESTRATOR_RUN_CONTINUATION_H

#include "devices/calibration/machine.h"
#include "orchestrator/outcome/events.h"
#include "orchestrator/store/folder.h"
#include "support/text.h"

/* All zeros in the first process. */
struct continuation {
    struct text folder;   /* empty if the run had none yet */
    int descriptor, lock; /* of that, in the process that gave it */
    double seconds;
    struct event_log losses;
    int64_t rescued_step; /* of a checkpoint that was saved after a loss, with no third opinion */
    struct text devices;  /* those lost so far, by bus id, comma-separated */
};

/* Reads the options' continuation, if there is one, and takes the time used from their limit. Free
 * it in any case. */
status continuation_read(struct continuation *continuation, orch_options *options,
                         orch_error *error);

/* Adds the losses to a run's events, unless it has them. */
status continuation_add_events(const struct continuation *continuation, struct event_log *log,
                               orch_error *error);

/* Notes that the device was lost by one step, for the `reason`, and that the run goes on from
 * another. Nothing, if that is known: two lanes may share a card. */
void continuation_add_loss(struct continuation *continuation, const struct machine_device *device,
                           int64_t lost_by, int64_t goes_on_from, const char *reason);

/* Likewise for one that got `what` wrong. */
void continuation_add_removal(struct continuation *continuation,
                              const struct machine_device *device, int64_t found_by,
                              int64_t goes_on_from, const char *what);

/* For the next process, after `seconds` more. The caller frees it; NULL if memory runs out. */
char *continuation_text(const struct continuation *continuation, const struct output_folder *folder,
                        double seconds);

void continuation_free(struct continuation *continuation);

#endif
