/* When the particles are sampled, and what a checkpoint keeps of that. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "physics/particles/journal.h"
#include "support/common.h"

enum { SAVED_FORMAT = 1, DISTRIBUTION_BLOCKS = 64 };

/* The structure costs a few steps, and changes little in so many. */
enum { LEAST_STRUCTURE_STEPS = 50 };

static status open_recorder(orch_recorder *recorder, orch_error *error)
{
    const struct particle_case *particles = recorder->config;
    struct journal *journal = recorder->content = malloc(sizeof *journal);
    if (!journal)
        return OUT_OF_MEMORY(error);
    *journal = (struct journal){particles,
                                .latest_step = -1,
                                .sampled_step = -1,
                                .structure_step = -1,
                                .frame_step = -1,
                                .first_energy = NAN,
                                .first_energy_size = NAN,
                                .diffusion.tracked = MIN(particles->start.count, MOST_TRACKED)};
    for (int signal = 0; signal < SIGNALS; signal++)
        journal->latest[signal] = NAN;
    return history_init(&journal->history, SIGNALS, MAX_BLOCKS) &&
                   history_init(&journal->distribution, DISTANCE_BINS, DISTRIBUTION_BLOCKS)
               ? STATUS_OK
               : OUT_OF_MEMORY(error);
}

static void close_recorder(orch_recorder *recorder)
{
    struct journal *journal = recorder->content;
    if (!journal)
        return;
    history_free(&journal->history);
    history_free(&journal->distribution);
    diffusion_clear(&journal->diffusion);
    csv_close(&journal->series);
    bytes_free(&journal->saved);
    free(journal);
}

static int64_t next_multiple(int64_t step, int64_t every)
{
    return every > 0 ? step - step % every + every : INT64_MAX;
}

static int64_t next_record(const orch_recorder *recorder, int64_t step)
{
    const struct particle_case *particles = recorder->config;
    const int64_t next = MIN(next_multiple(step, recorder->schedule->every),
                             next_multiple(step, particles->trajectory_every));
    return step < particles->equilibrate ? MIN(next, particles->equilibrate) : next;
}

static status observe(orch_recorder *recorder, orch_instance *self, orch_error *error)
{
    struct journal *journal = recorder->content;
    const struct engine *engine = self->content;
    const struct particle_sample *sample = &engine->sample;
    orch_summary summary = {0};
    TRY(self->model->summarise(self, &self->box.region, &summary, error));
    if (summary.unstable) {
        recorder->unstable_step = self->step;
        recorder->unstable_cell[0] =
            MIN(MAX(engine->runaway - 1, 0), journal->particles->start.count - 1);
        return FAIL(
            error, STATUS_UNSTABLE,
            "the particles went unstable by step %lld (time %g): one crossed the whole cutoff "
            "in a step, or over %d crowded into one cell of the search. Lower time.dt",
            (long long)self->step, (double)self->step * journal->particles->dt, MOST_IN_A_CELL);
    }
    summary.largest[GROUP_VELOCITY] =
        fmax(summary.largest[GROUP_VELOCITY], journal->largest_velocity);
    recorder->summary = summary;
    recorder->stable_step = journal->latest_step = self->step;

    signals_of(journal->particles, sample, journal->latest);
    if (self->step == journal->particles->equilibrate) {
        journal->first_energy = sample->conserved;
        journal->first_energy_size = fmax(fabs(journal->latest[SIGNAL_ENERGY]), sample->kinetic);
    }
    const double change = sample->conserved - journal->first_energy;
    journal->latest[SIGNAL_DRIFT] = change == 0 ? 0 : change / journal->first_energy_size;
    return STATUS_OK;
}

/* In the frame in which the whole is at rest. */
static status add_displacements(struct journal *journal, struct engine *engine,
                                double (*positions)[3], orch_error *error)
{
    const double time =
        (double)(journal->diffusion.samples * journal->diffusion_every) * journal->particles->dt;
    TRY(engine_fetch(engine, journal->diffusion.tracked, positions, NULL, error));
    for (int particle = 0; particle < journal->diffusion.tracked; particle++)
        for (int axis = 0; axis < 3; axis++)
            positions[particle][axis] -= time * engine->sample.velocity[axis];
    return diffusion_add(&journal->diffusion, (const double(*)[3])positions) ? STATUS_OK
                                                                             : OUT_OF_MEMORY(error);
}

