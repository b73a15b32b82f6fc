/* Which cells and faces of a slab of the domain lie in bodies, on the host. */
#ifndef PHYSICS_FLOW_FVM_SOLIDS_H
#define PHYSICS_FLOW_FVM_SOLIDS_H

#include "physics/flow/fvm/scheme.h"

struct solids {
    const struct scheme *scheme;
    orch_region covered;
    uint8_t *bodies[QUANTITIES]; /* at each component's faces, and at the cells' centres */
};

/* Covers the faces of a region, and their neighbours. Free the result even if this fails. */
status solids_classify(struct solids *solids, const struct scheme *scheme, const orch_region *faces,
                       orch_error *error);
void solids_free(struct solids *solids);

/* The body that holds a quantity's point, or else NO_BODY. */
enum { NO_BODY = -1 };
int solids_body(const struct solids *solids, int quantity, const int cell[3]);

/* The body that holds the next face of a component, one cell on along an axis; NO_BODY if that face
 * is in the fluid or beyond the domain. */
int solids_neighbour(const struct solids *solids, int component, const int cell[3], int axis,
                     int sign);

/* Whether the points of a quantity along part of a row, and their neighbours, are all in the fluid.
 */
bool solids_row_is_clear(const struct solids *solids, int quantity, const int first[3], int count);

/* CELL_FLUID, CELL_WET or CELL_DRY. */
uint8_t solids_kind(const struct solids *solids, const int cell[3]);

/* For a solid face: whether the cells on both sides of it are solid too. */
bool solids_hide(const struct solids *solids, int component, const int cell[3]);

#endif
