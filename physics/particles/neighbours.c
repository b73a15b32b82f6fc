/* Cells and neighbour lists. A list holds until a particle is half a skin from its anchor. */
#include <stdlib.h>
#include <string.h>

#include "physics/geometry/vector.h"
#include "physics/particles/engine.h"
#include "support/common.h"

enum {
    FEWEST_LISTED = 128,
    ITEMS_FOR_A_CARD = 1 << 14,
    MOST_PART_BITS = 4,
    FEWEST_IN_A_PART = 24,
    CELLS_FOR_A_PARTICLE = 4,
    /* Of the radial distribution. */
    RANGE_IN_SPACINGS = 5,
    PARTICLES_FOR_A_CENTRE = 16,
    FEWEST_CENTRES = 64,
    MOST_CENTRES = 4096,
};

static double sphere_volume(double radius)
{
    return 4 * M_PI / 3 * radius * radius * radius;
}

/* What floats may lose of a distance. */
static double rounding_margin(const struct periodic_box *box)
{
    return 4e-7 * (vector_length(box->edges[0]) + vector_length(box->edges[1]) +
                   vector_length(box->edges[2]));
}

/* A skin s adds a share of 3 s / cutoff to the pairs. It is used up in s / (2 speed dt) steps by
 * the fastest particle, and listing then costs as much as some steps. This makes the sum least. */
static double best_skin(const struct particle_case *particles)
{
    const double listing_steps = particles->potential == YUKAWA ? 2 : 6,
                 fastest = 4 * particles->speed;
    const double skin = sqrt(2 * listing_steps * fastest * particles->dt * particles->cutoff / 3);
    return fmin(fmax(skin, 0.02 * particles->cutoff), 0.5 * particles->spacing);
}

struct pair_search pair_search_of(const struct particle_case *particles)
{
    const struct periodic_box *box = &particles->start.box;
    const int count = particles->start.count;
    const double margin = rounding_margin(box);
    const double usual_skin = fmax(best_skin(particles), 8 * margin);
    /* Beyond half a skewed box, the image that rounding finds need not be the nearest. */
    const double room =
        box->skewed ? box_least_width(box) / 2 - particles->cutoff - margin : INFINITY;
    struct pair_search search = {.skin = fmin(usual_skin, room), .cells = {1, 1, 1}};
    search.range = particles->cutoff + search.skin + margin;
    search.neighbours = sphere_volume(search.range) * particle_density(particles);
    search.all_pairs =
        count <= MOST_IN_A_CELL &&
        (count < FEWEST_LISTED || search.neighbours > count / 2.0 || search.skin < usual_skin / 8);
    if (search.all_pairs) {
        search.neighbours = count;
    } else {
        search.skin = fmax(search.skin, 0);
        search.neighbours = fmin(search.neighbours, count);
        box_divide(box, search.range / 2, (double)CELLS_FOR_A_PARTICLE * count, search.cells);
    }
    while (search.part_bits < MOST_PART_BITS && count << search.part_bits < ITEMS_FOR_A_CARD &&
           search.neighbours >= 2 * FEWEST_IN_A_PART << search.part_bits)
        search.part_bits++;
    return search;
}

/* For pairs within `range` whose anchors are within `anchor_range`. */
static struct cell_arguments search_within(const struct engine *engine, double range,
                                           double anchor_range)
{
    const struct periodic_box *box = &engine->particles->start.box;
    struct cell_arguments arguments = engine->cells;
    arguments.range_squared = (float)(range * range);
    arguments.box = box_to_lengths(box);
    for (int edge = 0; edge < 3; edge++) {
        const int cells = arguments.cells[edge] = engine->search.cells[edge];
        arguments.reach[edge] = (int)fmin(ceil(anchor_range * cells / box->widths[edge]), cells);
    }
    return arguments;
}

static status sort_into_cells(struct engine *engine, orch_error *error)
{
    const struct cell_arguments arguments = search_within(engine, 0, 0);
    const int count = arguments.arrays.count, rows = arguments.cells[1] * arguments.cells[2];
    TRY(engine->device->ops->clear(engine->device, engine->stream, arguments.populations,
                                   sizeof(int) * (size_t)rows * (size_t)arguments.cells[0], error));
    TRY(ENGINE_LAUNCH(engine, KERNEL_FIND_HOMES, count, 1, &arguments, 8, error));
    TRY(ENGINE_LAUNCH(engine, KERNEL_TOTAL_ROWS, rows, 1, &arguments, arguments.cells[0], error));
    TRY(ENGINE_LAUNCH(engine, KERNEL_START_CELLS, rows, 1, &arguments, rows / 2, error));
    TRY(ENGINE_LAUNCH(engine, KERNEL_FILL_CELLS, count, 1, &arguments, 4, error));
    return ENGINE_LAUNCH(engine, KERNEL_ASSIGN_SLOTS, count, 1, &arguments, 16, error);
}

