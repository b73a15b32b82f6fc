/* The kernels that visit every cell, for D3Q27. */
#define DIMENSIONS 3
#define DIRECTIONS 27
#define DIALECT_LOOSE
#include "physics/flow/lbm/cumulant_kernels.h"
#include "physics/flow/lbm/view_kernels.h"

KERNEL_TABLE(KERNEL_ENTRY(step_cumulant), KERNEL_ENTRY(step_cumulant_listed),
             KERNEL_ENTRY(export_state), KERNEL_ENTRY(import_state), KERNEL_ENTRY(sum_state),
             KERNEL_ENTRY(export_fields), KERNEL_ENTRY(find_least_stable),
             KERNEL_ENTRY(summarise_rows))
