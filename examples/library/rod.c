/* A model of one's own: heat in a rod whose ends are held at 0. docs/models.md explains it.
 *
 *     cc rod.c $(pkg-config --cflags --libs orchestrate) -lm -o rod
 *     ./rod rod.cfg [POLICY [TIERS]] */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <orchestrate/model.h>

#define PI 3.14159265358979323846
#define RATE 0.25 /* dt / dx^2, at a diffusivity of 1 */

struct rod {
    int64_t cells;
    double peak;
};

static orch_status configure(orch_settings *settings, orch_warnings *warnings, void **config,
                             orch_error *error)
{
    (void)warnings;
    struct rod *rod = *config = malloc(sizeof *rod);
    if (!rod)
        return orch_fail(error, ORCH_SYSTEM_FAILED, "out of memory");
    *rod = (struct rod){.cells = 50, .peak = 1};
    if (orch_read_integer(settings, "rod.cells", 2, 1000000, &rod->cells, error))
        return ORCH_BAD_INPUT;
    return orch_read_number(settings, "rod.peak", 0, 1e9, &rod->peak, error);
}

static void describe(const void *config, orch_description *description)
{
    const struct rod *rod = config;
    description->cells[0] = (int)rod->cells;
    description->dt = RATE / pow((double)rod->cells + 1, 2);
    description->relaxation_steps = 1 / (PI * PI * description->dt);
    orch_add_group(description, "temperature", 1);
}

static orch_status create(orch_instance *self, orch_error *error)
{
    self->state = calloc((size_t)self->box.region.size[0], orch_tier_bytes(self->tier));
    return self->state ? ORCH_OK : orch_fail(error, ORCH_SYSTEM_FAILED, "out of memory");
}

static void destroy(orch_instance *self)
{
    free(self->state);
}

static orch_status initialise(orch_instance *self, orch_error *error)
{
    (void)error;
    const struct rod *rod = self->config;
    for (int x = 0; x < rod->cells; x++)
        orch_set(self->tier, self->state, x, rod->peak * sin(PI * (x + 1) / (rod->cells + 1.0)));
    return ORCH_OK;
}

/* One text for both tiers, each of which computes in its own type. */
#define STEP(real)                                                                                 \
    do {                                                                                           \
        real *heat = self->state, left = 0;                                                        \
        for (int x = 0; x < cells; x++) {                                                          \
            const real centre = heat[x], right = x + 1 < cells ? heat[x + 1] : 0;                  \
            heat[x] = centre + (real)RATE * ((left - centre) + (right - centre));                  \
            left = centre;                                                                         \
        }                                                                                          \
    } while (0)

static orch_status advance(orch_instance *self, int64_t steps, orch_error *error)
{
    (void)error;
    const int cells = self->box.region.size[0];
    for (int64_t step = 0; step < steps; step++)
        if (self->tier == ORCH_F32)
            STEP(float);
        else
            STEP(double);
    return ORCH_OK;
}

static orch_status observe(orch_instance *self, orch_results *results, orch_error *error)
{
    (void)error;
    const int cells = self->box.region.size[0];
    double sum = 0;
    for (int x = 0; x < cells; x++)
        sum += orch_get(self->tier, self->state, x);
    orch_add_number(results, sum / (cells + 1), "heat");
    return ORCH_OK;
}

int main(int count, char **arguments)
{
    const orch_model model = {
        .size = sizeof model,
        .name = "rod",
        .keys = (const char *const[]){"rod.cells", "rod.peak", NULL},
        .configure = configure,
        .describe = describe,
        .create = create,
        .destroy = destroy,
        .initialise = initialise,
        .advance = advance,
        .observe = observe,
    };
    const char *problem = "usage: rod CASE [POLICY [TIERS]]";
    if (count < 2 || orch_register_model(&model, &problem) != ORCH_OK) {
        fprintf(stderr, "%s\n", problem);
        return ORCH_BAD_INPUT;
    }

    orch_options options = ORCH_OPTIONS_INIT;
    options.policy = count > 2 ? arguments[2] : NULL;
    options.tiers = count > 3 ? arguments[3] : NULL;
    orch_report *report;
    const orch_status result = orch_run(&options, arguments[1], &report);
    fputs(orch_report_text(report), stdout);
    if (result != ORCH_OK)
        fprintf(stderr, "%s\n", orch_report_error(report));
    orch_report_free(report);
    return (int)result;
}
