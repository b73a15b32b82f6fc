#include <stdlib.h>

#include "physics/flow/sample/internal.h"
#include "support/common.h"

extern const struct module sample_vector_module, sample_scalar_module;

/* Where a continuing slab keeps the totals of its own rows, past the slot that it goes on with. */
enum { OWN_SLOT = 1 };

static status find_kernels(struct sampler *sampler, orch_error *error)
{
    static const struct {
        const struct module *module;
        const char *name;
    } wanted[SAMPLE_KERNELS] = {
        [FOLD_TERMS] = {&sample_vector_module, "fold_terms"},
        [SUM_MOMENTS] = {&sample_vector_module, "sum_moments"},
        [FOLD_TOTALS] = {&sample_scalar_module, "fold_totals"},
        [SKETCH_ROWS] = {&sample_scalar_module, "sketch_rows"},
        [PICK_POINTS] = {&sample_scalar_module, "pick_points"},
        [SET_GATE] = {&sample_scalar_module, "set_gate"},
    };
    for (int kernel = 0; kernel < SAMPLE_KERNELS; kernel++)
        TRY(sampler->device->ops->find_kernel(sampler->device, wanted[kernel].module, TIER_F64,
                                              wanted[kernel].name, &sampler->kernels[kernel],
                                              error));
    return STATUS_OK;
}

static int by_row(const void *left, const void *right)
{
    const struct sample_point *first = left, *second = right;
    return (first->row > second->row) - (first->row < second->row);
}

static status place_points(struct sampler *sampler, const struct sampler_setup *setup,
                           orch_error *error)
{
    struct device *device = sampler->device;
    const int count = setup->plan->point_count;
    const size_t bytes = (size_t)count * sizeof *sampler->points;
    if (count == 0)
        return STATUS_OK;
    if (!(sampler->points = malloc(bytes)))
        return OUT_OF_MEMORY(error);
    for (int index = 0; index < count; index++) {
        const int *cell = setup->plan->points[index];
        sampler->points[index] = (struct sample_point){
            (int64_t)cell[2] * setup->grid->cells[1] + cell[1], cell[0], index};
    }
    qsort(sampler->points, (size_t)count, sizeof *sampler->points, by_row);
    TRY(device->ops->allocate(device, bytes, &sampler->memory.points, error));
    return device_upload(device, sampler->stream, sampler->memory.points, sampler->points, bytes,
                         error);
}

static bool may_search(const struct sample_plan *plan, int slots)
{
    return plan->bodies > 0 && slots > 1;
}

static status allocate(struct sampler *sampler, int64_t continuing_rows, orch_error *error)
{
    struct device *device = sampler->device;
    const size_t bytes = samples_bytes(&sampler->plan, MAX(sampler->slot_count, OWN_SLOT + 1));
    TRY(device->ops->allocate(device, bytes, &sampler->memory.block, error));
    TRY(device->ops->allocate_pinned(device, bytes, &sampler->block, error));
    if (continuing_rows > 0)
        TRY(device->ops->allocate_pinned(
            device, (size_t)continuing_rows * sizeof(double[FIELD_COUNT][SUMMARY_FIGURES]),
            &sampler->lines, error));
    if (!may_search(&sampler->plan, sampler->slot_count))
        return STATUS_OK;
    TRY(device->ops->allocate(device, sizeof(struct search_gate), &sampler->memory.gate, error));
    return device->ops->allocate(device, search_bytes(), &sampler->memory.findings, error);
}

double sampler_bytes(const struct sample_plan *plan, int slots)
{
    return (double)(samples_bytes(plan, MAX(slots, OWN_SLOT + 1)) +
                    (size_t)plan->point_count * sizeof(struct sample_point) +
                    (may_search(plan, slots) ? search_bytes() : 0));
}

status sampler_open(const struct sampler_setup *setup, struct sampler **opened, orch_error *error)
{
    struct device *device = setup->room.reducer->device;
    struct sampler *sampler = *opened = calloc(1, sizeof *sampler);
    if (!sampler)
        return OUT_OF_MEMORY(error);
    sampler->device = device;
    sampler->stream = setup->room.reducer->stream;
    sampler->room = setup->room;
    sampler->plan = *setup->plan;
    if (!(sampler->slots = calloc((size_t)setup->slots, sizeof *sampler->slots)))
        return OUT_OF_MEMORY(error);
    sampler->slot_count = setup->slots;
    for (struct queued_sample *slot = sampler->slots; slot < sampler->slots + setup->slots;
         slot++) {
        TRY(device->ops->create_event(device, &slot->start, error));
        TRY(device->ops->create_event(device, &slot->end, error));
    }
    TRY(find_kernels(sampler, error));
    TRY(place_points(sampler, setup, error));
    return allocate(sampler, setup->continuing_rows, error);
}

void sampler_close(struct sampler *sampler)
{
    if (!sampler)
        return;
    struct device *device = sampler->device;
    void *const arrays[] = {sampler->memory.block, sampler->memory.points, sampler->memory.gate,
                            sampler->memory.findings};
    for (int array = 0; array < COUNT_OF(arrays); array++)
        device->ops->release(device, arrays[array]);
    device->ops->release_pinned(device, sampler->block);
    device->ops->release_pinned(device, sampler->lines);
    for (int slot = 0; slot < sampler->slot_count; slot++) {
        device->ops->destroy_event(device, sampler->slots[slot].start);
        device->ops->destroy_event(device, sampler->slots[slot].end);
    }
    free(sampler->slots);
    free(sampler->points);
    free(sampler);
}

