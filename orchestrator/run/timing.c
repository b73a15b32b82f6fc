#include "orchestrator/run/timing.h"

#include "orchestrator/run/run.h"
#include "support/common.h"
#include "support/json.h"

enum phase timing_enter(struct run *run, enum phase phase)
{
    /* Lanes on other devices work meanwhile, so the first lane's device stands for the run. */
    double sampling = 0, output = 0;
    for (const struct lane *lane = run->lanes; lane < run->lanes + run->plan.moving; lane++)
        if (lane->worker == run->lanes[0].worker && lane->recorder) {
            sampling += lane->sampling_seconds;
            output += recorder_output_seconds(lane->recorder);
        }

    struct timing_sheet *sheet = &run->timing;
    const enum phase left = sheet->phase;
    const double now = wall_seconds(), span = now - sheet->since;
    const double on_files = MIN(output - sheet->output, span);
    const double on_samples = MIN(sampling - sheet->sampling, span - on_files);
    sheet->seconds[PHASE_OUTPUT] += on_files;
    sheet->seconds[PHASE_SAMPLING] += on_samples;
    sheet->seconds[left] += span - on_files - on_samples;
    sheet->phase = phase;
    sheet->since = now;
    sheet->sampling = sampling;
    sheet->output = output;
    return left;
}

json_t *timing_json(struct run *run)
{
    static const char *const names[PHASES] = {"setup", "stepping", "sampling", "checking",
                                              "output"};
    timing_enter(run, run->timing.phase);
    json_t *json = json_object();
    for (int phase = 0; phase < PHASES; phase++)
        json_object_set_new(json, names[phase], json_figure(run->timing.seconds[phase]));
    return json;
}
