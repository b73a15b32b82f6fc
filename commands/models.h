/* The models that a case can name: the built-in ones, and those that the program has registered. */
#ifndef COMMANDS_MODELS_H
#define COMMANDS_MODELS_H

#include "orchestrator/model/case.h"
#include "physics/flow/case/case.h"

enum { MAX_MODELS = 64 };

/* As they are now, the default first, ending with NULL. The models last as long as the process. */
struct model_list {
    const orch_model *models[MAX_MODELS + 2];
};
struct model_list known_models(void);

/* Puts first the model that the options give, if any. Its table is kept in `own`. */
status models_add_callers(struct model_list *list, const orch_options *options, orch_model *own,
                          orch_error *error);

/* Reads a case of one of them. For commands that work on a flow's solver directly: *flow_case is
 * set to its configuration, and any other model is STATUS_BAD_INPUT. Free the case if this
 * succeeds. */
status read_flow_case(struct case_source source, struct run_case *run_case,
                      const struct flow_case **flow_case, orch_warnings *warnings,
                      orch_error *error);

#endif
