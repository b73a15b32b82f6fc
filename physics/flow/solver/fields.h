/* The fields of a flow's views. Compiles as C and as CUDA. */
#ifndef PHYSICS_FLOW_SOLVER_FIELDS_H
#define PHYSICS_FLOW_SOLVER_FIELDS_H

/* At cell centres. */
enum flow_field {
    FIELD_UX,
    FIELD_UY,
    FIELD_UZ,
    FIELD_PRESSURE, /* beyond the static one: see physics/flow/solver/statics.h */
    FLOW_FIELD_COUNT,
    FIELD_ENERGY = FLOW_FIELD_COUNT, /* u^2 / 2 */
    FIELD_DISSIPATION,               /* of that energy, by viscosity, in unit time */
    FIELD_DIVERGENCE,  /* times the smallest cell size, so a velocity; 0 in a compressible solver */
    FIELD_INSTABILITY, /* how near the cell is to the scheme's limit: over 1, the run is lost */
    FIELD_COUNT,
};

#endif
