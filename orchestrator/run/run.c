#include "orchestrator/run/run.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "orchestrator/lanes/recording.h"
#include "orchestrator/plan/describe.h"
#include "orchestrator/plan/recall.h"
#include "orchestrator/run/coarse_runs.h"
#include "orchestrator/run/conclusion.h"
#include "orchestrator/run/continuation.h"
#include "orchestrator/run/own_files.h"
#include "orchestrator/run/removal.h"
#include "orchestrator/run/rescue.h"
#include "orchestrator/run/resume.h"
#include "orchestrator/store/clearing.h"
#include "orchestrator/store/folder.h"
#include "support/common.h"
#include "support/files.h"

/* Only this file sees the whole. Each part is handed what it needs. */
struct run {
    struct continuation continuation;
    struct plan plan;
    struct text advice;
    struct output_folder folder;
    struct lane_set set;
    struct trajectory trajectory;
    struct snapshots snapshots;
    struct saving saving;
    struct timing_sheet timing;
    struct loop loop;
    int64_t resumed_from;
    char first_name[PATH_MAX]; /* of the folder, for warnings from any thread */
    bool started_afresh;
    bool has_outcome; /* the recorders and the check exist */
    bool released;    /* the lanes, the check and the snapshots are gone */
};

static status begin_check(struct run *run, orch_warnings *warnings, orch_error *error)
{
    const enum mode mode = run->plan.policy.mode;
    const struct check_ops *ops = plan_has_validator(&run->plan) ? &split_check
                                  : mode == MODE_REDUNDANT       ? &redundant_check
                                  : mode == MODE_ENSEMBLE        ? &ensemble_check
                                                                 : NULL;
    if (!ops)
        return STATUS_OK;
    const double limit = run->loop.request->options.max_seconds;
    struct check *check = run->trajectory.check = calloc(1, ops->bytes);
    if (!check)
        return OUT_OF_MEMORY(error);
    *check = (struct check){
        .ops = ops,
        .plan = &run->plan,
        .lanes = run->set.lanes,
        .link = run->set.link,
        .store = &run->snapshots.store,
        .folder = run->folder.path,
        .log = &run->trajectory.ledger.log,
        .stretches = &run->trajectory.ledger.stretches,
        .warnings = warnings,
        .deadline = limit > 0 ? run->timing.started + limit : INFINITY,
        .latest_error = NAN,
    };
    return ops->begin(check, error);
}

static status open_recorders(struct run *run, orch_warnings *warnings, orch_error *error)
{
    const struct plan *plan = &run->plan;
    for (int lane = 0; lane < plan->moving; lane++)
        TRY(lane_open_recorder(&run->set.lanes[lane], &plan->run_case.schedule,
                               lane == 0 ? run->folder.path : NULL, error));
    return begin_check(run, warnings, error);
}

static status start_afresh(struct run *run, struct request *request, orch_error *error)
{
    const struct run_case *run_case = &run->plan.run_case;
    const char *folder = run->folder.path;
    if (request->options.resume)
        TRY(own_files_clear_for_restart(folder, run_case, request->models, error));
    run->started_afresh = true;
    TRY(own_files_write_settings(folder, run_case, run->saving.policy, error));
    TRY(open_recorders(run, &request->warnings, error));
    run->has_outcome = true;
    return loop_start_afresh(&run->loop, error);
}

/* A checkpoint that is refused leaves the folder as it was. */
static status start_from(struct run *run, struct request *request, struct checkpoint *checkpoint,
                         orch_error *error)
{
    const char *folder = run->folder.path;
    TRY(open_recorders(run, &request->warnings, error));
    TRY(own_files_hide_report(folder, error));
    run->resumed_from = run->saving.step = checkpoint->step;
    const status loaded = resume_load(&run->trajectory, checkpoint, error);
    run->has_outcome = loaded != STATUS_BAD_INPUT;
    own_files_settle_report(folder, !run->has_outcome);
    TRY(loaded);
    return own_files_write_settings(folder, &run->plan.run_case, run->saving.policy, error);
}

static status start(struct run *run, struct request *request, struct checkpoint *checkpoint,
                    orch_error *error)
{
    const struct plan *plan = &run->plan;
    const char *folder = run->folder.path;
    run->snapshots.store = (struct state_store){.budget = plan->snapshot_budget, .folder = folder};
    snprintf(run->first_name, sizeof run->first_name, "%s", run->folder.name);
    request->warnings.folder_path = folder;
    request->warnings.folder_name = run->first_name;
    if (!(run->saving.policy = recall_text(plan, &request->options)))
        return OUT_OF_MEMORY(error);
    if (request->options.resume)
        TRY(resume_open(plan, folder, checkpoint, error));
    TRY(checkpoint->lane_count > 0 ? start_from(run, request, checkpoint, error)
                                   : start_afresh(run, request, error));
    return snapshot_take(&run->snapshots, &run->trajectory, error);
}

