/* What the parts of the case reader share. Each value that is read is also written to the resolved
 * case, default or not, so that one is in the same order and spelling however the file was
 * typed. */
#ifndef PHYSICS_FLOW_CASE_READER_H
#define PHYSICS_FLOW_CASE_READER_H

#include "physics/flow/case/case.h"
#include "support/case_settings.h"
#include "support/config.h"

struct reader {
    struct flow_case *flow_case;
    struct problem *problem;
    orch_settings *settings;
    const struct setting *root;
    orch_warnings *warnings;
    orch_error *error;
    struct setting_path endless; /* the key of a speed that grows without end, or "" */
};

#define REFUSE_KEY(reader, key, ...) REFUSE((reader)->root, (key), (reader)->error, __VA_ARGS__)

extern const char *const axis_names[];

bool is_given(const struct reader *, const char *key);
status require_key(struct reader *, const char *key, const char *example);

/* Of two keys, the one that a later override gave; `first` if neither is later. */
const char *later_key(const struct reader *, const char *first, const char *second);

/* Refuses a key of the group that `keys`, which ends with NULL, lacks; `what` is "a slip wall". */
status refuse_other_keys(struct reader *, const char *group, const char *const keys[],
                         const char *what);

/* Refuses a list of another length. */
status check_length(struct reader *, const char *key, int count);

/* These keep the value if the key is absent. The `optional` ones then resolve nothing. */
status read_number(struct reader *, const char *key, struct range, double *value);
status read_optional_number(struct reader *, const char *key, struct range, double *value);
status read_integer(struct reader *, const char *key, int64_t lowest, int64_t highest, int64_t *);
status read_choice(struct reader *, const char *key, const char *const names[], int *index);
status read_optional_axis(struct reader *, const char *key, int *axis);
status read_numbers(struct reader *, const char *key, int count, struct range, double *values);

/* A number or formula for each dimension, or with `scalar` just one. */
status read_field(struct reader *, const char *key, bool scalar, struct field *);

/* drives.c. As read_field, where the formulas may name t. It has no term if the key is absent, and
 * else at least one. Free it after a failure too. */
status read_varying(struct reader *, const char *key, bool scalar, struct varying *);

/* Likewise a number or a formula in t alone. It is NULL, and the value is set, if it is steady. */
status read_course(struct reader *, const char *key, struct formula **, double *value);

status read_waveform(struct reader *, const char *key, struct waveform **);

/* The angular frequency of the fastest term. */
double varying_rate(const struct varying *);

/* Refuses a field that is not finite at one of the points. */
status measure_field(struct reader *, const char *key, const struct field *,
                     const struct point_set *, struct field_range *);

/* The parts, in order. Those that can move fluid raise reference.speed. */
status derive_domain(struct reader *); /* gives the case any keys of it that a scan implies */
status read_domain(struct reader *);
status read_fluid(struct reader *);
status read_boundaries(struct reader *);
status read_bodies(struct reader *);
status develop_inlets(struct reader *);
status read_scalar(struct reader *);
status check_endless_drives(struct reader *);
status read_reference(struct reader *); /* for read_scheme */
status read_scheme(struct reader *);    /* and discretises */

/* All of those, for a case whose voxel files fill a grid of so many cells; zeros for its own. */
status flow_case_read_resampled(orch_settings *, const int voxels[3], orch_warnings *,
                                void **config, orch_error *);

void warn_of_unlike_outlets(struct reader *); /* once it is discretised */

status read_output(struct reader *);

/* Kept apart from read_bodies, since where the files lie is no part of the fingerprint. */
status resolve_body_files(struct reader *);
status resolve_waveform_files(struct reader *);

/* Parts of read_bodies: scans.c, and motion.c once the geometry is made. */
struct body;
status read_voxels(struct reader *, const char *key, struct body *);
status read_movers(struct reader *);

/* The key that describes a face, and the points at which its formulas are used. */
struct setting_path boundary_key(const struct reader *, int axis, int end);
struct point_set boundary_points(const struct grid *, int axis, int end);

#endif
