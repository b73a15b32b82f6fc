/* Heat in a rod whose ends are held at 0, with a kernel in the dialect. See docs/models.md. */
#include "heat.h"

#include <math.h>
#include <orchestrate/kernels.h>

enum { CELLS = 199 };
static const double rate = 0.4;
extern const orch_kernels heat_kernels[];

static void describe(const void *config, orch_description *description)
{
    description->cells[0] = CELLS;
    description->dt = rate / pow(CELLS + 1, 2);
    description->workload = "heat";
    orch_add_group(description, "temperature", 1);
    orch_use_kernels(description, heat_kernels);
}

/* The library copies self->state; self->content is the array for the next step. */
static orch_status create(orch_instance *self, orch_error *error)
{
    const orch_status first = orch_allocate(self, CELLS, &self->state, error);
    return first ? first : orch_allocate(self, CELLS, &self->content, error);
}

static orch_status initialise(orch_instance *self, orch_error *error)
{
    double values[CELLS];
    for (int x = 0; x < CELLS; x++)
        values[x] = sin(M_PI * (x + 1) / (CELLS + 1));
    return orch_upload(self, self->state, values, CELLS, error);
}

static orch_status advance(orch_instance *self, int64_t steps, orch_error *error)
{
    orch_status result = ORCH_OK;
    for (; steps > 0 && result == ORCH_OK; steps--) {
        const struct heat_arguments args = {self->state, self->content, constant_of(rate), CELLS};
        result = orch_launch(self, "diffuse", (int[3]){CELLS, 1, 1}, &args, sizeof args, error);
        self->content = self->state;
        self->state = args.next;
    }
    return result;
}

static orch_status observe(orch_instance *self, orch_results *results, orch_error *error)
{
    double values[CELLS] = {0}, sum = 0;
    const orch_status result = orch_download(self, self->state, values, CELLS, error);
    for (int x = 0; x < CELLS; x++)
        sum += values[x];
    orch_add_number(results, sum / (CELLS + 1), "heat");
    return result;
}

const orch_model *orch_define_model(void)
{
    static const orch_model model = {sizeof model,
                                     "heat",
                                     .describe = describe,
                                     .create = create,
                                     .initialise = initialise,
                                     .advance = advance,
                                     .observe = observe};
    return &model;
}
