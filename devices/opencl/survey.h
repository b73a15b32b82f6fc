/* What the drivers say of their devices. This starts them all, so it may crash or hang. */
#ifndef DEVICES_OPENCL_SURVEY_H
#define DEVICES_OPENCL_SURVEY_H

#include "devices/description.h"
#include "devices/opencl/loader.h"

struct opencl_card {
    struct device_description description;
    cl_device_id handle; /* of use only in the process that asked */
    bool has_doubles;
    size_t largest_allocation;
    char language[24]; /* the compiler's option for it, or "" */
};

struct opencl_survey {
    int count;
    struct opencl_card cards[MAX_CARDS]; /* by number */
};

/* Empty without a loader or a driver. */
void opencl_survey(struct opencl_survey *survey);

/* STATUS_BAD_INPUT if there is no such card, or it is unusable. */
status opencl_pick(const struct opencl_survey *survey, int number, struct opencl_card *card,
                   orch_error *error);

/* Picks the card from a new survey, and makes a context on it. */
status opencl_start(int number, struct opencl_card *card, cl_context *context, orch_error *error);

#endif
