#include "physics/particles/engine.h"

#include <math.h>
#include <stdlib.h>

#include "include/orchestrate/kernels.h"
#include "physics/particles/start.h"
#include "support/common.h"

extern const struct module particle_pairs_module, particle_motion_module, particle_cells_module,
    particle_lists_module;

static const struct {
    const struct module *module;
    const char *name;
} kernel_sources[PARTICLE_KERNELS] = {
    [KERNEL_PAIR_FORCES] = {&particle_pairs_module, "pair_forces"},
    [KERNEL_MEASURE_PAIRS] = {&particle_pairs_module, "measure_pairs"},
    [KERNEL_DRIFT] = {&particle_motion_module, "drift"},
    [KERNEL_KICK] = {&particle_motion_module, "kick"},
    [KERNEL_PUBLISH_POINTS] = {&particle_motion_module, "publish_points"},
    [KERNEL_DROP_ANCHORS] = {&particle_motion_module, "drop_anchors"},
    [KERNEL_RESCALE] = {&particle_motion_module, "rescale"},
    [KERNEL_MEASURE_MOTION] = {&particle_motion_module, "measure_motion"},
    [KERNEL_FIND_HOMES] = {&particle_cells_module, "find_homes"},
    [KERNEL_TOTAL_ROWS] = {&particle_cells_module, "total_rows"},
    [KERNEL_START_CELLS] = {&particle_cells_module, "start_cells"},
    [KERNEL_FILL_CELLS] = {&particle_cells_module, "fill_cells"},
    [KERNEL_ASSIGN_SLOTS] = {&particle_cells_module, "assign_slots"},
    [KERNEL_COUNT_DISTANCES] = {&particle_cells_module, "count_distances"},
    [KERNEL_STIR] = {&particle_cells_module, "stir"},
    [KERNEL_LIST_NEIGHBOURS] = {&particle_lists_module, "list_neighbours"},
    [KERNEL_PAD_LISTS] = {&particle_lists_module, "pad_lists"},
};

static int64_t rounded_up(int64_t value, int64_t unit)
{
    return (value + unit - 1) / unit * unit;
}

/* Hands out the next part of a block. With no memory, it only counts the bytes. */
static void *carve(struct device_block *block, int64_t count, size_t size)
{
    void *part = block->memory ? (char *)block->memory + block->bytes : NULL;
    block->bytes += (size_t)rounded_up(count * (int64_t)size, 256);
    return part;
}

static void lay_out(struct engine *engine, orch_tier tier)
{
    struct cell_arguments *cells = &engine->cells;
    struct particle_arrays *arrays = &cells->arrays;
    const int count = engine->particles->start.count, parts = 1 << engine->search.part_bits;
    const int64_t stride =
        rounded_up(count, count > TERMS_IN_A_LINE ? TERMS_IN_A_LINE : WIDEST_VECTOR);
    const int64_t rows = (int64_t)engine->search.cells[1] * engine->search.cells[2];
    const int64_t cell_count = rows * engine->search.cells[0];
    *arrays =
        (struct particle_arrays){.stride = stride, .limit = 1, .count = count, .parts = parts};
    while (arrays->limit < stride - 1)
        arrays->limit = 2 * arrays->limit + 1;

    struct device_block *block = &engine->blocks[BLOCK_VALUES];
    block->bytes = 0;
    arrays->particles = carve(block, PARTICLE_LINES * stride, tier_bytes(tier));
    arrays->points = carve(block, POINT_VALUES * ((int64_t)arrays->limit + 1), tier_bytes(tier));
    arrays->shares = carve(block, (3 * parts - 1) * stride + arrays->limit + 1, tier_bytes(tier));

    block = &engine->blocks[BLOCK_CELLS];
    block->bytes = 0;
    arrays->slots = carve(block, stride, sizeof(int));
    cells->starts = carve(block, cell_count + 1, sizeof(int));
    cells->spots = carve(block, 3 * stride, sizeof(float));
    cells->lists.lengths = carve(block, stride / WIDEST_VECTOR, sizeof(int));

    block = &engine->blocks[BLOCK_SCRATCH];
    block->bytes = 0;
    engine->terms = carve(block, (MOTION_TERMS + PAIR_TERMS * parts) * stride, tier_bytes(tier));
    arrays->signals = carve(block, 1, sizeof *arrays->signals);
    cells->populations = carve(block, cell_count, sizeof(int));
    cells->row_totals = carve(block, rows, sizeof(int));
    cells->bins = carve(block, DISTANCE_BINS, sizeof(int));
    int **for_each[] = {&cells->homes, &cells->arrivals, &cells->members, &cells->found};
    for (int index = 0; index < COUNT_OF(for_each); index++)
        *for_each[index] = carve(block, stride, sizeof(int));
}

