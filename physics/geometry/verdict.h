/* What to tell the user about a survey. */
#ifndef PHYSICS_GEOMETRY_VERDICT_H
#define PHYSICS_GEOMETRY_VERDICT_H

#include "physics/geometry/survey.h"

/* Refuses and warns as survey_geometry says. */
status survey_judge(const struct geometry *geometry, const struct survey *survey,
                    struct body_blame *blame, orch_warnings *warnings, orch_error *error);

#endif
