/* liborchestrate: runs a simulation on one device while another checks it.
 *
 * Each command of the `orchestrate` program is one function here. It takes options, returns the
 * program's exit status, and leaves a report. The library neither prints nor exits,
 * installs no signal handler, and puts back the floating-point mode and the affinity of the thread,
 * and the settings of FFTW and OpenBLAS. */
#ifndef ORCHESTRATE_H
#define ORCHESTRATE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ORCH_API __attribute__((visibility("default")))

enum { ORCH_MAX_MEMBERS = 256 }; /* of an ensemble */

typedef enum {
    ORCH_OK = 0,           /* done, or stopped on request with a checkpoint */
    ORCH_CHECK_FAILED = 1, /* a validation window, a noise verdict or a self-test */
    ORCH_BAD_INPUT = 2,    /* a case too large for memory included */
    ORCH_UNSTABLE = 3,     /* the flow blew up */
    ORCH_SYSTEM_FAILED = 4 /* a device, link or disk failed */
} orch_status;

typedef struct {
    int64_t step, steps;
    double mlups, seconds_left;
    double error; /* of the latest comparison; NaN before the first */
} orch_progress;

struct orch_model; /* orchestrate/model.h */

/* Start from ORCH_OPTIONS_INIT. A member left at 0 or NULL takes its default, and one named after
 * a command-line option takes what that option takes. Later versions add members at the end
 * only. */
typedef struct {
    size_t size;
    const char *policy, *devices, *tiers, *machine;
    const char *const *overrides; /* each KEY=VALUE, as for --set */
    int override_count;
    int threads;
    bool recalibrate;

    const char *out;
    bool resume, force;
    double max_seconds;
    const char *vary, *inject;
    int members;
    uint64_t seed;

    const char *probe_program; /* orchestrate-probe; by default, where it was built or installed */
    const char *command_line;  /* shown in reports as the way to repeat the run */

    const char *continuation; /* from orch_report_continuation in an earlier process */

    /* Both are called on the caller's thread. Returning false stops the run with a checkpoint. */
    bool (*on_progress)(const orch_progress *progress, void *context);
    void (*on_warning)(const char *warning, void *context);
    void *context;

    bool strict;     /* orch_selftest: a skipped check is a failure */
    bool grid_study; /* also runs two coarser grids, for each result's grid error */
    bool seed_given; /* so that a resumed run takes a `seed` of 0, and does not recall its own */

    /* A model for this call alone, which a case runs unless it names another: as a table, or in a
     * shared library, as for --model. */
    const struct orch_model *model;
    const char *model_file;

    const char *case_text; /* read as if it were in the file at case_path, which need not exist */
} orch_options;

#define ORCH_OPTIONS_INIT                                                                          \
    {                                                                                              \
        .size = sizeof(orch_options)                                                               \
    }

typedef struct orch_report orch_report;

/* Each sets *report, on failure too, and the caller frees it. It is NULL only if memory ran out,
 * and the functions on reports accept that. */
ORCH_API orch_status orch_run(const orch_options *, const char *case_path, orch_report **report);
ORCH_API orch_status orch_plan(const orch_options *, const char *case_path, orch_report **report);
ORCH_API orch_status orch_devices(const orch_options *, orch_report **report);
ORCH_API orch_status orch_routes(const orch_options *, orch_report **report);
ORCH_API orch_status orch_bench_throttle(const orch_options *, orch_report **report);
ORCH_API orch_status orch_bench_link(const orch_options *, orch_report **report);
ORCH_API orch_status orch_bench_gemm(const orch_options *, orch_report **report);
ORCH_API orch_status orch_bench_solver(const orch_options *, const char *case_path,
                                       orch_report **report);
ORCH_API orch_status orch_audit(const orch_options *, orch_report **report);
ORCH_API orch_status orch_selftest(const orch_options *, orch_report **report);

/* Strings belong to the report and are never NULL, except where it says so. */
ORCH_API const char *orch_report_json(const orch_report *);  /* one object */
ORCH_API const char *orch_report_text(const orch_report *);  /* the same for people */
ORCH_API const char *orch_report_error(const orch_report *); /* empty after ORCH_OK */

/* One value of the JSON by its path, such as "results.bodies.0.force.1". NaN or NULL if absent. */
ORCH_API double orch_report_number(const orch_report *, const char *path);
ORCH_API const char *orch_report_string(const orch_report *, const char *path);

/* NULL, unless a run ended because a GPU was lost. That may spoil every GPU for this process, but a
 * new one can finish the run: it passes the same options, with this string as `continuation`.
 * The folder stays locked against other runs until the report is freed, and across an exec. */
ORCH_API const char *orch_report_continuation(const orch_report *);

ORCH_API void orch_report_free(orch_report *);

/* Reads an array from a field file or a checkpoint, as doubles. It trusts HDF5 with the file, so
 * give it only those that a run has written.
 *   name     its path in the file, such as "/VTKHDF/PointData/velocity"
 *   shape    is set to its sizes, the slowest first, and then zeros
 *   values   NULL, to learn the shape; then room for that shape, which must be passed back
 *   message  NULL, or where to put why it failed. The string lasts until this thread's next call */
enum { ORCH_MAX_RANK = 6 };
ORCH_API orch_status orch_load_array(const char *file, const char *name,
                                     int64_t shape[ORCH_MAX_RANK], double *values,
                                     const char **message);

/* This process's rank under an MPI launcher, or 0. Every rank calls orch_run or orch_plan alike and
 * gets the same status. The first gets the report; the others' is empty, unless they fail before
 * the ranks have met. MPI is started unless the caller has, with MPI_THREAD_SERIALIZED or more;
 * it may end the process if it cannot start. Under srun, a policy that does not share makes an
 * independent run, and from then on this is 0. */
ORCH_API int orch_rank(void);

ORCH_API const char *orch_version(void);

#ifdef __cplusplus
}
#endif
#endif
