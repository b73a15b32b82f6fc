/* The kernels that visit every cell, for D3Q19. */
#define DIMENSIONS 3
#define DIRECTIONS 19
#define DIALECT_LOOSE
#include "physics/flow/lbm/step_kernels.h"
#include "physics/flow/lbm/view_kernels.h"

KERNEL_TABLE(KERNEL_ENTRY(step_bare), KERNEL_ENTRY(step_bare_listed), KERNEL_ENTRY(step_general),
             KERNEL_ENTRY(step_general_listed), KERNEL_ENTRY(step_regularized),
             KERNEL_ENTRY(step_regularized_listed), KERNEL_ENTRY(export_state),
             KERNEL_ENTRY(import_state), KERNEL_ENTRY(sum_state), KERNEL_ENTRY(export_fields),
             KERNEL_ENTRY(find_least_stable), KERNEL_ENTRY(summarise_rows))
