/* A model that is no fluid, written against the public headers alone: heat, 36 trace elements and a
 * strain, which diffuse over a periodic sheet. Each starts as a level plus one Fourier mode, whose
 * decay is known exactly. The groups' sizes span twelve orders of magnitude. */
#ifndef TESTS_ORCHESTRATOR_MODEL_ALLOY_H
#define TESTS_ORCHESTRATOR_MODEL_ALLOY_H

#include "include/orchestrate/model.h"

enum { ALLOY_TRACES = 36, ALLOY_COMPONENTS = 1 + ALLOY_TRACES + 2 };

/* Its keys are sheet.nx, sheet.ny and sheet.rate. With sheet.flaw, each step of lane 0 in f32 is
 * wrong by that share of one trace, in one cell. */
extern const orch_model alloy_model;

/* A `coarsen` for a square sheet, which alloy_model itself lacks. */
orch_status alloy_coarsen(const void *config, orch_settings *settings, double duration,
                          double *ratio, orch_warnings *warnings, void **coarse, orch_error *error);

/* The RMS of a component about its level, after so many steps. */
double alloy_exact_spread(int component, int nx, int ny, double rate, int64_t steps);

#endif
