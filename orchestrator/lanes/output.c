#include "orchestrator/lanes/output.h"

#include "support/common.h"

enum { MOST_RING_BYTES = 512 << 20, FEWEST_CHUNKS = 2 };
enum { MEMORY_FOR_A_BYTE = 16 }; /* so that the ring leaves a small machine to the lattice */

double output_sampler_bytes(const struct flow_case *flow_case, const struct machine_device *device)
{
    const struct sample_plan plan = recorder_largest_plan(flow_case);
    return sampler_bytes(&plan, device->capabilities.is_host ? 1 : MOST_SLOTS);
}

size_t output_ring_bytes(const struct flow_case *flow_case, const struct machine_device *device,
                         enum tier tier)
{
    const struct problem *problem = &flow_case->problem;
    struct state_layout layout;
    problem->solver->describe_state(problem, &layout);
    const int components = (flow_case->output.fields > 0 ? FLOW_FIELD_COUNT : 0) +
                           (flow_case->output.checkpoint > 0 ? layout.count : 0);
    const double whole = (double)grid_cells(&problem->grid) * components * (double)tier_bytes(tier);
    const double most = MIN(MOST_RING_BYTES, device->memory_bytes / MEMORY_FOR_A_BYTE);
    return (size_t)MIN(whole, most) + FEWEST_CHUNKS * worker_chunk_bytes(problem, device);
}

status lane_open_spool(struct lane *lane, void *context, struct error *error)
{
    return spool_open(lane->worker->device, lane->worker->stream, *(const size_t *)context,
                      &lane->spool, error);
}
