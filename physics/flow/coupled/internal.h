/* What the files of the couplings share. */
#ifndef PHYSICS_FLOW_COUPLED_INTERNAL_H
#define PHYSICS_FLOW_COUPLED_INTERNAL_H

#include "physics/flow/coupled/arguments.h"
#include "physics/flow/coupled/couplings.h"
#include "physics/geometry/geometry.h"

enum coupled_kernel {
    SET_FORCE,
    TRANSPORT,
    SCALAR_ERRAND,
    WRAP_LAYERS,
    CROSS_EDGES,
    MEASURE_EDGES,
    MEASURE_ROWS,
    COUPLED_KERNELS,
};

enum { MOST_COUPLED_BLOCKS = 32, EDGE_OWNERS = 6 + MAX_BODIES };

struct couplings {
    struct solver *solver;
    const struct problem *problem;
    orch_region box;
    orch_tier tier; /* of their arithmetic: f32 where the solver stores halves */
    struct carrier carrier;
    const struct kernel *kernels[COUPLED_KERNELS];

    int64_t origin, length; /* of every array: the first cell's index, and all its values */
    struct scalar_arrays scalar;
    void *next_value, *next_potential;
    bool wraps[3], is_wrapped;
    const void *modes[3][FORCE_MODES]; /* the steady formula, then each pulse's */

    struct edge_arguments edges;
    int first_link[EDGE_OWNERS + 1]; /* in the order of the fluxes */
    void *row_figures;

    int block_count;
    void *blocks[MOST_COUPLED_BLOCKS];
};

#define COUPLED_LAUNCH(self, kernel, extent, arguments, cost, error)                               \
    DEVICE_LAUNCH((self)->solver->setup.device, (self)->solver->setup.stream,                      \
                  (self)->kernels[kernel], extent, arguments, cost, error)

static inline void *value_in(const struct couplings *self, const void *array, int64_t index)
{
    return (char *)array + index * (int64_t)tier_bytes(self->tier);
}

static inline int64_t offset_in(const int64_t stride[3], const int cell[3])
{
    return cell[0] + cell[1] * stride[1] + cell[2] * stride[2];
}

/* couplings.c. Device memory that lasts as they do. With a `name` it is a copy that never changes,
 * and without one it is zeros. */
status couplings_place(struct couplings *self, const char *name, const void *contents, size_t bytes,
                       void **memory, orch_error *error);

/* A whole array on the host, for free(): a field in the cells or on their faces across `stagger`,
 * less `less`, over `unit`. `component` is NO_AXIS for a scalar. NULL if memory runs out. */
struct field_sampling {
    const struct field *field;
    int component, stagger;
    double less, unit;
};
void *couplings_sample(const struct couplings *self, const struct field_sampling *sampling);

/* force.c */
status force_prepare(struct couplings *self, orch_error *error);

/* edges.c: which cells are open, and their links. */
status edges_prepare(struct couplings *self, orch_error *error);
void edges_set_time(struct couplings *self, double time);

/* scalar.c */
status scalar_prepare(struct couplings *self, orch_error *error);
status scalar_wrap(struct couplings *self, orch_error *error);
double inverse_spacing_of(const struct grid *grid, int axis);
double diffusion_number(const struct problem *problem, int axis); /* in a whole step */

#endif
