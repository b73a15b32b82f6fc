/* The arguments of the kernels for a body that moves, in lattice units. */
#ifndef PHYSICS_FLOW_LBM_COVER_ARGUMENTS_H
#define PHYSICS_FLOW_LBM_COVER_ARGUMENTS_H

#include "physics/flow/lbm/arguments.h"

/* Extent: a block of cells, at which the arrays begin; to measure, {its rows along y, planes, 1}.
 */
struct cover_arguments {
    struct cells cells;
    void *force[3];
    void *out; /* NULL, or the cover; to measure, the loads as [LOAD_VALUES][row of the box] */
    int length, height, rows; /* of the block's rows; of the box along y; of the box */

    /* The way from the body's centre to cell (x, y, z) is first + (x, y, z) + offset. */
    int first[3];
    struct constant offset[3];

    const void *table;
    int last[3]; /* entry along each axis */
    struct constant to_table[3][3], table_center[3];

    struct constant velocity[3], spin[3];
    struct constant acceleration[3], spin_change[3]; /* the former less the static pressure's */
    struct constant viscosity, lag, retreat;         /* see cover_kernels.c */
};

#endif
