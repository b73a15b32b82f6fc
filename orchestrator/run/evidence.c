#include "orchestrator/run/evidence.h"

#include "orchestrator/lanes/views.h"

struct lane_evidence {
    orch_evidence evidence; /* first, so that read_fields can find the lane */
    struct lane *lane;
};

static status read_fields(const orch_evidence *self, const orch_region *region, double *values,
                          orch_error *error)
{
    struct lane *lane = ((const struct lane_evidence *)self)->lane;
    for (int axis = 0; axis < 3; axis++)
        if (region->lower[axis] < 0 || region->size[axis] < 1 ||
            region->size[axis] > lane->system->grid.cells[axis] - region->lower[axis])
            return FAIL(error, STATUS_BAD_INPUT,
                        "the model \"%s\" asked read_fields for cells outside its domain",
                        lane->system->model->name);
    return lane_fetch_fields(lane, region, values, error);
}

static status ask(struct lane *lane, struct outcome *outcome, orch_error *error)
{
    const struct system *system = lane->system;
    const orch_model *model = system->model;
    const struct lane_evidence own = {{lane->instance.step, &lane->recorder, read_fields}, lane};
    if (model->doubts)
        TRY(model->doubts(system->config, &own.evidence, outcome->warnings, error));
    outcome->resolution_judged = model->doubts != NULL;
    if (model->illustrate)
        TRY(model->illustrate(system->config, &own.evidence, &outcome->figures, error));
    if (lane->recording != model)
        TRY(lane->recording->illustrate(system->config, &own.evidence, &outcome->figures, error));
    return outcome->figures.truncated ? OUT_OF_MEMORY(error) : STATUS_OK;
}

status evidence_present(struct lane *lane, struct outcome *outcome, orch_error *error)
{
    orch_error failure = {0}; /* `error` may hold the verdict of a check */
    const status result = model_result(lane->system->model, ask(lane, outcome, &failure), &failure);
    if (result != STATUS_OK) {
        *error = failure;
        figures_free(&outcome->figures);
    }
    return result;
}
