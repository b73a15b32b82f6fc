#include "tests/orchestrator/model/alloy.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { STRAIN = 1 + ALLOY_TRACES };

struct sheet {
    int64_t nx, ny;
    double rate, flaw;
    int mirror; /* an axis, or -1 */
    double dt;
};

/* `ghosts` are the rows of neighbours, below and above. */
struct alloy {
    char *values, *next, *ghosts[2];
    size_t row_bytes;
};

static double level_of(int component)
{
    return component == 0 ? 300 : component < STRAIN ? 1e-10 * component : 0;
}

static double amplitude_of(int component)
{
    return component < STRAIN ? 0.5 * level_of(component) : 1e-4;
}

static double rate_of(int component, double rate)
{
    return rate / (1 + component % 3);
}

double alloy_exact_spread(int component, int nx, int ny, double rate, int64_t steps)
{
    const double loss = 4 * (pow(sin(M_PI / nx), 2) + pow(sin(M_PI / ny), 2));
    return amplitude_of(component) / sqrt(2) *
           pow(1 - rate_of(component, rate) * loss, (double)steps);
}

static orch_status configure(orch_settings *settings, orch_warnings *warnings, void **config,
                             orch_error *error)
{
    struct sheet *sheet = *config = malloc(sizeof *sheet);
    if (!sheet)
        return orch_fail(error, ORCH_SYSTEM_FAILED, "out of memory");
    *sheet = (struct sheet){16, 12, 0.05, 0, -1, 0.5};
    if (orch_read_integer(settings, "sheet.nx", 4, 1000, &sheet->nx, error) ||
        orch_read_integer(settings, "sheet.ny", 4, 1000, &sheet->ny, error) ||
        orch_read_number(settings, "sheet.rate", 0, 10, &sheet->rate, error) ||
        orch_read_number(settings, "sheet.flaw", 0, 1, &sheet->flaw, error))
        return ORCH_BAD_INPUT;
    if (sheet->rate > 0.25)
        orch_warn(warnings, "sheet.rate is over 0.25");
    return ORCH_OK;
}

static void describe(const void *config, orch_description *description)
{
    const struct sheet *sheet = config;
    description->cells[0] = (int)sheet->nx;
    description->cells[1] = (int)sheet->ny;
    description->periodic[0] = description->periodic[1] = true;
    description->reach = 1;
    description->dt = sheet->dt;
    description->subject = "sheet";
    orch_add_group(description, "heat", 1);
    orch_add_group(description, "traces", ALLOY_TRACES);
    orch_add_group(description, "strain", 2)->vector = true;
}

static orch_status create(orch_instance *self, orch_error *error)
{
    const int *size = self->box.region.size;
    const size_t row_bytes = (size_t)size[0] * ALLOY_COMPONENTS * orch_tier_bytes(self->tier);
    struct alloy *alloy = self->content = calloc(1, sizeof *alloy + (2 * size[1] + 2) * row_bytes);
    if (!alloy)
        return orch_fail(error, ORCH_SYSTEM_FAILED, "out of memory");
    alloy->row_bytes = row_bytes;
    alloy->values = (char *)(alloy + 1);
    alloy->next = alloy->values + size[1] * row_bytes;
    alloy->ghosts[0] = alloy->next + size[1] * row_bytes;
    alloy->ghosts[1] = alloy->ghosts[0] + row_bytes;
    return ORCH_OK;
}

static void destroy(orch_instance *self)
{
    free(self->content);
}

static double sign_in_mirror(int component, int axis)
{
    return axis >= 0 && component == STRAIN + axis ? -1 : 1;
}

static orch_status initialise(orch_instance *self, orch_error *error)
{
    (void)error;
    const struct sheet *sheet = self->config;
    const orch_region *box = &self->box.region;
    size_t index = 0;
    for (int y = box->lower[1]; y < box->lower[1] + box->size[1]; y++)
        for (int component = 0; component < ALLOY_COMPONENTS; component++)
            for (int x = 0; x < box->size[0]; x++) {
                const double along = sheet->mirror == 0 ? (double)(sheet->nx - 1 - x) : x;
                const double across = sheet->mirror == 1 ? (double)(sheet->ny - 1 - y) : y;
                const double phase = along / (double)sheet->nx + across / (double)sheet->ny;
                const double wave = amplitude_of(component) * sin(2 * M_PI * phase + component);
                orch_set(self->tier, ((struct alloy *)self->content)->values, index++,
                         sign_in_mirror(component, sheet->mirror) * (level_of(component) + wave));
            }
    return ORCH_OK;
}

