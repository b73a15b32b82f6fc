/* The modes. Each knows neither LBM from FVM nor CUDA from the CPU. */
#ifndef ORCHESTRATOR_MODES_MODES_H
#define ORCHESTRATOR_MODES_MODES_H

#include "orchestrator/run/run.h"

extern const struct mode_ops split_mode, redundant_mode, ensemble_mode;

static inline const struct mode_ops *mode_ops_of(enum mode mode)
{
    static const struct mode_ops single_mode = {0}; /* one lane, and nothing between its legs */
    static const struct mode_ops *const table[] = {
        [MODE_SINGLE] = &single_mode,
        [MODE_SPLIT] = &split_mode,
        [MODE_REDUNDANT] = &redundant_mode,
        [MODE_ENSEMBLE] = &ensemble_mode,
    };
    return table[mode];
}

#endif