/* A continuation resumes in its predecessor's folder. A grid study's runs have their own. */
static status take_over_folder(struct run *run, struct request *request, orch_error *error)
{
    const struct continuation *earlier = &run->continuation;
    orch_options *options = &request->options;
    if (earlier->folder.length == 0 || request->coarsening > 0)
        return STATUS_OK;
    /* JSON cannot hold every name, so the caller's is the second choice. */
    const char *name = earlier->folder.characters;
    TRY(output_folder_take_over(options->out && !file_exists(name, ".") ? options->out : name,
                                earlier->descriptor, earlier->lock, &run->folder, error));
    options->out = run->folder.path;
    options->resume = true;
    options->force = false;
    return STATUS_OK;
}

static status carry_out(struct run *run, struct request *request, orch_error *error)
{
    struct plan *plan = &run->plan;
    const orch_options *options = &request->options;
    if (options->machine)
        return FAIL(
            error, STATUS_BAD_INPUT,
            "--machine describes another machine, so it goes with `plan` and `routes` only");
    TRY(continuation_read(&run->continuation, &request->options, error));
    TRY(take_over_folder(run, request, error));
    TRY(plan_read(plan, request, error));
    const struct folder_request folder = {options->out,   plan->run_case.name, options->resume,
                                          options->force, request->models,     &request->warnings};
    if (!plan_only_serves(plan) && !run->folder.path)
        TRY(output_folder_check(&folder, error));
    TRY(plan_place(plan, request, run->continuation.devices.characters, error));
    if (plan_only_serves(plan))
        return local_slabs_serve(&plan->sharing, &plan->run_case.system, plan->transport,
                                 &request->warnings, error);
    TRY(plan_tier_advice(plan, &run->advice, error));
    request_deliver_warnings(request);
    TRY(lane_set_open(&run->set, plan, request, error));
    if (!run->folder.path)
        TRY(output_folder_open(&folder, &run->folder, error));

    struct checkpoint checkpoint = {0};
    const status started = start(run, request, &checkpoint, error);
    checkpoint_close(&checkpoint);
    TRY(continuation_add_events(&run->continuation, &run->trajectory.ledger.log, error));
    TRY(started);
    return loop_run(&run->loop, error);
}

static void note_loss(struct run *run, const struct device *opened,
                      const struct machine_device *device, const char *reason)
{
    const struct snapshot *trusted = run->snapshots.trusted;
    if (!opened || device_is_lost(opened))
        continuation_add_loss(&run->continuation, device, run->trajectory.step,
                              trusted ? trusted->step : MAX(run->saving.step, 0), reason);
}

static char *continue_elsewhere(struct run *run)
{
    output_folder_follow(&run->folder);
    return continuation_text(&run->continuation, &run->folder,
                             wall_seconds() - run->timing.started);
}

/* Saves the trusted snapshot as the checkpoint. Gives no continuation if it cannot tell which
 * device was lost, or cannot save. */
static char *hand_over(struct run *run, orch_error *error)
{
    const struct plan *plan = &run->plan;
    const struct local_slabs *local = &run->set.distributed.local;
    const orch_error loss = *error;
    const int earlier = run->continuation.losses.count;
    if (*plan->rates.lost.id)
        note_loss(run, NULL, &plan->rates.lost, loss.message);
    for (int index = 0; index < plan->assignment.count; index++)
        if (run->set.workers[index].device)
            note_loss(run, run->set.workers[index].device, &plan->assignment.lanes[index].device,
                      loss.message);
    for (int index = 0; index < local->count; index++)
        if (local->slabs[index].worker.device)
            note_loss(run, local->slabs[index].worker.device,
                      &sharing_slab(&plan->sharing, index)->device, loss.message);

    if (continuation_add_events(&run->continuation, &run->trajectory.ledger.log, error) ||
        saving_save_snapshot(&run->saving, run->snapshots.trusted, &run->trajectory, error)) {
        error_prefix(error, "%s. Then the last snapshot could not be saved: ", loss.message);
        return NULL;
    }
    run->continuation.rescued_step = run->saving.step;
    return run->continuation.losses.count == earlier ? NULL : continue_elsewhere(run);
}

