/* What a model says of itself, once it has read a case.
 *
 * The library owns these structs and fills them with the defaults given here, so a model sets only
 * what differs. Later versions add members at the end. Names must outlive the model's
 * configuration, and are of letters, digits, hyphens and underscores. */
#ifndef ORCHESTRATE_DESCRIPTION_H
#define ORCHESTRATE_DESCRIPTION_H

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    ORCH_MAX_GROUPS = 32, /* and as many fields, and totals */
    ORCH_MAX_COMPONENTS = 4096,
    ORCH_REACH_EVERYWHERE = 0
};

/* Which cells take memory and work: all of them, or only those that `mask` does not leave out. */
typedef enum { ORCH_NO_CHOICE, ORCH_DENSE, ORCH_SPARSE } orch_storage;

typedef struct {
    int cells[3];                 /* along x, y and z (1, 1, 1). N particles are N x 1 x 1 */
    int dimensions;               /* (up to the last axis that has several cells) */
    bool periodic[3];             /* (none) */
    double origin[3], spacing[3]; /* in the case's units, for pictures (0; 1) */
    double dt;                    /* the time that a step stands for (1) */
    /* How many cells information crosses in a step. With the default, ORCH_REACH_EVERYWHERE, every
     * box is the whole domain. Otherwise the library may ask for a part of it. */
    int reach;
    unsigned tiers; /* 1 << tier for each that the model computes in (ORCH_F32 and ORCH_F64) */
    /* The steps in which a small error decays by a factor e, or the default, infinity, if it may
     * never. Drift is extrapolated over at most that many. */
    double relaxation_steps;
    int64_t active_cells; /* those that `mask` does not leave out (all) */
    uint64_t files_hash;  /* of input files, so that a checkpoint is refused if they change (0) */
    const char *subject;  /* what messages call the thing simulated ("model") */
    const char *size_key; /* the case key that messages about memory name (none) */
    bool uses_devices;    /* it has kernels for the library's devices: see orch_use_kernels */
    int revision; /* of the state's layout and meaning; raise it to `migrate` checkpoints (0) */
    orch_storage storage; /* for the report, and to size slabs (ORCH_NO_CHOICE, which is dense) */
    /* It has no such kernels, but computes by its own means on the card that an instance's
     * `device_name` says. Its values still pass through host memory. With neither, a model runs on
     * the CPU (false) */
    bool drives_cards;
    const char *workload;  /* in the policy's `workloads`, whose route then gives its tier (none) */
    bool tested;           /* tests of its own hold it to the rules, so it gets no trial (false) */
    const char *cell_name; /* what reports call one cell, such as "particle" ("cell") */
    /* Any two runs part, so once rounding has been amplified only averages are judged (false) */
    bool chaotic;
    /* Its cells are placed anew on each grid, so a grid study allows for scatter (false) */
    bool irregular;
    /* It iterates towards one answer, in so many steps unless the case gives an end. Its results
     * get no statistics over time (0) */
    int64_t iterations;
    /* Of what drives it, in steps. By default each period gets a dozen samples or more (0) */
    double period;
} orch_description;

/* A run of components of the state whose errors are judged together: the largest difference, over
 * the larger of `scale` and the largest magnitude that the group has had. */
typedef struct {
    const char *name;
    int components;
    double scale; /* give one if the group can be all but zero (0) */
    bool derived; /* its errors show in the other groups, so it is not judged (false) */
    bool vector;  /* as in orch_field, where the group stands for itself (false) */
    bool whole;   /* it holds whole numbers, under 2^16, which get no noise (false) */
    /* How far a window in single precision may be off besides its tolerance, because rounding
     * decides on which side of a discontinuity, such as a cutoff, a value falls (0) */
    double jump;
    /* The most noise that a test may add to a value (a hundredth of the group's size) */
    double most_noise;
} orch_group;

/* A run of components of `export_fields`: a quantity whose digits redundant runs and ensembles
 * report. Without any, each group stands for itself. The first is pictured. */
typedef struct {
    const char *name;
    int components;
    const char *title; /* of the picture of its magnitude (from its name) */
    double unit;       /* one exported unit, in the case's units (1) */
    bool vector;       /* a mirror along axis i changes the sign of component i (false) */
    bool about_mean;   /* only its differences from cell to cell mean anything (false) */
    int group;         /* the index of the group on whose scale a mirror run judges it (0) */
    double to_group;   /* one exported unit, in that group's units (1) */
} orch_field;

/* A sum over cells that `summarise` gives. A bias in it shows as drift. */
typedef struct {
    const char *name;
    int group;      /* the index of the group on whose scale it is judged */
    int power;      /* of that scale: 1 for a momentum, 2 for an energy (1) */
    bool conserved; /* nothing damps an error in it (false) */
} orch_total;

/* Each appends one, and returns it for its other members to be set; never NULL. Too many, or a bad
 * name or count, fails the run with a message.
 *   description  as it was handed to `describe`
 *   name         such as "velocity"
 *   components   values in each cell; at least 1
 *   group        counting from 0, in the order added */
ORCH_API orch_group *orch_add_group(orch_description *description, const char *name,
                                    int components);
ORCH_API orch_field *orch_add_field(orch_description *description, const char *name,
                                    int components);
ORCH_API orch_total *orch_add_total(orch_description *description, const char *name, int group);

/* A region's state in a few numbers, in the state's units. It starts as zeros. */
typedef struct {
    bool unstable;                    /* past the point from which a run can go on */
    double largest[ORCH_MAX_GROUPS];  /* of each group, a magnitude that its scale must reach */
    double rms[ORCH_MAX_GROUPS];      /* likewise, as a root mean square over the domain */
    double totals[ORCH_MAX_GROUPS];   /* in the order of orch_add_total */
    double damping;                   /* the share of a small error that decays in a step */
    double balances[ORCH_MAX_GROUPS]; /* whatever else the model's `invariants` need */
} orch_summary;

/* What a plan needs to know of one instance. */
typedef struct {
    double bytes;          /* of device memory (twice its state) */
    double values_moved;   /* to and from memory, for a cell's step (twice its components) */
    double operations;     /* likewise; a multiply-add counts once (ten times its components) */
    bool uses_fft;         /* the device's own library for transforms takes memory too (false) */
    bool uses_products;    /* and that for matrix products (false) */
    double perturb_bytes;  /* of device memory, that `perturb` takes besides (0) */
    double output_bytes;   /* that its recorder sends from the device to a file at a time (0) */
    double recorder_bytes; /* of host memory, for the model's own recorder (0) */
} orch_cost;

#ifdef __cplusplus
}
#endif

#endif