static status sample_structure(const orch_recorder *recorder, struct engine *engine,
                               orch_error *error)
{
    struct journal *journal = recorder->content;
    const int64_t step = journal->latest_step;
    const int64_t every = next_multiple(LEAST_STRUCTURE_STEPS - 1, recorder->schedule->every);
    if (step % every != 0 || step < journal->particles->equilibrate)
        return STATUS_OK;
    double values[DISTANCE_BINS];
    TRY(neighbours_distribution(engine, step / every, values, error));
    history_add(&journal->distribution, step, values);

    if (step - journal->structure_step != every || every != journal->diffusion_every)
        diffusion_clear(&journal->diffusion); /* a resumed run samples at other steps */
    journal->diffusion_every = every;
    journal->structure_step = step;
    double(*positions)[3] = malloc((size_t)journal->diffusion.tracked * sizeof *positions);
    const status result =
        positions ? add_displacements(journal, engine, positions, error) : OUT_OF_MEMORY(error);
    free(positions);
    return result;
}

static status record(orch_recorder *recorder, orch_instance *self, orch_occasion occasion,
                     orch_error *error)
{
    struct journal *journal = recorder->content;
    struct engine *engine = self->content;
    const int64_t step = self->step, frames = journal->particles->trajectory_every;
    const bool sample_is_due =
        step % recorder->schedule->every == 0 && step > journal->sampled_step;
    const bool frame_is_due = frames > 0 && step % frames == 0 && step > journal->frame_step;
    const bool stops = occasion >= ORCH_RECORD_INTERRUPTED;
    if (!sample_is_due && !frame_is_due && step != journal->particles->equilibrate &&
        occasion < ORCH_RECORD_CHECKED)
        return STATUS_OK;
    if (journal->latest_step != step)
        TRY(observe(recorder, self, error));
    TRY(engine_measure(engine, error)); /* a check may have lent the instance to another state */

    const bool goes_on =
        step > journal->written_step && journal->written_step > journal->sampled_step;
    if (!journal->files_are_current || goes_on)
        TRY(journal_rewind_files(recorder, error));
    if (sample_is_due || stops)
        TRY(journal_write_row(recorder, error));
    if (sample_is_due) {
        history_add(&journal->history, step, journal->latest);
        journal->sampled_step = step;
        journal->largest_velocity = recorder->summary.largest[GROUP_VELOCITY];
        TRY(sample_structure(recorder, engine, error));
    }
    if (frame_is_due) {
        TRY(journal_write_frame(recorder, engine, error));
        journal->frame_step = step;
    }
    if (history_span(&journal->distribution, journal->particles->average_step).samples == 0 &&
        (stops || step == recorder->schedule->steps))
        TRY(neighbours_distribution(engine, 0, journal->last_distribution, error));
    return stops ? journal_write_last_files(recorder, engine, error) : STATUS_OK;
}

static void code_journal(orch_recorder *recorder, struct coder *coder)
{
    struct journal *journal = recorder->content;
    int64_t *integers[] = {&recorder->stable_step,    &journal->sampled_step,
                           &journal->structure_step,  &journal->frame_step,
                           &journal->diffusion_every, &journal->trajectory_bytes};
    code_bounded(coder, &(int){SAVED_FORMAT}, SAVED_FORMAT, SAVED_FORMAT);
    for (int index = 0; index < COUNT_OF(integers); index++)
        code_integer(coder, integers[index]);
    code_reals(coder, &journal->largest_velocity, 1);
    code_reals(coder, &journal->first_energy, 1);
    code_reals(coder, &journal->first_energy_size, 1);
    code_reals(coder, recorder->summary.largest, ORCH_MAX_GROUPS);
    history_code(&journal->history, coder);
    history_code(&journal->distribution, coder);
    diffusion_code(&journal->diffusion, coder);
}

static status save_recorder(orch_recorder *recorder, const void **bytes, size_t *size,
                            orch_error *error)
{
    struct journal *journal = recorder->content;
    struct coder coder = {.saved = &journal->saved};
    code_journal(recorder, &coder);
    *bytes = journal->saved.data;
    *size = journal->saved.size;
    return coder.failed ? OUT_OF_MEMORY(error) : STATUS_OK;
}

static status restore_recorder(orch_recorder *recorder, const void *bytes, size_t size,
                               orch_error *error)
{
    struct journal *journal = recorder->content;
    struct coder coder = {.loaded = &(struct bytes){(unsigned char *)bytes, size}};
    code_journal(recorder, &coder);
    journal->latest_step = recorder->unstable_step = -1;
    if (coder.failed || coder.position != size)
        return FAIL(error, STATUS_BAD_INPUT,
                    "the saved statistics are of another case, or of another version");
    return journal_rewind_files(recorder, error);
}

void particles_add_recording(orch_model *model)
{
    model->open_recorder = open_recorder;
    model->close_recorder = close_recorder;
    model->next_record = next_record;
    model->record = record;
    model->recorded_results = journal_results;
    model->save_recorder = save_recorder;
    model->restore_recorder = restore_recorder;
    model->sync_recorder = journal_sync;
    model->configure_output = particle_case_read_output;
    model->files = particle_files;
    model->doubts = journal_doubts;
    model->illustrate = journal_illustrate;
}