static void release_lanes(struct run *run, status result)
{
    if (run->released)
        return;
    run->released = true;
    struct check *check = run->trajectory.check;
    link_close(run->set.link);
    if (check)
        check->ops->end(check);
    free(check);
    lane_set_close(&run->set, result);
    snapshots_free(&run->snapshots);
}

static void name_the_folder(struct run *run, orch_warnings *warnings, orch_error *error)
{
    if (output_folder_follow(&run->folder))
        orch_warn(warnings, "the folder %s was moved during the run, and is now %s",
                  run->first_name, run->folder.name);
    output_folder_name_in(&run->folder, error);
}

static status conclude(struct run *run, struct request *request, status result,
                       outcome_function *tell, void *context, orch_error *error)
{
    if (result == STATUS_OK)
        result = own_files_restore_settings(run->folder.path, &run->plan.run_case,
                                            run->saving.policy, &request->warnings, error);
    struct outcome outcome = {
        .warnings = &request->warnings,
        .folder = run->folder.path,
        .command = request->options.command_line,
        .resumed_from = run->resumed_from,
    };
    result = conclude_run(&run->loop, &run->set, result, &outcome, error);
    name_the_folder(run, &request->warnings, error);
    outcome.folder_name = run->folder.name;
    outcome.outline.advice = run->advice.characters;

    orch_error untold;
    status told = outcome.outline.lanes ? tell(context, &outcome, &untold) : STATUS_OK;
    if (result == STATUS_OK && told == STATUS_OK && outcome.outline.study.asked &&
        outcome.status != RUN_INTERRUPTED) {
        release_lanes(run, result);
        coarse_runs_perform(request, &outcome);
        told = tell(context, &outcome, &untold);
    }
    outcome_free(&outcome);
    if (result != STATUS_OK || told == STATUS_OK)
        return result;
    *error = untold;
    return told;
}

/* Bad input leaves nothing behind, unless the run has come to a checkpoint. */
static bool leaves_nothing(const struct run *run, status result)
{
    return result == STATUS_BAD_INPUT && run->started_afresh && run->saving.step < 0;
}

static void leave_folder(struct run *run, struct request *request, status result, bool continues)
{
    request->warnings.folder_path = NULL;
    if (leaves_nothing(run, result)) {
        const orch_model *const models[] = {run->plan.run_case.system.model, NULL};
        folder_clear(run->folder.path, models, CLEAR_ALL, &(orch_error){0});
        output_folder_discard(&run->folder);
    } else if (continues && run->folder.path && request->handed_on) {
        output_folder_hand_on(&run->folder);
        *request->handed_on = run->folder;
    } else {
        output_folder_close(&run->folder);
    }
}

static void run_free(struct run *run, struct request *request, status result, bool continues,
                     orch_error *error)
{
    release_lanes(run, result);
    leave_folder(run, request, result, continues);
    free(run->saving.policy);
    plan_free(&run->plan, result, error);
    continuation_free(&run->continuation);
    event_log_free(&run->trajectory.ledger.log);
    stretches_free(&run->trajectory.ledger.stretches);
    text_free(&run->advice);
    free(run);
}

status run_case(struct request *request, outcome_function *tell, void *context, char **continuation,
                orch_error *error)
{
    struct run *run = calloc(1, sizeof *run);
    if (!run)
        return OUT_OF_MEMORY(error);
    run->trajectory = (struct trajectory){&run->plan, run->set.lanes};
    run->loop =
        (struct loop){request, &run->trajectory, &run->snapshots, &run->saving, &run->timing};
    run->saving.folder = &run->folder;
    run->resumed_from = run->saving.step = -1;
    run->timing.started = run->timing.since = wall_seconds();

    status result = carry_out(run, request, error);
    result = saving_finish(&run->saving, &run->trajectory, result, error);
    if (run->has_outcome && result != STATUS_BAD_INPUT)
        result =
            rescue_finish(&run->saving, run->snapshots.trusted, &run->trajectory, result, error);
    const bool may_hand_over = run->plan.sharing.ranks.count < 2,
               had_finished = result == STATUS_OK;
    if (result == STATUS_DEVICE_LOST && may_hand_over)
        *continuation = hand_over(run, error);
    if (run->has_outcome && !leaves_nothing(run, result))
        result = conclude(run, request, result, tell, context, error);
    if (result == STATUS_DEVICE_LOST && may_hand_over && had_finished) /* in the last checks */
        *continuation = hand_over(run, error);
    if (removal_prepare(&run->continuation, &run->trajectory, run->folder.path, run->saving.step,
                        result, error))
        *continuation = continue_elsewhere(run);
    output_folder_name_in(&run->folder, error);
    run_free(run, request, result, *continuation, error);
    return result;
}
