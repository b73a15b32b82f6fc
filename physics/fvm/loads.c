/* The force and torque on bodies: the momentum that crosses from the fluid's faces to theirs. */
#include "physics/fvm/internal.h"

status fvm_add_loads(struct solver *solver, struct body_load *loads, struct error *error)
{
    struct fvm *self = fvm_of(solver);
    const struct queue *queue = &self->queue;
    const struct problem *problem = self->scheme.problem;
    const int count = self->loads.count;
    if (count == 0)
        return queue->device->ops->wait_stream(queue->device, queue->stream, error);

    struct load_arguments arguments = self->loads.arguments;
    arguments.lattice = self->lattice;
    arguments.momentum = fvm_momentum(self, self->velocity);
    TRY(fvm_set_state_ghosts(self, error));
    TRY(QUEUE_LAUNCH(queue, self->kernels.measure_links, ((struct extent){count, 1, 1}), &arguments,
                     40, error));
    TRY(device_download(queue->device, queue->stream, self->loads.fluxes, arguments.fluxes,
                        (size_t)count * tier_bytes(queue->tier), error));

    const double *spacing = problem->grid.spacing;
    const double unit = problem->density * spacing[0] * spacing[1] * spacing[2] *
                        problem->discrete.velocity_unit / problem->discrete.dt;
    for (int link = 0; link < count; link++) {
        const struct link_site *site = &self->loads.sites[link];
        const double flux = tier_get(queue->tier, self->loads.fluxes, (size_t)link);
        const double force = unit * site->weight * (flux + site->known_flux);
        const int next = (site->component + 1) % 3, last = (site->component + 2) % 3;
        struct body_load *load = &loads[site->body];
        load->force[site->component] += force;
        load->torque[next] += site->arm[last] * force;
        load->torque[last] -= site->arm[next] * force;
    }
    return STATUS_OK;
}