static int first_depth(const struct pair_search *search)
{
    const double room = search->all_pairs ? search->neighbours : 1.2 * search->neighbours + 16;
    return ((int)ceil(room) >> search->part_bits) + 1;
}

static size_t lay_out_lists(struct engine *engine, int depth)
{
    struct neighbour_lists *lists = &engine->cells.lists;
    const bool shared = engine->search.all_pairs;
    const int64_t blocks =
        shared ? 1 : rounded_up(engine->cells.arrays.count, WIDEST_VECTOR) / WIDEST_VECTOR;
    lists->part_bits = engine->search.part_bits;
    lists->depth = depth;
    lists->block_stride = shared ? 0 : (int64_t)depth * WIDEST_VECTOR;
    lists->part_stride = blocks * depth * WIDEST_VECTOR;
    return sizeof(int) * (size_t)(lists->part_stride << lists->part_bits);
}

static int term_lines(const struct particle_arrays *arrays)
{
    return (MOTION_TERMS + PAIR_TERMS * arrays->parts) *
           (int)MAX(arrays->stride / TERMS_IN_A_LINE, 1);
}

void engine_cost(const void *config, const orch_box *box, orch_tier tier, bool on_host,
                 orch_cost *cost)
{
    (void)box, (void)on_host;
    struct engine engine = {.particles = config, .search = pair_search_of(config)};
    lay_out(&engine, tier);
    cost->bytes = (double)(lay_out_lists(&engine, first_depth(&engine.search)) +
                           reducer_bytes(term_lines(&engine.cells.arrays)));
    for (int block = 0; block < BLOCKS; block++)
        cost->bytes += (double)engine.blocks[block].bytes;
    /* The points come from the cache. The loose operations of df64 cost about half of those that
     * calibration times. */
    const double neighbours = engine.search.neighbours;
    cost->values_moved = 4 * PARTICLE_LINES + neighbours * sizeof(int) / (double)tier_bytes(tier);
    cost->operations = neighbours * (engine.particles->potential == YUKAWA ? 64 : 38) *
                       (tier == TIER_DF64 ? 0.5 : 1);
    cost->recorder_bytes = 12.0 * sizeof(double) * engine.particles->start.count;
}

static status allocate_block(struct engine *engine, struct device_block *block, orch_error *error)
{
    struct device *device = engine->device;
    TRY(device->ops->allocate(device, block->bytes, &block->memory, error));
    return device->ops->clear(device, engine->stream, block->memory, block->bytes, error);
}

status engine_size_lists(struct engine *engine, int depth, orch_error *error)
{
    struct device_block *block = &engine->blocks[BLOCK_LISTS];
    engine->device->ops->release(engine->device, block->memory);
    *block = (struct device_block){NULL, lay_out_lists(engine, depth)};
    TRY(allocate_block(engine, block, error));
    engine->cells.lists.entries = block->memory;
    return STATUS_OK;
}

