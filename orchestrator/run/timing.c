#include "orchestrator/run/timing.h"

#include "support/common.h"

void timing_enter(struct timing_sheet *sheet, const struct trajectory *trajectory, enum phase phase)
{
    /* Lanes on other devices work meanwhile, so the first lane's device stands for the run. */
    const struct lane *first = trajectory->lanes;
    double sampling = 0, output = 0;
    for (const struct lane *lane = first; lane < first + trajectory->plan->moving; lane++)
        if (lane->worker == first->worker) {
            sampling += lane->sampling_seconds;
            output += lane->recorder.output_seconds;
        }

    const double now = wall_seconds(), span = now - sheet->since;
    const double on_files = MIN(output - sheet->output, span);
    const double on_samples = MIN(sampling - sheet->sampling, span - on_files);
    sheet->seconds[PHASE_OUTPUT] += on_files;
    sheet->seconds[PHASE_SAMPLING] += on_samples;
    sheet->seconds[sheet->phase] += span - on_files - on_samples;
    sheet->phase = phase;
    sheet->since = now;
    sheet->sampling = sampling;
    sheet->output = output;
}
