/* Steps are queued in batches, without a wait between them. A kernel that finds the lists stale
 * halts those after it, and the host then renews the lists and goes on from there. */
#include <math.h>

#include "orchestrator/boxes/mix.h"
#include "physics/particles/engine.h"
#include "support/common.h"

/* Kernels are numbered from 1 within a batch. */
enum { TURN_DRIFT = 1, TURN_PAIRS, TURN_KICK, TURNS = TURN_KICK };
enum { SHORTEST_BATCH = 4, LONGEST_BATCH = 64, THERMOSTAT_EVERY = 10 };

/* Of kappa r. Beyond it, a pair's energy is below the range of floats. */
static const double most_screening = 87;

static struct motion_arguments motion_of(const struct engine *engine)
{
    const struct particle_case *particles = engine->particles;
    const struct periodic_box *box = &particles->start.box;
    const double stale = engine->search.all_pairs ? 1e15 : engine->search.skin / 2;
    const double runaway = fmin(particles->cutoff / particles->dt, 1e15);
    return (struct motion_arguments){
        .arrays = engine->cells.arrays,
        .guard = guard_slots_for(&engine->guard, 0, 0),
        .turn = TURN_DRIFT,
        .box = box_to_lengths(box),
        .drift = box_to_fractions(box, particles->dt),
        .kick = constant_of(particles->dt / 2),
        .stale_squared = constant_of(stale * stale),
        .runaway_squared = constant_of(runaway * runaway),
    };
}

static struct pair_arguments pairs_of(const struct engine *engine)
{
    const struct particle_case *particles = engine->particles;
    const double cutoff = fmin(particles->cutoff, most_screening / particles->kappa);
    return (struct pair_arguments){
        .arrays = engine->cells.arrays,
        .guard = guard_slots_for(&engine->guard, 0, 0),
        .yukawa = particles->potential == YUKAWA,
        .lists = engine->cells.lists,
        .box = box_to_lengths(&particles->start.box),
        .cutoff_squared = constant_of(cutoff * cutoff),
        .kappa = constant_of(particles->kappa),
        .terms = engine->terms,
    };
}

static status launch_motion(struct engine *engine, enum particle_kernel kernel,
                            const struct motion_arguments *arguments, orch_error *error)
{
    return ENGINE_LAUNCH(engine, kernel, arguments->arrays.count, 1, arguments, 2 * PARTICLE_LINES,
                         error);
}

/* The rest of a step whose drift had the turn of `motion`. */
static status queue_forces(struct engine *engine, struct motion_arguments motion, orch_error *error)
{
    struct pair_arguments pairs = pairs_of(engine);
    pairs.turn = motion.turn + TURN_PAIRS - TURN_DRIFT;
    motion.turn += TURN_KICK - TURN_DRIFT;
    TRY(ENGINE_LAUNCH(engine, KERNEL_PAIR_FORCES, pairs.arrays.count, pairs.arrays.parts, &pairs,
                      16 * pairs.lists.depth, error));
    return launch_motion(engine, KERNEL_KICK, &motion, error);
}

/* Sets `stale` to whether the anchors are too far from the particles. */
static status list_from_anchors(struct engine *engine, bool *stale, orch_error *error)
{
    const struct motion_arguments motion = motion_of(engine);
    struct signals signals = {0};
    TRY(neighbours_rebuild(engine, error));
    if (!engine->runaway) {
        TRY(launch_motion(engine, KERNEL_PUBLISH_POINTS, &motion, error));
        TRY(engine_read_signals(engine, &signals, error));
    }
    *stale = signals.halt != 0;
    return STATUS_OK;
}

static status renew_lists(struct engine *engine, orch_error *error)
{
    const struct motion_arguments motion = motion_of(engine);
    engine->last_list_age = engine->list_age;
    engine->list_age = 0;
    TRY(launch_motion(engine, KERNEL_DROP_ANCHORS, &motion, error));
    return list_from_anchors(engine, &(bool){false}, error);
}

static status finish_step(struct engine *engine, struct motion_arguments motion, orch_error *error)
{
    if (engine->runaway)
        return STATUS_OK;
    TRY(queue_forces(engine, motion, error));
    return engine_read_signals(engine, &(struct signals){0}, error);
}

/* The anchors of a state that steps have made are never stale, so its lists are made as they were.
 */
static status bring_up_to_date(struct engine *engine, orch_error *error)
{
    if (!engine->imported)
        return STATUS_OK;
    bool stale = false;
    engine->runaway = 0;
    engine->measured = false;
    TRY(list_from_anchors(engine, &stale, error));
    if (stale && !engine->runaway)
        TRY(renew_lists(engine, error));
    struct motion_arguments motion = motion_of(engine);
    motion.kick = constant_of(0);
    TRY(finish_step(engine, motion, error));
    engine->imported = false;
    return STATUS_OK;
}