/* Every block shares one list, of all the slots. */
static status list_all_pairs(struct engine *engine, orch_error *error)
{
    const struct neighbour_lists *lists = &engine->cells.lists;
    const struct particle_arrays *arrays = &engine->cells.arrays;
    const size_t bytes = engine->blocks[BLOCK_LISTS].bytes,
                 blocks = (size_t)arrays->stride / WIDEST_VECTOR;
    int *entries = malloc(bytes + blocks * sizeof *entries);
    if (!entries)
        return OUT_OF_MEMORY(error);
    int *lengths = entries + bytes / sizeof *entries;
    for (int64_t index = 0; entries + index < lengths; index++)
        entries[index] = (int)(index % lists->part_stride / WIDEST_VECTOR * arrays->parts +
                               index / lists->part_stride);
    for (size_t block = 0; block < blocks; block++)
        lengths[block] = arrays->count;
    status result =
        device_upload(engine->device, engine->stream, lists->entries, entries, bytes, error);
    if (result == STATUS_OK)
        result = device_upload(engine->device, engine->stream, lists->lengths, lengths,
                               blocks * sizeof *lengths, error);
    free(entries);
    return result;
}

static status list_near_pairs(struct engine *engine, orch_error *error)
{
    for (struct signals signals;;) {
        const double range = engine->search.range;
        const struct cell_arguments arguments = search_within(engine, range, range);
        const int count = arguments.arrays.count, depth = arguments.lists.depth;
        const int padded = (count + WIDEST_VECTOR - 1) / WIDEST_VECTOR * WIDEST_VECTOR;
        TRY(ENGINE_LAUNCH(engine, KERNEL_LIST_NEIGHBOURS, count, 1, &arguments, 8 * depth, error));
        TRY(ENGINE_LAUNCH(engine, KERNEL_PAD_LISTS, padded, 1, &arguments, WIDEST_VECTOR, error));
        TRY(engine_read_signals(engine, &signals, error));
        if (signals.list_depth == 0 || engine->runaway)
            return STATUS_OK;
        TRY(engine_size_lists(engine, MAX(MIN(signals.list_depth, count), depth) * 9 / 8 + 1,
                              error));
    }
}

status neighbours_rebuild(struct engine *engine, orch_error *error)
{
    TRY(engine_sum_block(engine, BLOCK_CELLS, false, error));
    TRY(engine_sum_block(engine, BLOCK_LISTS, false, error));
    TRY(sort_into_cells(engine, error));
    TRY(engine->search.all_pairs ? list_all_pairs(engine, error) : list_near_pairs(engine, error));
    TRY(engine_sum_block(engine, BLOCK_CELLS, true, error));
    return engine_sum_block(engine, BLOCK_LISTS, true, error);
}

double distribution_range(const struct particle_case *particles)
{
    return fmin(box_least_width(&particles->start.box) / 2, RANGE_IN_SPACINGS * particles->spacing);
}

status neighbours_distribution(struct engine *engine, int64_t turn, double *values,
                               orch_error *error)
{
    const struct particle_case *particles = engine->particles;
    const double range = distribution_range(particles), width = range / DISTANCE_BINS;
    const int count = particles->start.count;
    struct cell_arguments arguments =
        search_within(engine, range, range + engine->search.range - particles->cutoff);
    arguments.centre_stride =
        MAX(count / MIN(MAX(count / PARTICLES_FOR_A_CENTRE, FEWEST_CENTRES), MOST_CENTRES), 1);
    arguments.first_centre = (int)(turn % arguments.centre_stride);
    arguments.bins_per_length = (float)(1 / width);
    const int centres = (count - 1 - arguments.first_centre) / arguments.centre_stride + 1;

    int bins[DISTANCE_BINS];
    TRY(engine->device->ops->clear(engine->device, engine->stream, arguments.bins, sizeof bins,
                                   error));
    TRY(ENGINE_LAUNCH(engine, KERNEL_COUNT_DISTANCES, centres, 1, &arguments, 0, error));
    TRY(device_download(engine->device, engine->stream, bins, arguments.bins, sizeof bins, error));
    const double others = (count - 1) / particles->start.box.volume;
    for (int bin = 0; bin < DISTANCE_BINS; bin++)
        values[bin] = bins[bin] / (centres * others *
                                   (sphere_volume((bin + 1) * width) - sphere_volume(bin * width)));
    return STATUS_OK;
}
