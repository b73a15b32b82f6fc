/* A model is a simulation that the library can run and check: a table of functions.
 *
 * It steps a box of cells, each of which holds the same number of values, its components. Its
 * state is all that the next step depends on, besides the step number. Exporting the state and
 * importing it into another instance must continue the run bit for bit, and the same steps from the
 * same state must give the same bits. A trial before each run tests that, and the verdict says
 * which checks a model that breaks it could not have.
 *
 * A region's values lie in memory as [z][y][component][x], in the type of the tier.
 *
 * Instances run at the same time, each on a thread of its own, and share the configuration, which
 * they only read. Every function that takes `error` returns ORCH_OK, or else orch_fail. */
#ifndef ORCHESTRATE_MODEL_H
#define ORCHESTRATE_MODEL_H

#include "description.h"
#include "figures.h"
#include "results.h"
#include "settings.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct orch_model orch_model;

/* One copy of the simulation. The library owns it, and later versions add members at the end. */
typedef struct {
    void *content;  /* the model's own, set by `create` */
    bool bits_vary; /* set by `create` if the bits depend on the device or on `threads` */

    const orch_model *model;
    const void *config; /* from `configure` */
    const orch_description *description;
    orch_box box;
    orch_tier tier;
    int64_t step; /* steps completed; the library counts them, and sets them before an import */
    int lane;     /* 0 for the one whose results are reported */
    int threads;  /* that it may use */
    orch_warnings *warnings;
    bool recorded; /* a recorder follows it, or the whole of which it is a part */
    bool passing;  /* and will be called with ORCH_RECORD_IN_PASSING */

    /* For a model that `uses_devices`. Its buffers are then device memory, and its functions only
     * queue their work on the stream. It may use the workspace within any one call. */
    void *device, *stream, *workspace;
    bool busy; /* steps are queued. A model that waits for them may clear it, to save a wait */
    double measuring_seconds; /* the model adds what its measurements take, by the device's clock */

    bool guarded;   /* `guard` will be called. It is set before `create` */
    bool injecting; /* this import stands for a fault, so the guard's sums must not follow it */
    bool trial;     /* it is only tried or timed, before the run */
    bool computes_wider; /* the model sets it if it finds that its f32 computes in doubles */

    /* Set by `create` in a model that has no export_state and import_state: the state of `box`,
     * laid out as a region's values are. It may point elsewhere after each call. */
    void *state;
    const char *device_name; /* "cpu", or "cuda:N" as CUDA itself counts */
    void *resources;         /* the library's */
} orch_instance;

/* When a run ends and samples: time.end or time.steps, output.every and output.average_from. */
typedef struct {
    int64_t steps, every;
    double average_from; /* a time */
} orch_schedule;

/* Each occasion asks for all that those before it do. */
typedef enum {
    ORCH_RECORD_IN_PASSING,  /* the steps go on at once, and what is due may stay in the queue */
    ORCH_RECORD_DUE,         /* whatever is due, if anything */
    ORCH_RECORD_CHECKED,     /* before the state is saved: make sure that it is stable */
    ORCH_RECORD_INTERRUPTED, /* the run stops here: the last sample, and all files on the disk */
    ORCH_RECORD_END          /* the run is over */
} orch_occasion;

/* What follows one lane through a run. The library owns it, as it does an instance. */
typedef struct {
    void *content; /* the model's own, set by `open_recorder` */
    /* The model keeps these up to date. */
    int64_t stable_step;   /* the latest at which the state was seen to be stable (-1) */
    orch_summary summary;  /* of the domain at that step, but `largest` over the whole run */
    bool finished;         /* the run can end before its last step */
    int64_t unstable_step; /* after ORCH_UNSTABLE (-1) */
    int unstable_cell[3];
    double output_seconds; /* that it has spent on files so far */

    const void *config;
    const orch_description *description;
    const orch_schedule *schedule;
    /* For its files; NULL in all lanes but the first, which write none. The path follows the folder
     * if that is renamed, and lasts only as long as the run, so write it into no file. */
    const char *folder;
    orch_warnings *warnings;
    bool may_finish; /* set by `open_recorder` if `finished` may come true */
} orch_recorder;

