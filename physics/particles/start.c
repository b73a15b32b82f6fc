#include "physics/particles/start.h"

#include <stdlib.h>

#include "orchestrator/boxes/mix.h"
#include "physics/geometry/vector.h"
#include "support/common.h"

static const struct unit_cell {
    int sites;
    double gap_squared, basis[4][3];
} unit_cells[] = {
    [CRYSTAL_FCC] = {4, 0.5, {{0, 0, 0}, {0.5, 0.5, 0}, {0.5, 0, 0.5}, {0, 0.5, 0.5}}},
    [CRYSTAL_BCC] = {2, 0.75, {{0, 0, 0}, {0.5, 0.5, 0.5}}},
    [CRYSTAL_SC] = {1, 1, {{0, 0, 0}}},
};

static int cells_along(enum crystal crystal, int count)
{
    int cells = 1;
    while (unit_cells[crystal].sites * cells * cells * cells < count)
        cells++;
    return cells;
}

double crystal_gap(enum crystal crystal, int count)
{
    return sqrt(unit_cells[crystal].gap_squared) / cells_along(crystal, count);
}

enum crystal crystal_for(int count)
{
    return crystal_gap(CRYSTAL_BCC, count) > crystal_gap(CRYSTAL_FCC, count) ? CRYSTAL_BCC
                                                                             : CRYSTAL_FCC;
}

static void crystal_site(const struct unit_cell *unit, int cells, int64_t site, double fractions[3])
{
    int64_t cell = site / unit->sites;
    for (int axis = 0; axis < 3; axis++, cell /= cells)
        fractions[axis] =
            ((double)(cell % cells) + unit->basis[site % unit->sites][axis] + 0.25) / cells;
}

void start_positions(const struct particle_case *particles, double *lines)
{
    const struct xyz_frame *start = &particles->start;
    const struct unit_cell *unit = &unit_cells[particles->crystal];
    const int cells = start->positions ? 0 : cells_along(particles->crystal, start->count);
    const int64_t sites = (int64_t)unit->sites * cells * cells * cells;
    for (int particle = 0; particle < start->count; particle++) {
        double fractions[3];
        if (cells == 0)
            box_fractions(&start->box, start->positions[particle], fractions);
        else
            crystal_site(unit, cells, particle * sites / start->count, fractions);
        for (int axis = 0; axis < 3; axis++)
            lines[(size_t)axis * start->count + particle] = fractions[axis];
    }
}

/* The sum of twelve uniform numbers, which needs no function whose bits differ between hosts. */
static double nearly_normal(uint64_t key)
{
    double sum = 0;
    for (int term = 0; term < 12; term++)
        sum += (double)(mix_bits(key + (uint64_t)term) >> 11) * 0x1p-53;
    return sum - 6;
}

static void draw_velocities(const struct particle_case *particles, double *lines)
{
    const size_t count = (size_t)particles->start.count;
    const uint64_t key = mix_bits((uint64_t)particles->seed);
    double squares = 0;
    for (size_t first = 0; first < 3 * count; first += count) {
        double sum = 0;
        for (size_t index = first; index < first + count; index++)
            sum += lines[index] = nearly_normal(key + 12 * index);
        for (size_t index = first; index < first + count; index++) {
            lines[index] -= sum / (double)count;
            squares += lines[index] * lines[index];
        }
    }
    const double factor = sqrt(3 * (double)(count - 1) * particles->temperature / squares);
    for (size_t index = 0; index < 3 * count; index++)
        lines[index] *= factor;
}

void start_velocities(const struct particle_case *particles, double *lines)
{
    const struct xyz_frame *start = &particles->start;
    if (!start->velocities)
        draw_velocities(particles, lines);
    for (int particle = 0; start->velocities && particle < start->count; particle++)
        for (int axis = 0; axis < 3; axis++)
            lines[(size_t)axis * start->count + particle] = start->velocities[particle][axis];
}

/* The particles seen so far, in a chain for each cell. */
struct cell_chains {
    const struct xyz_frame *frame;
    int cells[3];
    int *heads, *next; /* 1 + a particle, or 0 at the end */
};

static double image_distance(const struct xyz_frame *frame, int first, int second)
{
    double vector[3], fractions[3];
    vector_subtract(frame->positions[first], frame->positions[second], vector);
    box_fractions(&frame->box, vector, fractions);
    for (int edge = 0; edge < 3; edge++)
        fractions[edge] -= round(fractions[edge]);
    box_vector(&frame->box, fractions, vector);
    return vector_length(vector);
}

/* Of the 27 cells round a particle, number 13 is its own. */
static int *chain_near(const struct cell_chains *chains, const double fractions[3], int number)
{
    size_t index = 0;
    for (int edge = 0; edge < 3; edge++, number /= 3) {
        const int cells = chains->cells[edge];
        const int own = (int)((fractions[edge] - floor(fractions[edge])) * cells);
        index = index * (size_t)cells + (size_t)((own + number % 3 - 1 + cells) % cells);
    }
    return &chains->heads[index];
}

static void search_chains(const struct cell_chains *chains, double least, struct close_pair *pair)
{
    const struct xyz_frame *frame = chains->frame;
    for (int particle = 0; particle < frame->count; particle++) {
        double fractions[3];
        box_fractions(&frame->box, frame->positions[particle], fractions);
        for (int number = 0; number < 27; number++)
            for (int link = *chain_near(chains, fractions, number); link;
                 link = chains->next[link - 1]) {
                const double distance = image_distance(frame, particle, link - 1);
                if (distance < least) {
                    *pair = (struct close_pair){link - 1, particle, distance};
                    return;
                }
            }
        int *head = chain_near(chains, fractions, 13);
        chains->next[particle] = *head;
        *head = particle + 1;
    }
}

status start_find_close_pair(const struct xyz_frame *frame, double least, struct close_pair *pair,
                             orch_error *error)
{
    struct cell_chains chains = {frame};
    box_divide(&frame->box, least, 4.0 * frame->count, chains.cells);
    const size_t cells = (size_t)chains.cells[0] * chains.cells[1] * chains.cells[2];
    chains.heads = calloc(cells + (size_t)frame->count, sizeof(int));
    if (!chains.heads)
        return OUT_OF_MEMORY(error);
    chains.next = chains.heads + cells;
    search_chains(&chains, least, pair);
    free(chains.heads);
    return STATUS_OK;
}
