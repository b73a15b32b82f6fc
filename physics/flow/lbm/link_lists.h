/* Turns the boundaries and bodies of a box into flags and lists of links, on the host. */
#ifndef PHYSICS_FLOW_LBM_LINK_LISTS_H
#define PHYSICS_FLOW_LBM_LINK_LISTS_H

#include "physics/flow/lbm/links.h"
#include "support/status.h"

/* A direction has up to three axes, each with one face to cross, so it needs at most 23 rules.
 * Each may be one that folds, or not. */
enum { RULES_A_DIRECTION = 48, MAX_RULES = MAX_DIRECTIONS * RULES_A_DIRECTION };

enum link_list { COPIES, BLENDS, LINK_LISTS };

struct list {
    void *items;
    int64_t count, capacity;
};

/* Goes with a struct link_run. */
struct run_owner {
    int body;
    double arm[3]; /* from the body's centre to the cell of the first link, in the case's units */
    double at_rest[LOAD_VALUES]; /* the load of the static pressure */
};

/* How many of each come before a row. */
struct row_start {
    int64_t link[LINK_LISTS], fluid;
};

/* Links are in the order of their cells. */
struct link_lists {
    int64_t fluid_cells;
    uint8_t *flags;                       /* one array of the layout */
    struct link_rule rules[2][MAX_RULES]; /* for the step that leads to each parity */
    struct list links[LINK_LISTS];        /* of uint64_t */
    struct list blend_values;             /* of BLEND_VALUES values in the tier's storage */
    struct list later_pushes;             /* likewise of LATER_PUSHES, if there are any */
    struct list runs, owners;             /* of struct link_run and struct run_owner */
    struct row_start *rows;               /* one more than there are rows */
};

/* The caller frees the lists, after a failure too. */
status lbm_list_links(const struct problem *problem, const orch_box *box, orch_tier tier,
                      bool guarded, struct link_lists *lists, orch_error *error);

void lbm_free_links(struct link_lists *lists);

#endif