/* Just past where the lists are likely to go stale. A CPU has nothing to gain from a queue. */
static int batch_length(const struct engine *engine)
{
    const int64_t left = engine->last_list_age + 2 - engine->list_age;
    if (engine->device->capabilities.is_host)
        return 1;
    return (int)MIN(MAX(left > 0 ? left : engine->list_age / 4, SHORTEST_BATCH), LONGEST_BATCH);
}

/* Takes up to so many steps, and sets *steps to how many. */
static status take_batch(struct engine *engine, int *steps, orch_error *error)
{
    struct motion_arguments motion = motion_of(engine);
    for (int step = 0; step < *steps; step++, motion.turn += TURNS) {
        TRY(launch_motion(engine, KERNEL_DRIFT, &motion, error));
        TRY(queue_forces(engine, motion, error));
    }
    struct signals signals;
    TRY(engine_read_signals(engine, &signals, error));
    if (signals.halt > 0)
        *steps = MIN((signals.halt - 1) / TURNS + 1, *steps);
    engine->list_age += *steps;
    if (signals.halt == 0 || engine->runaway)
        return STATUS_OK;
    TRY(renew_lists(engine, error));
    return finish_step(engine, motion_of(engine), error);
}

/* Berendsen's, about the mean velocity. It weakens as the run goes on, so that the energy at which
 * it lets go is an average, and not one of its own fluctuations. */
static status apply_thermostat(struct engine *engine, int64_t step, orch_error *error)
{
    const struct pair_arguments pairs = pairs_of(engine);
    struct particle_sample sample;
    TRY(measure_terms(engine, &pairs, false, &sample, error));
    const double temperature = sample_temperature(&sample, pairs.arrays.count);
    const double strength = fmin((double)THERMOSTAT_PERIODS * THERMOSTAT_EVERY / (double)step, 1);
    if (!(temperature > 0))
        return STATUS_OK;
    const double factor =
        fmin(sqrt(1 + strength * (engine->particles->temperature / temperature - 1)), 4);
    struct rescale_arguments arguments = {pairs.arrays, pairs.guard, constant_of(factor)};
    for (int axis = 0; axis < 3; axis++)
        arguments.offset[axis] = constant_of((1 - factor) * sample.velocity[axis]);
    return ENGINE_LAUNCH(engine, KERNEL_RESCALE, pairs.arrays.count, 3, &arguments, 2, error);
}

status engine_advance(orch_instance *self, int64_t steps, orch_error *error)
{
    struct engine *engine = self->content;
    const int64_t end = self->step + steps, equilibrate = engine->particles->equilibrate;
    TRY(bring_up_to_date(engine, error));
    engine->measured = false;
    for (int64_t step = self->step; step < end && !engine->runaway;) {
        const int64_t thermostat =
            MIN(step - step % THERMOSTAT_EVERY + THERMOSTAT_EVERY, equilibrate);
        const int64_t stop = thermostat > step ? MIN(thermostat, end) : end;
        int taken = (int)MIN(batch_length(engine), stop - step);
        TRY(take_batch(engine, &taken, error));
        step += taken;
        if (step == thermostat && !engine->runaway)
            TRY(apply_thermostat(engine, step, error));
    }
    return STATUS_OK;
}

/* The velocities pass it on to the positions. */
status engine_perturb(orch_instance *self, uint64_t seed, orch_error *error)
{
    struct engine *engine = self->content;
    const uint64_t member = mix_bits(mix_bits(seed) + (uint64_t)self->lane);
    const struct stir_arguments arguments = {
        engine->cells.arrays, guard_slots_for(&engine->guard, 0, 0),
        mix_bits(member + (uint64_t)self->step), (float)(2 * tier_traits(self->tier).roundoff)};
    engine->measured = false;
    return ENGINE_LAUNCH(engine, KERNEL_STIR, arguments.arrays.count, 3, &arguments, 8, error);
}

status engine_measure(struct engine *engine, orch_error *error)
{
    TRY(bring_up_to_date(engine, error));
    const struct pair_arguments pairs = pairs_of(engine);
    if (engine->runaway)
        engine->sample = (struct particle_sample){{NAN, NAN, NAN}, NAN, NAN, NAN, NAN, NAN, NAN};
    else if (!engine->measured)
        TRY(measure_terms(engine, &pairs, true, &engine->sample, error));
    engine->measured = true;
    return STATUS_OK;
}