/* What `doubts` and `illustrate` may look at. The library owns it, as it does an instance. */
typedef struct orch_evidence orch_evidence;
struct orch_evidence {
    int64_t step;                  /* at which the run ended or stopped */
    const orch_recorder *recorder; /* the first lane's */
    /* Gives that lane's fields, or its state if the description has no fields, as doubles in host
     * memory. The region must lie within the domain. */
    orch_status (*read_fields)(const orch_evidence *self, const orch_region *region, double *values,
                               orch_error *error);
};

enum { ORCH_GUARD_SUMS = 64 };

/* An array that an instance makes once, and that its steps depend on. */
typedef struct {
    const char *name; /* several may share one */
    void *memory;
    size_t bytes;
} orch_constant;

/* Parameters of one name mean the same throughout:
 *   config    what `configure` made
 *   settings  the case, with --set applied
 *   warnings  for orch_warn
 *   self      the instance
 *   region    cells within the instance's box, numbered as that is
 *   values    the region's, as [z][y][component][x]
 *   results   to add to
 *   recorder  the lane's
 *   axis      0, 1 or 2 for x, y or z
 *   error     for orch_fail */
struct orch_model {
    size_t size;      /* sizeof(orch_model). Later versions add members at the end only */
    const char *name; /* a case chooses the model with solver = "NAME" */
    /* The case keys that it reads, ending with NULL, with * for any entry of a list: "rod.cells",
     * "masses.*.charge". Any other key is refused, with a suggestion. May be NULL. */
    const char *const *keys;

    /* Required, but where it says otherwise. */

    /* Reads all that shapes the trajectory, and sets *config. A checkpoint continues only a case
     * in which all of that is the same. Optional, in a model with no keys. */
    orch_status (*configure)(orch_settings *settings, orch_warnings *warnings, void **config,
                             orch_error *error);
    /* Frees a configuration, also after `configure` has failed, unless that left it NULL. By
     * default it is `free`. */
    void (*release)(void *config);
    /* Sets the cells and whatever else differs from the defaults of `description`, and adds the
     * groups in the order of their components. */
    void (*describe)(const void *config, orch_description *description);
    /* Makes room for self->box in self->tier. An `initialise` or an import follows. */
    orch_status (*create)(orch_instance *self, orch_error *error);
    /* Also called after `create` has failed, if that set self->content. Optional. */
    void (*destroy)(orch_instance *self);
    /* Sets the state of step 0. */
    orch_status (*initialise)(orch_instance *self, orch_error *error);
    /* Takes `steps` steps, at least 1, from self->step, which does not change during the call. How
     * a run is divided into calls must not change its bits. */
    orch_status (*advance)(orch_instance *self, int64_t steps, orch_error *error);
    /* Both or neither. With neither, the library copies self->state, and can `perturb` it. */
    orch_status (*export_state)(orch_instance *self, const orch_region *region, void *values,
                                orch_error *error);
    orch_status (*import_state)(orch_instance *self, const orch_region *region, const void *values,
                                orch_error *error);
    /* Adds the results of the whole domain, the same ones each time, without changing the state.
     * The library writes them to series.csv and averages them over time. A state that is not finite
     * ends the run as unstable, and so does ORCH_UNSTABLE. With a recorder it is optional,
     * and serves only to compare a card's measurements with the host's. */
    orch_status (*observe)(orch_instance *self, orch_results *results, orch_error *error);

    /* For ensembles. Called after every step: changes the last bit or so of each value of the
     * state, by noise that depends only on `seed`, self->lane and self->step. */
    orch_status (*perturb)(orch_instance *self, uint64_t seed, orch_error *error);

    /* For --vary. Sets *image to a configuration of the mirror image, which is released first. */
    orch_status (*reflect)(const void *config, int axis, void **image, orch_error *error);
    /* Writes a region of the mirror image of `state`, which is the whole domain's. Both are in
     * host memory and in `tier`. */
    void (*reflect_state)(const void *config, int axis, orch_tier tier, const void *state,
                          const orch_region *region, void *values);

