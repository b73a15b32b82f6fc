/* A small slice through a flow, for the report's page. */
#ifndef ORCHESTRATOR_PAGE_PICTURE_H
#define ORCHESTRATOR_PAGE_PICTURE_H

#include "orchestrator/record/flow.h"

/* All zeros is no picture. Each pixel is one cell; rows go up the y axis. */
struct picture {
    int width, height;
    double lower[2], upper[2]; /* the corners, in the case's units */
    double z;                  /* of the plane; NaN in 2-D */
    struct pixel {
        double velocity[3]; /* in the case's units */
        double difference;  /* the length of the other flow's velocity less this one's */
        bool solid;
    } * pixels;
    bool compared; /* whether there was another flow */
};

/* The middle plane across z. `other` is NULL, or a flow of the same problem at the same step, in
 * the same orientation. Fails as the flows do, and then leaves no picture. */
status picture_take(const struct problem *problem, const struct flow *flow,
                    const struct flow *other, struct picture *picture, struct error *error);
void picture_free(struct picture *picture);

#endif
