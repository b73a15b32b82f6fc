/* Sums over all the particles, in doubles and in one order. */
#include <string.h>

#include "physics/geometry/vector.h"
#include "physics/particles/engine.h"
#include "support/common.h"

static void set_motion(const double means[MOTION_TERMS], struct particle_sample *sample)
{
    memcpy(sample->velocity, means + TERM_VELOCITY, sizeof sample->velocity);
    sample->kinetic = means[TERM_SPEED_SQUARED] / 2;
    sample->heat = fmax(sample->kinetic - vector_dot(sample->velocity, sample->velocity) / 2, 0);
}

/* Each pair has been counted from both its ends. */
static void set_pairs(const struct particle_case *particles, const double means[PAIR_TERMS],
                      struct particle_sample *sample)
{
    sample->potential = means[TERM_ENERGY] / 2;
    sample->virial_pressure = particle_density(particles) * means[TERM_VIRIAL] / 6;
    sample->conserved = sample->kinetic + sample->potential -
                        means[TERM_NEIGHBOURS] / 2 * pair_energy(particles, particles->cutoff);
}

status measure_terms(struct engine *engine, const struct pair_arguments *arguments, bool pairs,
                     struct particle_sample *sample, orch_error *error)
{
    const struct particle_arrays *arrays = &arguments->arrays;
    const int length = (int)MIN(arrays->stride, TERMS_IN_A_LINE),
              lines = (int)(arrays->stride / length);
    const int terms = MOTION_TERMS + (pairs ? PAIR_TERMS * arrays->parts : 0);
    TRY(ENGINE_LAUNCH(engine, KERNEL_MEASURE_MOTION, arrays->count, 1, arguments, MOTION_TERMS,
                      error));
    if (pairs)
        TRY(ENGINE_LAUNCH(engine, KERNEL_MEASURE_PAIRS, arrays->count, arrays->parts, arguments,
                          16 * arguments->lists.depth, error));
    TRY(reducer_summarise(&engine->reducer, (struct values){engine->terms, engine->instance->tier},
                          terms * lines, length, error));

    double means[MOTION_TERMS + PAIR_TERMS] = {0};
    *sample = (struct particle_sample){0};
    for (int line = 0; line < terms * lines; line++) {
        const double *figures = &engine->reducer.figures[line * SUMMARY_FIGURES];
        const int term = line / lines;
        means[term < MOTION_TERMS ? term : MOTION_TERMS + (term - MOTION_TERMS) % PAIR_TERMS] +=
            figures[LINE_SUM];
        if (term < TERM_SPEED_SQUARED)
            sample->largest_velocity = fmax(sample->largest_velocity, figures[LINE_LARGEST]);
    }
    for (int term = 0; term < COUNT_OF(means); term++)
        means[term] /= arrays->count;
    set_motion(means, sample);
    set_pairs(engine->particles, means + MOTION_TERMS, sample);
    return STATUS_OK;
}
