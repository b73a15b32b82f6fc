/* One instance of the particles, on its device: the `content` of an orch_instance. */
#ifndef PHYSICS_PARTICLES_ENGINE_H
#define PHYSICS_PARTICLES_ENGINE_H

#include "orchestrator/boxes/guard_sums.h"
#include "orchestrator/boxes/reduce.h"
#include "physics/particles/arguments.h"
#include "physics/particles/case.h"

/* How the pairs are found. It follows from the case alone, since it sets the order of the sums. */
struct pair_search {
    bool all_pairs;
    double skin,
        range; /* a list reaches the range: the cutoff, the skin and a margin for rounding */
    int cells[3], part_bits;
    double neighbours; /* in a list, if the particles are evenly spread */
};

struct pair_search pair_search_of(const struct particle_case *particles);

/* In the order of the lines. */
enum { GROUP_POSITION, GROUP_VELOCITY };

enum particle_kernel {
    KERNEL_PAIR_FORCES,
    KERNEL_MEASURE_PAIRS,
    KERNEL_DRIFT,
    KERNEL_KICK,
    KERNEL_PUBLISH_POINTS,
    KERNEL_DROP_ANCHORS,
    KERNEL_RESCALE,
    KERNEL_MEASURE_MOTION,
    KERNEL_FIND_HOMES,
    KERNEL_TOTAL_ROWS,
    KERNEL_START_CELLS,
    KERNEL_FILL_CELLS,
    KERNEL_ASSIGN_SLOTS,
    KERNEL_COUNT_DISTANCES,
    KERNEL_STIR,
    KERNEL_LIST_NEIGHBOURS,
    KERNEL_PAD_LISTS,
    PARTICLE_KERNELS
};

/* For a particle, but for the pressure. The heat leaves out the motion of the whole. */
struct particle_sample {
    double velocity[3], kinetic, heat, largest_velocity;
    double potential, virial_pressure;
    double conserved; /* the energy, with each pair's shifted to 0 at the cutoff */
};

/* An allocation, of whole values of the tier. */
struct device_block {
    void *memory;
    size_t bytes;
};

/* The guard's sums follow the first three. */
enum {
    BLOCK_VALUES,
    BLOCK_CELLS,
    BLOCK_LISTS,
    GUARDED_BLOCKS,
    BLOCK_SCRATCH = GUARDED_BLOCKS,
    BLOCKS
};

struct engine {
    orch_instance *instance;
    const struct particle_case *particles;
    struct device *device;
    struct stream *stream;
    const struct kernel *kernels[PARTICLE_KERNELS];
    struct guard_sums guard;
    struct reducer reducer;

    struct pair_search search;
    struct device_block blocks[BLOCKS];
    struct cell_arguments cells; /* which point to all the arrays, but for `terms` */
    void *terms;

    bool imported;                   /* the lists and the forces do not yet fit the state */
    int runaway;                     /* as in the signals. No step is taken while it is not 0 */
    int64_t list_age, last_list_age; /* in steps */
    bool measured;
    struct particle_sample sample;
};

/* engine.c: memory and state. Those with an instance are the model's functions of those names. */

status engine_create(orch_instance *self, orch_error *error);
void engine_destroy(orch_instance *self);
status engine_initialise(orch_instance *self, orch_error *error);
status engine_export(orch_instance *self, const orch_region *region, void *values,
                     orch_error *error);
status engine_export_velocities(orch_instance *self, const orch_region *region, void *values,
                                orch_error *error);
status engine_import(orch_instance *self, const orch_region *region, const void *values,
                     orch_error *error);
status engine_guard(orch_instance *self, uint64_t *sums, orch_error *error);
void engine_cost(const void *config, const orch_box *box, orch_tier tier, bool on_host,
                 orch_cost *cost);

/* `cost` is as in struct launch. */
#define ENGINE_LAUNCH(engine, kernel, x, y, arguments, cost, error)                                \
    DEVICE_LAUNCH((engine)->device, (engine)->stream, (engine)->kernels[kernel],                   \
                  ((struct extent){(x), (y), 1}), (arguments), (cost), (error))

/* Replaces the lists with empty ones of that depth. */
status engine_size_lists(struct engine *engine, int depth, orch_error *error);

/* For a block that kernels rewrite without summing: take it away before, and add it after. */
status engine_sum_block(struct engine *engine, int block, bool as_stored, orch_error *error);

/* Waits for the signals, and clears them. */
status engine_read_signals(struct engine *engine, struct signals *signals, orch_error *error);

/* The first `count` particles, as [particle][axis] in the case's units. `velocities` may be NULL.
 */
status engine_fetch(struct engine *engine, int count, double (*positions)[3],
                    double (*velocities)[3], orch_error *error);

/* neighbours.c */

/* Sorts the anchors into cells, and lists the neighbours, unless it finds a runaway. */
status neighbours_rebuild(struct engine *engine, orch_error *error);

/* The radial distribution function, in DISTANCE_BINS up to the range, round some of the particles,
 * which `turn` chooses. The engine must be up to date. */
double distribution_range(const struct particle_case *particles);
status neighbours_distribution(struct engine *engine, int64_t turn, double *values,
                               orch_error *error);

/* stepping.c */

status engine_advance(orch_instance *self, int64_t steps, orch_error *error);
status engine_perturb(orch_instance *self, uint64_t seed, orch_error *error);

/* Brings the engine up to date, and then `sample`, which is NaN after a runaway. */
status engine_measure(struct engine *engine, orch_error *error);

enum { THERMOSTAT_PERIODS = 8 }; /* its time constant is the run's age over this */

static inline double sample_temperature(const struct particle_sample *sample, int count)
{
    return 2 * sample->heat * count / (3.0 * (count - 1));
}

/* measuring.c. Sets the sample's motion, and with `pairs` all of it. */
status measure_terms(struct engine *engine, const struct pair_arguments *arguments, bool pairs,
                     struct particle_sample *sample, orch_error *error);

/* Terms are added up in lines of at most this many. */
enum { TERMS_IN_A_LINE = 1024 };

#endif