status engine_create(orch_instance *self, orch_error *error)
{
    struct engine *engine = self->content = calloc(1, sizeof *engine);
    if (!engine)
        return OUT_OF_MEMORY(error);
    *engine = (struct engine){self,
                              self->config,
                              self->device,
                              self->stream,
                              .search = pair_search_of(self->config),
                              .imported = true};
    for (int kernel = 0; kernel < PARTICLE_KERNELS; kernel++) {
        const struct module *module = kernel_sources[kernel].module;
        const orch_tier tier = module == &particle_lists_module ? TIER_F32 : self->tier;
        TRY(engine->device->ops->find_kernel(engine->device, module, tier,
                                             kernel_sources[kernel].name, &engine->kernels[kernel],
                                             error));
    }
    lay_out(engine, self->tier);
    for (int block = 0; block < BLOCKS; block++)
        if (block != BLOCK_LISTS)
            TRY(allocate_block(engine, &engine->blocks[block], error));
    lay_out(engine, self->tier);
    TRY(engine_size_lists(engine, first_depth(&engine->search), error));
    TRY(reducer_open(&engine->reducer, engine->device, engine->stream,
                     term_lines(&engine->cells.arrays), error));
    return self->guarded ? guard_open(&engine->guard, engine->device, engine->stream, self->tier,
                                      engine->cells.arrays.count, error)
                         : STATUS_OK;
}

/* Queued work may still use the memory. If the wait fails, none will ever run. */
void engine_destroy(orch_instance *self)
{
    struct engine *engine = self->content;
    (void)engine->device->ops->wait_stream(engine->device, engine->stream, &(orch_error){0});
    guard_close(&engine->guard);
    reducer_close(&engine->reducer);
    for (int block = 0; block < BLOCKS; block++)
        engine->device->ops->release(engine->device, engine->blocks[block].memory);
    free(engine);
}

static char *line_of(const struct engine *engine, int line, int first)
{
    const struct particle_arrays *arrays = &engine->cells.arrays;
    return (char *)arrays->particles +
           (size_t)(line * arrays->stride + first) * tier_bytes(engine->instance->tier);
}

static struct value_span span_of(const struct engine *engine, int block)
{
    const struct device_block *own = &engine->blocks[block];
    return (struct value_span){own->memory,
                               (int64_t)(own->bytes / tier_bytes(engine->instance->tier))};
}

static status sum_span(struct engine *engine, struct value_span span, bool as_stored,
                       orch_error *error)
{
    const struct guard_entry entry = {guard_slots_for(&engine->guard, 0, 0), as_stored};
    return guard_add_spans(&engine->guard, entry, &span, 1, false, error);
}

status engine_sum_block(struct engine *engine, int block, bool as_stored, orch_error *error)
{
    return sum_span(engine, span_of(engine, block), as_stored, error);
}

/* Unless the import stands for a fault, which the sums must not follow. */
static status sum_state(struct engine *engine, bool as_stored, orch_error *error)
{
    const struct particle_arrays *arrays = &engine->cells.arrays;
    engine->imported = true;
    return engine->instance->injecting
               ? STATUS_OK
               : sum_span(engine,
                          (struct value_span){arrays->particles, STATE_LINES * arrays->stride},
                          as_stored, error);
}

status engine_guard(orch_instance *self, uint64_t *sums, orch_error *error)
{
    struct engine *engine = self->content;
    struct value_span spans[GUARDED_BLOCKS];
    struct guard_entry entry;
    for (int block = 0; block < GUARDED_BLOCKS; block++)
        spans[block] = span_of(engine, block);
    TRY(guard_begin_audit(&engine->guard, &entry, error));
    TRY(guard_add_spans(&engine->guard, entry, spans, GUARDED_BLOCKS, false, error));
    if (engine->device->capabilities.is_host)
        guard_match_audit(&engine->guard, self->step);
    return guard_end_audit(&engine->guard, sums, error);
}

static status copy_lines(struct engine *engine, int first, int count, const orch_region *region,
                         char *values, bool exporting, orch_error *error)
{
    const size_t bytes = (size_t)region->size[0] * tier_bytes(engine->instance->tier);
    for (int line = first; line < first + count; line++, values += bytes) {
        char *own = line_of(engine, line, region->lower[0]);
        TRY(engine->device->ops->copy(engine->device, engine->stream, COPY_ON_DEVICE,
                                      exporting ? values : own, exporting ? own : values, bytes,
                                      error));
    }
    return STATUS_OK;
}

status engine_export(orch_instance *self, const orch_region *region, void *values,
                     orch_error *error)
{
    return copy_lines(self->content, 0, STATE_LINES, region, values, true, error);
}

