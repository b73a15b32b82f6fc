/* The flow solvers as models. */
#ifndef PHYSICS_FLOW_MODEL_H
#define PHYSICS_FLOW_MODEL_H

#include "include/orchestrate/model.h"

/* Fills in the model of the solver with that index, or returns false past the last. Its
 * configuration is a struct flow_case. */
bool flow_model(int index, orch_model *model);

/* Each sets the functions that its file has. */
void flow_add_stepping(orch_model *model, bool in_parts);
void flow_add_recording(orch_model *model);

/* What start_measuring takes. */
struct sample_request {
    int slot;
    unsigned parts; /* enum sample_part */
    bool control;   /* in place of a sample, a card proves at once that it measures rightly */
};

#endif
