/* Puts the terms of a solver's loads into the order that a sampler wants. */
#ifndef PHYSICS_FLOW_SAMPLE_LOAD_ORDER_H
#define PHYSICS_FLOW_SAMPLE_LOAD_ORDER_H

#include "physics/flow/solver/solver.h"

/* A solver's terms on the host, in the order of their rows. */
struct load_source {
    const void *context;
    int count;
    size_t item_bytes;
    int (*body_of)(const void *context, int term);
    void (*describe)(const void *context, int term, void *item); /* for the solver's kernel */
};

/* Fills solver->load_terms, with the items grouped by body. Release it after a failure too. */
status load_terms_place(struct solver *solver, const struct load_source *source, orch_error *error);
void load_terms_release(struct solver *solver);

#endif
