/* `orchestrate CASE`: plan, set up, loop, report. */
#include <math.h>
#include <stdlib.h>

#include "orchestrator/modes/modes.h"
#include "orchestrator/report/report.h"
#include "orchestrator/run/continuation.h"
#include "orchestrator/run/resume.h"
#include "orchestrator/run/snapshots.h"
#include "support/common.h"
#include "support/files.h"

static status write_resolved(struct run *run, const char *name, char *text)
{
    char *path = path_join(run->folder.path, name);
    const status result = path && text ? file_replace(path, text, strlen(text), run->error)
                                       : OUT_OF_MEMORY(run->error);
    free(path);
    free(text);
    return result;
}

static status create_recorders(struct run *run)
{
    const struct flow_case *flow_case = &run->plan.flow_case;
    TRY(recorder_create(flow_case, run->folder.path, &run->command->warnings,
                        &run->lanes[0].recorder, run->error));

    /* The other lanes are compared by their results alone, which a mirror image has too. */
    for (int index = 1; index < run->plan.moving; index++) {
        run->mirrored_case = *flow_case;
        run->mirrored_case.problem = run->lanes[index].problem;
        run->mirrored_case.output.probe_count = 0;
        run->mirrored_case.output.profile_axis = NO_AXIS;
        const bool mirrored = run->lanes[index].problem.grid.mirror_axis != NO_AXIS;
        TRY(recorder_create(mirrored ? &run->mirrored_case : flow_case, NULL, NULL,
                            &run->lanes[index].recorder, run->error));
    }
    for (struct lane *lane = run->lanes; lane < run->lanes + run->plan.moving; lane++)
        TRY(lane_call(lane, lane_plan_samples, (void *)recorder_plan(lane->recorder), run->error));
    return STATUS_OK;
}

static status start_afresh(struct run *run)
{
    TRY(lanes_call(run->lanes, run->plan.moving, lane_initialise, NULL, run->error));
    if (run->mode->restore)
        TRY(run->mode->restore(run, NULL));
    TRY(run_observe(run, OBSERVE_DUE));
    return run->mode->after_leg ? run->mode->after_leg(run, false) : STATUS_OK;
}

/* Nothing in the folder changes until a checkpoint there has been accepted. */
static status start(struct run *run, struct checkpoint *checkpoint)
{
    if (run->command->options.resume)
        TRY(resume_open(run, checkpoint));
    TRY(write_resolved(run, FILE_CASE, case_resolved_text(&run->plan.flow_case)));
    TRY(write_resolved(run, FILE_POLICY, policy_resolved_text(&run->plan.policy)));
    TRY(create_recorders(run));
    if (run->mode->begin)
        TRY(run->mode->begin(run));
    run->reportable = true;
    TRY(checkpoint->lane_count > 0 ? resume_load(run, checkpoint) : start_afresh(run));
    run->earlier_seconds = run->ledger.seconds;
    return snapshot_take(run);
}

static status carry_out(struct run *run, struct continuation *continuation)
{
    struct command *command = run->command;
    const orch_options *options = &command->options;
    if (options->machine)
        return FAIL(
            run->error, STATUS_BAD_INPUT,
            "--machine describes another machine, so it goes with `plan` and `routes` only");
    TRY(continuation_read(continuation, command));
    TRY(plan_read(&run->plan, command));
    const struct folder_request request = {options->out, run->plan.flow_case.name, options->resume,
                                           options->force};
    if (!plan_only_serves(&run->plan))
        TRY(output_folder_check(&request, run->error));
    TRY(plan_place(&run->plan, command, continuation->devices.characters));
    if (plan_only_serves(&run->plan))
        return crew_serve(&run->plan, &command->warnings, run->error);
    TRY(plan_tier_advice(&run->plan, &run->advice, run->error));
    command_deliver_warnings(command);

    const enum mode shared = plan_has_validator(&run->plan) ? MODE_SPLIT : MODE_SINGLE;
    run->mode = mode_ops_of(run->plan.policy.mode == MODE_SHARE ? shared : run->plan.policy.mode);
    TRY(run_open(run));
    TRY(output_folder_open(&request, &run->folder, run->error));
    run->store =
        (struct snapshot_store){.budget = run->plan.snapshot_budget, .folder = run->folder.path};

    struct checkpoint checkpoint = {0};
    const status started = start(run, &checkpoint);
    checkpoint_close(&checkpoint);
    continuation_add_events(continuation, run);
    TRY(started);
    return run_loop(run);
}

status command_run(struct command *command)
{
    struct run *run = calloc(1, sizeof *run);
    if (!run)
        return OUT_OF_MEMORY(&command->error);
    run->command = command;
    run->error = &command->error;
    run->ledger.events = json_array();
    run->resumed_from = run->checkpoint_step = -1;
    run->latest_error = NAN;
    run->started = run->timing.since = wall_seconds();

    struct continuation continuation = {0};
    status result = resume_finish(run, carry_out(run, &continuation));
    if (result == STATUS_DEVICE_LOST && run->plan.sharing.ranks.count < 2)
        continuation_write(&continuation, run);
    if (run->reportable && result != STATUS_BAD_INPUT)
        result = report_run(run, result);

    run_close(run, result);
    output_folder_close(&run->folder);
    plan_free(&run->plan, command, result);
    continuation_free(&continuation);
    json_decref(run->ledger.events);
    text_free(&run->advice);
    free(run);
    return result;
}