static double rounded(const orch_instance *self, double value)
{
    return self->tier == ORCH_F32 ? (float)value : value;
}

static void step_row(const orch_instance *self, int row, const char *below, const char *above)
{
    const struct sheet *sheet = self->config;
    const struct alloy *alloy = self->content;
    const int length = self->box.region.size[0];
    const char *own = alloy->values + row * alloy->row_bytes;
    for (int component = 0; component < ALLOY_COMPONENTS; component++)
        for (int x = 0; x < length; x++) {
            const size_t line = (size_t)component * length;
            const double centre = orch_get(self->tier, own, line + x);
            const double sides = orch_get(self->tier, own, line + (x + 1) % length) +
                                 orch_get(self->tier, own, line + (x + length - 1) % length);
            const double ends =
                orch_get(self->tier, below, line + x) + orch_get(self->tier, above, line + x);
            const double change = rounded(self, rounded(self, sides + ends) - 4 * centre);
            const bool flawed =
                self->lane == 0 && self->tier == ORCH_F32 && component == 1 && x == 3 && row == 2;
            orch_set(self->tier, alloy->next + row * alloy->row_bytes, line + x,
                     (centre + rate_of(component, sheet->rate) * change) *
                         (1 + flawed * sheet->flaw));
        }
}

/* The box wraps at every face, which is as good as any values at a stale one. */
static orch_status step_planes(orch_instance *self, int first, int count, orch_error *error)
{
    (void)error;
    const struct alloy *alloy = self->content;
    const int rows = self->box.region.size[1];
    first -= self->box.region.lower[1];
    for (int row = first; row < first + count; row++)
        step_row(self, row, alloy->values + (row + rows - 1) % rows * alloy->row_bytes,
                 alloy->values + (row + 1) % rows * alloy->row_bytes);
    return ORCH_OK;
}

static orch_status finish_step(orch_instance *self, orch_error *error)
{
    (void)error;
    struct alloy *alloy = self->content;
    const int last = self->box.region.size[1] - 1;
    /* The outermost rows again, now that their neighbours are known. */
    if (self->box.faces[1][0] == ORCH_FACE_NEIGHBOUR) {
        step_row(self, 0, alloy->ghosts[0], alloy->values + alloy->row_bytes);
        step_row(self, last, alloy->values + (last - 1) * alloy->row_bytes, alloy->ghosts[1]);
    }
    char *old = alloy->values;
    alloy->values = alloy->next;
    alloy->next = old;
    return ORCH_OK;
}

static orch_status advance(orch_instance *self, int64_t steps, orch_error *error)
{
    for (int64_t step = 0; step < steps; step++) {
        step_planes(self, self->box.region.lower[1], self->box.region.size[1], error);
        finish_step(self, error);
    }
    return ORCH_OK;
}

static size_t halo_bytes(const orch_instance *self)
{
    return ((const struct alloy *)self->content)->row_bytes;
}

static orch_status pack_halo(orch_instance *self, int side, void *halo, orch_error *error)
{
    (void)error;
    const struct alloy *alloy = self->content;
    const size_t row = side ? (size_t)self->box.region.size[1] - 1 : 0;
    memcpy(halo, alloy->values + row * alloy->row_bytes, alloy->row_bytes);
    return ORCH_OK;
}

static orch_status unpack_halo(orch_instance *self, int side, const void *halo, orch_error *error)
{
    (void)error;
    memcpy(((struct alloy *)self->content)->ghosts[side], halo, halo_bytes(self));
    return ORCH_OK;
}

static orch_status export_state(orch_instance *self, const orch_region *region, void *values,
                                orch_error *error)
{
    (void)error;
    orch_export_array(self, ((struct alloy *)self->content)->values, region, values);
    return ORCH_OK;
}

