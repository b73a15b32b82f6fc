/* The force and torque on bodies: the momentum that crosses from the fluid's faces to theirs. */
#include <stdlib.h>

#include "physics/flow/fvm/internal.h"
#include "physics/flow/fvm/modules.h"
#include "physics/flow/sample/load_order.h"

static int body_of(const void *sites, int link)
{
    return ((const struct link_site *)sites)[link].body;
}

static void describe(const void *sites, int link, void *item)
{
    *(struct load_site *)item = (struct load_site){((const struct link_site *)sites)[link], link};
}

status fvm_place_loads(struct fvm *self, orch_error *error)
{
    struct device *device = self->queue.device;
    struct load_sites *loads = &self->loads;
    if (!self->scheme.problem->geometry)
        return STATUS_OK;
    TRY(device->ops->find_kernel(device, &fvm_load_module, TIER_F64, "form_terms",
                                 &loads->form_terms, error));
    TRY(queue_find(&self->queue, &fvm_view_module, "find_least_stable", &loads->find_least_stable,
                   error));
    const struct load_source source = {loads->sites, loads->count, sizeof(struct load_site),
                                       body_of, describe};
    const status result = load_terms_place(&self->base, &source, error);
    free(loads->sites);
    loads->sites = NULL;
    return result;
}

static status measure_links(struct fvm *self, orch_error *error)
{
    struct fvm_load_arguments arguments = self->loads.arguments;
    arguments.lattice = self->lattice;
    arguments.momentum = fvm_momentum(self, self->velocity);
    TRY(fvm_ready_state(self, arguments.mean_pressure != NULL, error));
    return QUEUE_LAUNCH(&self->queue, self->kernels.measure_links,
                        ((struct extent){self->loads.count, 1, 1}), &arguments, 40, error);
}

status fvm_export_loads(struct solver *solver, int first, int count, double *terms,
                        orch_error *error)
{
    struct fvm *self = fvm_of(solver);
    const struct problem *problem = self->scheme.problem;
    const double *spacing = problem->grid.spacing;
    if (first == 0)
        TRY(measure_links(self, error));
    const struct term_arguments arguments = {
        .sites = (const struct load_site *)solver->load_terms.items + first,
        .fluxes = self->loads.arguments.fluxes,
        .storage = (int)tier_traits(self->queue.tier).storage,
        .unit = problem->density * spacing[0] * spacing[1] * spacing[2] *
                problem->discrete.velocity_unit / problem->discrete.dt,
        .terms = terms,
    };
    return QUEUE_LAUNCH(&self->queue, self->loads.form_terms, ((struct extent){count, 1, 1}),
                        &arguments, LOAD_VALUES, error);
}
