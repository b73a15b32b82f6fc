#include "physics/particles/model.h"

#include "physics/geometry/vector.h"
#include "physics/particles/journal.h"
#include "support/common.h"

enum { TOTAL_MOMENTUM = 0, TOTAL_ENERGY = 3 };
enum { BALANCE_STEP };

static void describe_state(const struct particle_case *particles, orch_description *description)
{
    /* A pair at the cutoff may count for one step more or less, and collisions then amplify that.
     */
    const double kick = 4 * fabs(pair_force(particles, particles->cutoff)) * particles->dt;
    const double width = box_least_width(&particles->start.box);

    orch_group *group = orch_add_group(description, "position", 3);
    group->scale = 1;
    group->jump = 20 * particles->dt * kick / width;
    group->most_noise = 0.01 * fmin(particles->spacing, particles->cutoff) /
                        vector_length(particles->start.box.widths);
    group = orch_add_group(description, "velocity", 3);
    group->scale = particles->speed;
    group->jump = kick;
    orch_add_group(description, "rest", 3)->derived = true;
    orch_add_group(description, "anchor", 3)->derived = true;

    orch_add_field(description, "velocity", 3)->group = GROUP_VELOCITY;
    for (int axis = 0; axis < 3; axis++)
        orch_add_total(description, "momentum", GROUP_VELOCITY)->conserved = true;
    orch_total *energy = orch_add_total(description, "energy", GROUP_VELOCITY);
    energy->power = 2;
    energy->conserved = true;
}

static void describe(const void *config, orch_description *description)
{
    const struct particle_case *particles = config;
    description->cells[0] = particles->start.count;
    description->dt = particles->dt;
    description->tiers = (1U << ARITHMETIC_TIERS) - 1;
    description->files_hash = particles->file_hash;
    description->subject = "motion";
    description->cell_name = "particle";
    description->size_key = particles->start.positions ? "particles.file" : "particles.count";
    description->uses_devices = description->tested = description->chaotic = true;
    describe_state(particles, description);
}

static status observe(orch_instance *self, orch_results *results, orch_error *error)
{
    struct engine *engine = self->content;
    double signals[SIGNALS], distribution[DISTANCE_BINS] = {0}, moment = 0;
    TRY(engine_measure(engine, error));
    signals_of(self->config, &engine->sample, signals);
    for (enum signal signal = 0; signal < SIGNAL_DRIFT; signal++)
        orch_add_number(results, signals[signal], "%s", signal_names[signal]);
    if (!engine->runaway)
        TRY(neighbours_distribution(engine, 0, distribution, error));
    for (int bin = 0; bin < DISTANCE_BINS; bin++)
        moment += bin * distribution[bin];
    orch_add_number(results, moment, "distribution_moment");
    return STATUS_OK;
}

static status summarise(orch_instance *self, const orch_region *region, orch_summary *summary,
                        orch_error *error)
{
    (void)region;
    struct engine *engine = self->content;
    const struct particle_sample *sample = &engine->sample;
    const int count = engine->particles->start.count;
    TRY(engine_measure(engine, error));
    summary->unstable = !isfinite(sample->conserved);
    summary->largest[GROUP_VELOCITY] = sample->largest_velocity;
    summary->rms[GROUP_VELOCITY] = sqrt(2 * sample->kinetic);
    for (int axis = 0; axis < 3; axis++)
        summary->totals[TOTAL_MOMENTUM + axis] = count * sample->velocity[axis];
    summary->totals[TOTAL_ENERGY] = count * sample->conserved;
    summary->balances[BALANCE_STEP] = (double)self->step;
    return STATUS_OK;
}

/* Rounding walks the momentum about. The scheme moves the energy by a small part of the kinetic
 * energy's own fluctuation, and lets it creep. */
static double invariants(const void *config, const orch_summary *before, const orch_summary *after,
                         int64_t steps, orch_tier tier, const char **worst)
{
    const struct particle_case *particles = config;
    const double count = particles->start.count;
    const double speed = fmax(particles->speed, after->rms[GROUP_VELOCITY]);
    double moved[3];
    vector_subtract(after->totals + TOTAL_MOMENTUM, before->totals + TOTAL_MOMENTUM, moved);
    const double momentum = vector_length(moved) /
                            (count * speed * 16 * tier_traits(tier).roundoff * sqrt((double)steps));

    const bool isolated = before->balances[BALANCE_STEP] >= (double)particles->equilibrate;
    const double change =
        isolated ? fabs(after->totals[TOTAL_ENERGY] - before->totals[TOTAL_ENERGY]) : 0;
    const double energy =
        change / (count * speed * speed * (2e-3 + 0.05 / sqrt(count) + 1e-6 * (double)steps));
    *worst = momentum > energy ? "the momentum" : "the energy";
    return fmax(momentum, energy);
}

/* They change only as they are rebuilt, and the guard follows that. */
static bool constant(orch_instance *self, int index, orch_constant *array)
{
    const struct engine *engine = self->content;
    const struct device_block *block = &engine->blocks[BLOCK_LISTS];
    *array = (orch_constant){"neighbours", block->memory, block->bytes};
    return index == 0;
}

static void facts(const void *config, orch_results *results)
{
    const struct particle_case *particles = config;
    const struct pair_search search = pair_search_of(particles);
    orch_add_number(results, particle_density(particles), "particles.density")->label = "Density";
    orch_add_number(results, particles->start.box.volume, "particles.volume")->show =
        ORCH_SHOW_DETAIL;
    orch_add_text(results, search.all_pairs ? "all-pairs" : "lists", "particles.search")->show =
        ORCH_SHOW_DETAIL;
}

orch_model particle_model(void)
{
    orch_model model = {
        .size = sizeof model,
        .name = "md",
        .keys = particle_keys,
        .configure = particle_case_read,
        .release = particle_case_free,
        .describe = describe,
        .create = engine_create,
        .destroy = engine_destroy,
        .initialise = engine_initialise,
        .advance = engine_advance,
        .export_state = engine_export,
        .import_state = engine_import,
        .observe = observe,
        .perturb = engine_perturb,
        .export_fields = engine_export_velocities,
        .summarise = summarise,
        .facts = facts,
        .cost = engine_cost,
        .invariants = invariants,
        .guard = engine_guard,
        .constant = constant,
    };
    particles_add_recording(&model);
    return model;
}
