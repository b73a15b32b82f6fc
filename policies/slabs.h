/* Cuts a domain's planes among devices, in proportion to their rates and within their memory. It
 * knows only what it is handed. */
#ifndef POLICIES_SLABS_H
#define POLICIES_SLABS_H

#include "devices/calibration/machine.h"

enum { THINNEST_SLAB = 2 };

/* A device that could take a slab, and what becomes of it. */
struct slab_offer {
    int rank;
    struct machine_device device;
    bool forced;     /* the user named it */
    double rate;     /* cell steps a second */
    int most_planes; /* that its memory holds; 0 if it cannot run the tier */

    int first_plane, planes; /* 0 planes: left out */
    char reason[REASON_BYTES];
};

struct slab_problem {
    int planes;
    double plane_cells;
    double halo_bytes;    /* that cross a cut one way in a step */
    const char *size_key; /* the setting that too many or too few planes are blamed on */
    bool wide_tier;       /* so that a smaller one is worth advising */
};

/* The offers are in order of rank, and slabs follow that order. A forced device gets a slab, and so
 * does each rank's fastest; another only if the case needs its memory, or it shortens the step.
 * STATUS_BAD_INPUT if the planes are too many for the memory, or too few for the devices. */
status slabs_cut(const struct slab_problem *problem, struct slab_offer *offers, int count,
                 orch_error *error);

/* Moves the cuts, so that each slab has the share of the work that it had of the planes. `work` has
 * a weight for each plane. */
void slabs_follow_work(const struct slab_problem *problem, const double *work,
                       struct slab_offer *offers, int count);

/* The seconds that a step takes with the planes as they are cut, by the model in
 * docs/policies.md. */
double slabs_step_seconds(const struct slab_problem *problem, const struct slab_offer *offers,
                          int count);

#endif
