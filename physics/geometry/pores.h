/* Follows the fluid through the domain, a plane at a time, to see how much of it a flow can
 * reach. */
#ifndef PHYSICS_GEOMETRY_PORES_H
#define PHYSICS_GEOMETRY_PORES_H

#include "orchestrator/boxes/grid.h"
#include "support/status.h"

struct pores;

/* Fails only if memory runs out; free the pores even then. */
status pores_create(const struct grid *grid, int flow_axis, struct pores **created,
                    orch_error *error);

/* The next plane, as geometry_classify writes it. */
void pores_add_plane(struct pores *pores, const uint8_t *cells);

/* After the last plane: the fluid cells that are joined, face to face, to both ends of the flow
 * axis, or to a way round it if it is periodic. */
int64_t pores_finish(struct pores *pores);

void pores_free(struct pores *pores);

#endif