status engine_export_velocities(orch_instance *self, const orch_region *region, void *values,
                                orch_error *error)
{
    return copy_lines(self->content, LINES_VELOCITY, 3, region, values, true, error);
}

status engine_import(orch_instance *self, const orch_region *region, const void *values,
                     orch_error *error)
{
    TRY(sum_state(self->content, false, error));
    TRY(copy_lines(self->content, 0, STATE_LINES, region, (char *)values, false, error));
    return sum_state(self->content, true, error);
}

static status upload_lines(struct engine *engine, int first, const double *lines, orch_error *error)
{
    const size_t count = (size_t)engine->cells.arrays.count;
    for (int axis = 0; axis < 3; axis++)
        TRY(orch_upload(engine->instance, line_of(engine, first + axis, 0), lines + axis * count,
                        count, error));
    return STATUS_OK;
}

static status upload_start(struct engine *engine, double *lines, double *others, orch_error *error)
{
    const size_t values = 3 * (size_t)engine->cells.arrays.count;
    const bool single = tier_traits(engine->instance->tier).storage == STORAGE_FLOAT;
    TRY(sum_state(engine, false, error));
    start_positions(engine->particles, lines);
    TRY(upload_lines(engine, LINES_POSITION, lines, error));
    for (size_t index = 0; index < values; index++) {
        others[index] = single ? lines[index] - (float)lines[index] : 0;
        lines[index] -= round(lines[index]);
    }
    TRY(upload_lines(engine, LINES_REST, others, error));
    TRY(upload_lines(engine, LINES_ANCHOR, lines, error));
    start_velocities(engine->particles, lines);
    TRY(upload_lines(engine, LINES_VELOCITY, lines, error));
    return sum_state(engine, true, error);
}

status engine_initialise(orch_instance *self, orch_error *error)
{
    struct engine *engine = self->content;
    const size_t values = 3 * (size_t)engine->cells.arrays.count;
    double *lines = calloc(2 * values, sizeof *lines);
    const status result =
        lines ? upload_start(engine, lines, lines + values, error) : OUT_OF_MEMORY(error);
    free(lines);
    return result;
}

status engine_read_signals(struct engine *engine, struct signals *signals, orch_error *error)
{
    struct signals *own = engine->cells.arrays.signals;
    TRY(device_download(engine->device, engine->stream, signals, own, sizeof *own, error));
    engine->instance->busy = false;
    engine->runaway = engine->runaway ? engine->runaway : signals->runaway;
    if (!(signals->halt | signals->runaway | signals->list_depth))
        return STATUS_OK;
    return engine->device->ops->clear(engine->device, engine->stream, own, sizeof *own, error);
}

static status add_lines(struct engine *engine, int first, int count, double *line,
                        double (*vectors)[3], orch_error *error)
{
    for (int axis = 0; axis < 3; axis++) {
        TRY(orch_download(engine->instance, line_of(engine, first + axis, 0), line, (size_t)count,
                          error));
        for (int particle = 0; particle < count; particle++)
            vectors[particle][axis] =
                line[particle] + (first == LINES_REST ? vectors[particle][axis] : 0);
    }
    return STATUS_OK;
}

static status fetch_by_way_of(double *line, struct engine *engine, int count,
                              double (*positions)[3], double (*velocities)[3], orch_error *error)
{
    TRY(add_lines(engine, LINES_POSITION, count, line, positions, error));
    TRY(add_lines(engine, LINES_REST, count, line, positions, error));
    for (double(*position)[3] = positions; position < positions + count; position++)
        box_vector(&engine->particles->start.box,
                   (double[]){(*position)[0], (*position)[1], (*position)[2]}, *position);
    return velocities ? add_lines(engine, LINES_VELOCITY, count, line, velocities, error)
                      : STATUS_OK;
}

status engine_fetch(struct engine *engine, int count, double (*positions)[3],
                    double (*velocities)[3], orch_error *error)
{
    double *line = malloc((size_t)count * sizeof *line);
    const status result = line ? fetch_by_way_of(line, engine, count, positions, velocities, error)
                               : OUT_OF_MEMORY(error);
    free(line);
    return result;
}
