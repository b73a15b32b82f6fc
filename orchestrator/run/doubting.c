#include "orchestrator/run/doubting.h"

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

status doubts_gather(struct lane *lane, struct outcome *outcome, orch_error *error)
{
    const orch_model *model = lane->system->model;
    if (!model->doubts)
        return STATUS_OK;
    const struct lane_evidence own = {{lane->instance.step, &lane->recorder, read_fields}, lane};
    orch_error failure = {0}; /* `error` may hold the verdict of a check */
    const status result = model_result(
        model, model->doubts(lane->system->config, &own.evidence, outcome->warnings, &failure),
        &failure);
    if (result != STATUS_OK)
        *error = failure;
    outcome->resolution_judged = result == STATUS_OK;
    return result;
}