static status start_block(struct sampler *sampler, orch_error *error)
{
    struct device *device = sampler->device;
    if (sampler->memory.gate)
        TRY(device->ops->clear(device, sampler->stream, sampler->memory.gate,
                               sizeof(struct search_gate), error));
    return device->ops->clear(device, sampler->stream, sampler->memory.block,
                              samples_bytes(&sampler->plan, MAX(sampler->slot_count, OWN_SLOT + 1)),
                              error);
}

/* A continuing slab can begin on its rows' totals. Its other sums start from the earlier slabs'. */
static status queue_region(struct sampler *sampler, struct solver *solver,
                           const orch_region *region, int index, unsigned parts, orch_error *error)
{
    struct device *device = sampler->device;
    struct queued_sample *slot = &sampler->slots[index];
    const struct sample sample =
        sample_in(&sampler->plan, sampler->memory.block, sampler->lines ? OWN_SLOT : index);
    slot->parts = parts;
    sampler->queued = index + 1;
    TRY(device->ops->record(device, sampler->stream, slot->start, error));
    if (index == 0)
        TRY(start_block(sampler, error));
    TRY(sample_measure(sampler, solver, region, sampler->lines ? parts & SAMPLE_TOTALS : parts,
                       &sample, error));
    return device->ops->record(device, sampler->stream, slot->end, error);
}

status sampler_queue(struct sampler *sampler, struct solver *solver, int slot, unsigned parts,
                     orch_error *error)
{
    return queue_region(sampler, solver, &solver->setup.box.region, slot, parts, error);
}

/* Brings the first slots into the pinned block, and the details if the last sample has any. */
static status fetch(struct sampler *sampler, int slots, size_t *from, orch_error *error)
{
    struct device *device = sampler->device;
    const bool detailed = sampler->slots[sampler->queued - 1].parts & SAMPLE_DETAILS;
    *from = detailed ? 0 : samples_bytes(&sampler->plan, 0);
    TRY(device_download(device, sampler->stream, (char *)sampler->block + *from,
                        (char *)sampler->memory.block + *from,
                        samples_bytes(&sampler->plan, slots) - *from, error));
    for (const struct queued_sample *slot = sampler->slots; slot < sampler->slots + sampler->queued;
         slot++) {
        double seconds = 0;
        TRY(device->ops->elapsed(device, slot->start, slot->end, &seconds, error));
        sampler->seconds += seconds;
    }
    return STATUS_OK;
}

static void continue_totals(const struct sampler *sampler, int64_t rows, struct flow_totals *totals)
{
    const struct flow_totals *own = sample_in(&sampler->plan, sampler->block, OWN_SLOT).totals;
    const double(*lines)[FIELD_COUNT][SUMMARY_FIGURES] = sampler->lines;
    if (own->largest[FIELD_INSTABILITY] > totals->largest[FIELD_INSTABILITY])
        memcpy(totals->least_stable_cell, own->least_stable_cell, sizeof own->least_stable_cell);
    for (int field = 0; field < FIELD_COUNT; field++)
        totals->largest[field] = MAX(totals->largest[field], own->largest[field]);
    for (int64_t row = 0; row < rows; row++)
        for (int field = 0; field < FIELD_COUNT; field++)
            totals->sum[field] += lines[row][field][LINE_SUM];
}

static status continue_block(struct sampler *sampler, struct solver *solver, void *block,
                             orch_error *error)
{
    struct device *device = sampler->device;
    const orch_region *box = &solver->setup.box.region;
    const unsigned parts = sampler->slots[0].parts;
    const size_t bytes = samples_bytes(&sampler->plan, 1);
    const struct sample sample = sample_in(&sampler->plan, sampler->memory.block, 0);
    size_t from = 0;
    memcpy(sampler->block, block, bytes);
    TRY(device->ops->copy(device, sampler->stream, COPY_TO_DEVICE, sampler->memory.block,
                          sampler->block, bytes, error));
    TRY(sample_measure(sampler, solver, box, parts & ~(unsigned)SAMPLE_TOTALS, &sample, error));
    TRY(fetch(sampler, OWN_SLOT + 1, &from, error));
    memcpy(block, sampler->block, bytes);
    if (parts & SAMPLE_TOTALS)
        continue_totals(sampler, region_rows(box), sample_in(&sampler->plan, block, 0).totals);
    return STATUS_OK;
}

status sampler_collect(struct sampler *sampler, struct solver *solver, void *block,
                       orch_error *error)
{
    if (sampler->lines)
        return continue_block(sampler, solver, block, error);
    size_t from = 0;
    TRY(fetch(sampler, sampler->queued, &from, error));
    memcpy((char *)block + from, (char *)sampler->block + from,
           samples_bytes(&sampler->plan, sampler->queued) - from);
    for (int slot = 0; slot < sampler->queued; slot++) {
        const struct sample sample = sample_in(&sampler->plan, block, slot);
        if (sampler->slots[slot].parts & SAMPLE_SEARCH &&
            !loads_are_finite(sample.loads, sampler->plan.bodies))
            return search_read(sampler, solver, sample.totals, error);
    }
    return STATUS_OK;
}

status sampler_totals(struct sampler *sampler, struct solver *solver, const orch_region *region,
                      struct flow_totals *totals, orch_error *error)
{
    size_t from = 0;
    TRY(queue_region(sampler, solver, region, 0, SAMPLE_TOTALS, error));
    TRY(fetch(sampler, 1, &from, error));
    *totals = *sample_in(&sampler->plan, sampler->block, 0).totals;
    return STATUS_OK;
}

double sampler_seconds(const struct sampler *sampler)
{
    return sampler->seconds;
}
