#include "orchestrator/run/rescue.h"

#include <stdio.h>

#include "orchestrator/run/own_files.h"
#include "support/common.h"

#define SECONDS_BETWEEN_LOOKS 0.1 /* each may be a call to a file server */

static status change_folder(struct saving *saving, struct trajectory *trajectory, orch_error *error)
{
    const struct run_case *run_case = &trajectory->plan->run_case;
    orch_error ignored;
    saving_finish(saving, trajectory, STATUS_OK, &ignored);
    if (!*saving->lost_folder)
        snprintf(saving->lost_folder, sizeof saving->lost_folder, "%s", saving->folder->name);
    saving->step = -1;
    saving->last = false;
    saving->under_way = false;
    TRY(spool_restart(trajectory->lanes->worker->workspace.spool, error));
    TRY(output_folder_replace(saving->folder, run_case->name, error));
    return own_files_write_settings(saving->folder->path, run_case, saving->policy, error);
}

bool rescue_is_needed(struct saving *saving, struct trajectory *trajectory)
{
    const double now = wall_seconds();
    if (now < saving->next_look)
        return false;
    saving->next_look = now + SECONDS_BETWEEN_LOOKS;
    if (!output_folder_is_lost(saving->folder))
        return false;
    orch_error tried_again_at_the_end;
    change_folder(saving, trajectory, &tried_again_at_the_end);
    return true;
}

static bool lanes_are_in_step(const struct trajectory *trajectory)
{
    for (int lane = 0; lane < trajectory->plan->moving; lane++)
        if (trajectory->lanes[lane].instance.step != trajectory->step)
            return false;
    return true;
}

/* A write that fails ends the loop before the check has settled, so a snapshot is then better. */
static status save_state(struct saving *saving, const struct snapshot *trusted,
                         struct trajectory *trajectory, status so_far, const orch_error *cause,
                         orch_error *error)
{
    if (output_folder_is_lost(saving->folder))
        TRY(change_folder(saving, trajectory, error));
    if (saving->step >= 0 || so_far == STATUS_DEVICE_LOST)
        return STATUS_OK;
    if (so_far != STATUS_OK && trusted && trusted->step > 0)
        return saving_save_snapshot(saving, trusted, trajectory, error);
    const bool only_output_failed = so_far == STATUS_SYSTEM_FAILED && !*cause->device;
    if (so_far != STATUS_OK && !(only_output_failed && lanes_are_in_step(trajectory)))
        return STATUS_OK;
    return saving_finish(saving, trajectory, saving_begin(saving, trajectory, error), error);
}

status rescue_finish(struct saving *saving, const struct snapshot *trusted,
                     struct trajectory *trajectory, status so_far, orch_error *error)
{
    if (!*saving->lost_folder && !output_folder_is_lost(saving->folder))
        return so_far;
    orch_error news;
    if (save_state(saving, trusted, trajectory, so_far, error, &news) != STATUS_OK)
        error_prefix(&news, "The state could not be saved elsewhere: ");
    else if (saving->step < 0)
        error_set(&news, "What is left is in %s", saving->folder->name);
    else
        error_set(&news, "Step %lld is saved in another; go on with --resume --out %s",
                  (long long)saving->step, saving->folder->name);
    error_prefix(&news, "the folder %s, or its lock, was removed during the run. ",
                 saving->lost_folder);
    if (so_far == STATUS_OK || (so_far == STATUS_SYSTEM_FAILED && !*error->device)) {
        *error = news;
        return STATUS_SYSTEM_FAILED;
    }
    orch_warn(trajectory->lanes->warnings, "%s", news.message);
    return so_far;
}