    /* For share mode: a step in parts, for a box with neighbours across its planes, which are its
     * slices across z, or in 2-D across y. Side 0 is the lower, and 1 the upper. The library steps
     * every plane once, in any order; packs a side once its outermost plane has been stepped;
     * unpacks what each neighbour packed after all planes; and then finishes the step.
     *   first, count  planes, numbered as in the domain
     *   halo          `halo_bytes` of them */
    orch_status (*step_planes)(orch_instance *self, int first, int count, orch_error *error);
    size_t (*halo_bytes)(const orch_instance *self);
    orch_status (*pack_halo)(orch_instance *self, int side, void *halo, orch_error *error);
    orch_status (*unpack_halo)(orch_instance *self, int side, const void *halo, orch_error *error);
    orch_status (*finish_step)(orch_instance *self, orch_error *error);

    /* For better checks and reports. Each has a default. */

    /* The components of the description's fields, if it has any. */
    orch_status (*export_fields)(orch_instance *self, const orch_region *region, void *values,
                                 orch_error *error);
    /* Fills `summary`, and waits. Without it, drift is the bias in each component. */
    orch_status (*summarise)(orch_instance *self, const orch_region *region, orch_summary *summary,
                             orch_error *error);
    /* Sets a byte of `inactive`, as [z][y][x], for each cell: not 0 where the cell takes no part,
     * and all its values are 0. */
    orch_status (*mask)(const void *config, const orch_region *region, uint8_t *inactive,
                        orch_error *error);
    /* Set-up that looks at every cell, and so waits until the case is known to fit the machine. May
     * set description->active_cells, and nothing else of it. */
    orch_status (*inspect)(void *config, orch_settings *settings, orch_warnings *warnings,
                           orch_description *description, orch_error *error);
    /* Adds what is known before the run, to stand at the top of plans and reports. `plan` prints
     * those that are shown anywhere, and the page the main ones. */
    void (*facts)(const void *config, orch_results *results);

    /* For better plans. Each has a default. */

    /* Amends `cost` for that `box` and `tier`, on the CPU if `on_host`. */
    void (*cost)(const void *config, const orch_box *box, orch_tier tier, bool on_host,
                 orch_cost *cost);
    /* Sets *sample to a configuration whose steps cost the same for each cell, but that has so many
     * `cells`. Devices are timed on it, and it is released first. */
    orch_status (*resize)(const void *config, const int cells[3], void **sample, orch_error *error);

    /* A recorder of the model's own, in place of `observe`: all of these or none. What it gathers
     * must not depend on where else the run stops, nor on its being resumed. */

    /* Nothing is written or removed before the first `record` or `restore_recorder`. */
    orch_status (*open_recorder)(orch_recorder *recorder, orch_error *error);
    /* Also called after `open_recorder` has failed. */
    void (*close_recorder)(orch_recorder *recorder);
    /* The first step after `step` at which something is due. */
    int64_t (*next_record)(const orch_recorder *recorder, int64_t step);
    /* Called at step 0, at each due step and at others, for the `occasion`. Twice at one step
     * repeats nothing. `self` may stand for several instances, so reach it through self->model. */
    orch_status (*record)(orch_recorder *recorder, orch_instance *self, orch_occasion occasion,
                          orch_error *error);
    void (*recorded_results)(const orch_recorder *recorder, orch_results *results);
    /* Points `bytes` at all that it has gathered, `size` of them, valid until its next call. */
    orch_status (*save_recorder)(orch_recorder *recorder, const void **bytes, size_t *size,
                                 orch_error *error);
    /* Goes back to those, and removes from the folder what later steps wrote. */
    orch_status (*restore_recorder)(orch_recorder *recorder, const void *bytes, size_t size,
                                    orch_error *error);
    /* Waits until all that it has written is on the disk. */
    orch_status (*sync_recorder)(orch_recorder *recorder, orch_error *error);

    /* For such a recorder. Each is optional. */

    /* Reads the keys that a resumed run may change, once `schedule` is known. */
    orch_status (*configure_output)(void *config, orch_settings *settings,
                                    const orch_schedule *schedule, orch_warnings *warnings,
                                    orch_error *error);
    /* The names of its files, for --force to remove, ending with NULL. They may hold a *, and
     * one folder, as in "frames/step-*.xyz". After a line break may follow a pattern for the
     * file's start, as in "peaks.csv\nstep,height*"; a file that begins otherwise is the user's. */
    const char *const *files;
    /* Both or neither, to keep a card's queue full. The first is `next_record` without what can be
     * recorded in passing. The second takes in what that has left in the queue. */
    int64_t (*next_stop)(const orch_recorder *recorder, int64_t step);
    orch_status (*catch_up)(orch_recorder *recorder, orch_instance *self, orch_error *error);
    /* A measurement that also works in share mode. The first goes to all parts of the domain at
     * once, and need not wait. The second goes to each in turn, in the order of their planes, and
     * adds its share to what the earlier ones left.
     *   request, sums  `size` bytes that hold no pointer, since they may cross to another process
     */
    orch_status (*start_measuring)(orch_instance *self, const void *request, size_t size,
                                   orch_error *error);
    orch_status (*finish_measuring)(orch_instance *self, void *sums, size_t size,
                                    orch_error *error);