static orch_status import_state(orch_instance *self, const orch_region *region, const void *values,
                                orch_error *error)
{
    (void)error;
    orch_import_array(self, ((struct alloy *)self->content)->values, region, values);
    return ORCH_OK;
}

static orch_status perturb(orch_instance *self, uint64_t seed, orch_error *error)
{
    (void)error;
    orch_perturb_array(self, ((struct alloy *)self->content)->values, seed);
    return ORCH_OK;
}

static double spread_of(const orch_instance *self, int component)
{
    const int *size = self->box.region.size;
    double squares = 0;
    for (int y = 0; y < size[1]; y++)
        for (int x = 0; x < size[0]; x++) {
            const size_t index = ((size_t)y * ALLOY_COMPONENTS + component) * size[0] + x;
            const double value =
                orch_get(self->tier, ((struct alloy *)self->content)->values, index);
            squares += pow(value - level_of(component), 2);
        }
    return sqrt(squares / size[0] / size[1]);
}

static orch_status observe(orch_instance *self, orch_results *results, orch_error *error)
{
    (void)error;
    orch_add_number(results, spread_of(self, 0), "heat_spread");
    for (int axis = 0; axis < 2; axis++)
        orch_add_number(results, spread_of(self, STRAIN + axis), "strain_spread.%d", axis);
    for (int trace = 0; trace < 2; trace++) {
        orch_add_text(results, trace ? "=tin <b>" : "zinc", "elements.%d.name", trace);
        orch_add_number(results, spread_of(self, 1 + trace), "elements.%d.spread", trace);
    }
    orch_add_flag(results, spread_of(self, 0) < 50, "even");
    return ORCH_OK;
}

static orch_status reflect(const void *config, int axis, void **image, orch_error *error)
{
    struct sheet *sheet = *image = malloc(sizeof *sheet);
    if (!sheet)
        return orch_fail(error, ORCH_SYSTEM_FAILED, "out of memory");
    *sheet = *(const struct sheet *)config;
    sheet->mirror = axis;
    return ORCH_OK;
}

static void reflect_state(const void *config, int axis, orch_tier tier, const void *state,
                          const orch_region *region, void *values)
{
    const struct sheet *sheet = config;
    size_t index = 0;
    for (int y = region->lower[1]; y < region->lower[1] + region->size[1]; y++)
        for (int component = 0; component < ALLOY_COMPONENTS; component++)
            for (int x = region->lower[0]; x < region->lower[0] + region->size[0]; x++) {
                const int64_t row = axis == 1 ? sheet->ny - 1 - y : y;
                const int64_t from = (row * ALLOY_COMPONENTS + component) * sheet->nx +
                                     (axis == 0 ? sheet->nx - 1 - x : x);
                orch_set(tier, values, index++,
                         sign_in_mirror(component, axis) * orch_get(tier, state, (size_t)from));
            }
}

orch_status alloy_coarsen(const void *config, orch_settings *settings, double duration,
                          double *ratio, orch_warnings *warnings, void **coarse, orch_error *error)
{
    (void)settings, (void)duration, (void)warnings;
    const struct sheet *fine = config;
    struct sheet *sheet = *coarse = malloc(sizeof *sheet);
    if (!sheet)
        return orch_fail(error, ORCH_SYSTEM_FAILED, "out of memory");
    *sheet = *fine;
    sheet->nx = sheet->ny = llround((double)fine->nx / *ratio);
    *ratio = (double)fine->nx / (double)sheet->nx;
    sheet->dt *= *ratio * *ratio;
    return ORCH_OK;
}

const orch_model alloy_model = {
    .size = sizeof(orch_model),
    .name = "alloy",
    .keys = (const char *const[]){"sheet.nx", "sheet.ny", "sheet.rate", "sheet.flaw", NULL},
    .configure = configure,
    .release = free,
    .describe = describe,
    .create = create,
    .destroy = destroy,
    .initialise = initialise,
    .advance = advance,
    .export_state = export_state,
    .import_state = import_state,
    .observe = observe,
    .perturb = perturb,
    .reflect = reflect,
    .reflect_state = reflect_state,
    .step_planes = step_planes,
    .halo_bytes = halo_bytes,
    .pack_halo = pack_halo,
    .unpack_halo = unpack_halo,
    .finish_step = finish_step,
};