    /* For the verdict on resolution. Called once, when a run ends or stops. Calls orch_doubt for
     * each sign in the `evidence` that the grid is too coarse; with none, the resolution is sound.
     */
    orch_status (*doubts)(const void *config, const orch_evidence *evidence,
                          orch_warnings *warnings, orch_error *error);
    /* For --grid-study. Sets *coarse to a configuration of the same case on a coarser grid, which
     * is released first, or refuses if there is none. duration  the time at which the run ends.
     * Choose a time step that divides it, and whose error falls with the spacing as the grid's does
     *   ratio     of the coarse spacing to that of `config`: the one wanted, and then the one made
     */
    orch_status (*coarsen)(const void *config, orch_settings *settings, double duration,
                           double *ratio, orch_warnings *warnings, void **coarse,
                           orch_error *error);

    /* For checked runs. Whether `steps` steps in `tier` can lead from one summary of the domain to
     * the next, as mass, momentum or energy must balance. Returns the largest imbalance over what
     * the scheme and its rounding can explain, and may point *worst at its name, such as "the
     * mass". Over 1, the steps are replayed, and a fault is reported only if they end otherwise. */
    double (*invariants)(const void *config, const orch_summary *before, const orch_summary *after,
                         int64_t steps, orch_tier tier, const char **worst);

    /* The guard, for a checked run. A model adds up the words of state that a step or an import
     * stores, as integers, and takes away those that the next step loads or an import replaces.
     * This also takes away the state at rest, matches the sums of its constants, and leaves what is
     * left in `sums`, which are ORCH_GUARD_SUMS zeros. A total other than 0 is an alarm: the
     * instance is made anew, and the run goes back. */
    orch_status (*guard)(orch_instance *self, uint64_t *sums, orch_error *error);
    /* For --inject. Sets *constant to the one of that `index`, from 0; false if there is none. */
    bool (*constant)(orch_instance *self, int index, orch_constant *constant);

    /* For checkpoints of a lower `revision` than the description's, which are otherwise refused.
     * Writes a region's state from what one `saved` of it, with so many `components`. Both are in
     * host memory and in `tier`. */
    orch_status (*migrate)(const void *config, int revision, int components, orch_tier tier,
                           const orch_region *region, const void *saved, void *values,
                           orch_error *error);

    /* For the page. Called once, when a run ends or stops. Adds plots and pictures of the
     * `evidence` to the `figures`. With no picture of its own, the first field is pictured. */
    orch_status (*illustrate)(const void *config, const orch_evidence *evidence,
                              orch_figures *figures, orch_error *error);
};

/* Makes a model known to every later call of orch_run and orch_plan in this process.
 *   model    is copied; its strings must outlive the process's last run
 *   message  NULL, or where to put why it was refused: a required function is missing, or the name
 *            is taken. The string lasts until this thread's next call
 * Returns ORCH_OK or ORCH_BAD_INPUT. */
ORCH_API orch_status orch_register_model(const orch_model *model, const char **message);

/* What a shared library defines for --model. The library stays loaded until the process ends. */
ORCH_API const orch_model *orch_define_model(void);

/* For a model that keeps the state of self->box in one `array` in host memory, laid out as a
 * region's values are, and has more to do in its `export_state`, `import_state` or `perturb`. */
ORCH_API void orch_export_array(const orch_instance *self, const void *array,
                                const orch_region *region, void *values);
ORCH_API void orch_import_array(const orch_instance *self, void *array, const orch_region *region,
                                const void *values);
ORCH_API void orch_perturb_array(const orch_instance *self, void *array, uint64_t seed);

#ifdef __cplusplus
}
#endif

#endif
