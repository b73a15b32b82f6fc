#include <stdio.h>

#include "physics/flow/case/reader.h"
#include "physics/flow/solver/developed.h"
#include "physics/flow/solver/openings.h"
#include "physics/flow/solver/timing.h"
#include "physics/geometry/geometry.h"
#include "support/common.h"
#include "support/formula.h"
#include "support/waveform.h"

/* In the order of enum boundary_type. */
static const char *const type_names[] = {"periodic", "wall", "slip", "inlet", "outlet", NULL};

static const struct {
    const char *description, *keys[8];
} types[] = {
    [BOUNDARY_PERIODIC] = {"a periodic end", {"type"}},
    [BOUNDARY_WALL] = {"a wall", {"type", "velocity", "waveform", "scalar"}},
    [BOUNDARY_SLIP] = {"a slip wall", {"type", "scalar"}},
    [BOUNDARY_INLET] = {"an inlet",
                        {"type", "velocity", "ramp", "flow_rate", "waveform", "scalar"}},
    [BOUNDARY_OUTLET] = {"an outlet", {"type", "pressure", "waveform", "scalar"}},
};

struct face {
    int axis, end;
    struct setting_path key; /* the one that describes it: its own, or its axis's */
    bool shared;             /* with the other end */
};

static struct setting_path end_key(int axis, int end)
{
    struct setting_path key;
    snprintf(key.text, sizeof key.text, "boundaries.%s_%s", axis_names[axis], end ? "max" : "min");
    return key;
}

/* An end's own key comes before its axis's, unless a later override gave that. */
static struct face find_face(const struct reader *reader, int axis, int end)
{
    const struct setting_path own = end_key(axis, end);
    const struct setting_path both = key_below("boundaries", axis_names[axis]);
    const bool shared = is_given(reader, own.text)
                            ? later_key(reader, own.text, both.text) != own.text
                            : is_given(reader, both.text);
    return (struct face){axis, end, shared ? both : own, shared};
}

struct setting_path boundary_key(const struct reader *reader, int axis, int end)
{
    return find_face(reader, axis, end).key;
}

/* Links cross a face at every half cell, its edges included. */
struct point_set boundary_points(const struct grid *grid, int axis, int end)
{
    struct point_set points = {.step = 0.5, .count = {1, 1, 1}};
    for (int along = 0; along < grid->dimensions; along++)
        if (along != axis)
            points.count[along] = 2 * grid->cells[along] + 1;
    points.first[axis] = end * grid->cells[axis];
    return points;
}

static status check_term(struct reader *reader, const struct face *face, bool is_wall,
                         struct field *field, double *largest)
{
    const struct setting_path key = key_below(face->key.text, "velocity");
    const struct point_set points = boundary_points(&reader->problem->grid, face->axis, face->end);
    struct field_range range;
    TRY(measure_field(reader, key.text, field, &points, &range));
    *largest = range.largest;
    if (!is_wall)
        return STATUS_OK;

    if (range.largest_entry[face->axis] > 1e-12 * range.largest)
        return REFUSE_KEY(reader, key.text,
                          "%s points through the wall, which can only slide along itself. Make its "
                          "%s entry 0, or make the type \"inlet\".",
                          key.text, axis_names[face->axis]);

    /* What is left is rounding, as of sin(pi), and would leak mass. */
    formula_free(field->formula[face->axis]);
    field->formula[face->axis] = NULL;
    field->constant[face->axis] = 0;
    return STATUS_OK;
}

static status read_velocity(struct reader *reader, const struct face *face,
                            struct boundary *boundary)
{
    const struct setting_path key = key_below(face->key.text, "velocity");
    struct varying *motion = &boundary->motion;
    double speed = 0, largest = 0;
    TRY(read_varying(reader, key.text, false, motion));
    for (int term = 0; term < motion->count; term++) {
        TRY(check_term(reader, face, boundary->type == BOUNDARY_WALL, &motion->terms[term].field,
                       &largest));
        speed += largest * boundary_peak(boundary, term);
        if (isinf(motion->terms[term].peak))
            reader->endless = key;
    }
    reader->problem->reference.speed = MAX(reader->problem->reference.speed, speed);
    boundary->velocity = motion->terms->field;
    motion->terms->field = (struct field){0};
    return STATUS_OK;
}

/* Its profile waits for the bodies. */
static status read_flow_rate(struct reader *reader, const char *face, struct boundary *inlet)
{
    const struct setting_path key = key_below(face, "flow_rate");
    struct term *term = inlet->motion.terms;
    if (is_given(reader, key_below(face, "velocity").text))
        return REFUSE_KEY(reader, key.text, "an inlet takes a velocity or a flow_rate, not both.");
    inlet->motion.count = 1;
    inlet->flow_rate = 1;
    TRY(read_course(reader, key.text, &term->factor, &inlet->flow_rate));
    term->peak = term->factor ? formula_peak(term->factor) : 1;
    if (isinf(term->peak))
        reader->endless = key;
    return STATUS_OK;
}

static status read_pressure(struct reader *reader, const char *key, struct boundary *outlet)
{
    TRY(read_course(reader, key_below(key, "pressure").text, &outlet->pressure_formula,
                    &outlet->given_pressure));
    outlet->pressure = boundary_varies(outlet) ? outlet_change(outlet, 0) : outlet->given_pressure;
    return STATUS_OK;
}

static status note_rate(struct reader *reader, const char *key, const struct boundary *boundary)
{
    struct problem *problem = reader->problem;
    double rate = varying_rate(&boundary->motion);
    if (boundary->pressure_formula)
        rate = formula_rate(boundary->pressure_formula);
    if (boundary->waveform)
        rate = fmax(rate, waveform_rate(boundary->waveform));
    problem->pulse_rate = fmax(problem->pulse_rate, rate);
    if (is_opening(boundary))
        problem->opening_rate = fmax(problem->opening_rate, rate);
    const char *scaled = boundary->type == BOUNDARY_OUTLET ? "pressure" : "velocity";
    if (boundary->waveform && boundary->type != BOUNDARY_INLET &&
        !is_given(reader, key_below(key, scaled).text))
        return REFUSE_KEY(reader, key, "%s has a waveform, which is a factor, but no %s.", key,
                          scaled);
    return STATUS_OK;
}

static status read_type(struct reader *reader, const struct face *face, struct boundary *boundary)
{
    const char *key = face->key.text;
    const struct setting_path type_key = key_below(key, "type");
    const bool group = setting_kind(setting_find(reader->root, key)) == SETTING_GROUP;
    int type = BOUNDARY_PERIODIC;
    if (group)
        TRY(require_key(reader, type_key.text, "type = \"wall\";"));
    TRY(setting_choice(reader->root, group ? type_key.text : key, type_names, &type,
                       reader->error));
    boundary->type = (enum boundary_type)type;
    return refuse_other_keys(reader, key, types[type].keys, types[type].description);
}

static status read_values(struct reader *reader, const struct face *face, struct boundary *boundary)
{
    const char *key = face->key.text;
    TRY(config_put_string(reader->settings->resolved, key_below(key, "type").text,
                          type_names[boundary->type], reader->error));
    TRY(read_waveform(reader, key_below(key, "waveform").text, &boundary->waveform));
    if (is_given(reader, key_below(key, "scalar").text))
        TRY(read_varying(reader, key_below(key, "scalar").text, true, &boundary->scalar));
    switch (boundary->type) {
    case BOUNDARY_WALL:
        return read_velocity(reader, face, boundary);
    case BOUNDARY_INLET:
        if (is_given(reader, key_below(key, "flow_rate").text)) {
            TRY(read_flow_rate(reader, key, boundary));
        } else {
            TRY(require_key(reader, key_below(key, "velocity").text,
                            "{ type = \"inlet\"; velocity = [...]; }, or a flow_rate"));
            TRY(read_velocity(reader, face, boundary));
        }
        return read_number(reader, key_below(key, "ramp").text, NOT_NEGATIVE, &boundary->ramp);
    case BOUNDARY_OUTLET:
        return read_pressure(reader, key, boundary);
    default:
        return STATUS_OK;
    }
}

/* The resolved case names each end by itself. */
static status resolve_at_own_key(struct reader *reader, const struct face *face)
{
    struct config *resolved = reader->settings->resolved;
    if (!face->shared)
        return STATUS_OK;
    TRY(config_put_setting(resolved, end_key(face->axis, face->end).text,
                           setting_find(config_root(resolved), face->key.text), reader->error));
    config_remove(resolved, face->key.text);
    return STATUS_OK;
}

static status read_axis(struct reader *reader, int axis)
{
    struct boundary *ends = reader->problem->boundaries[axis];
    const struct face faces[2] = {find_face(reader, axis, 0), find_face(reader, axis, 1)};
    for (int end = 0; end < 2; end++)
        TRY(read_type(reader, &faces[end], &ends[end]));
    const bool periodic = ends[0].type == BOUNDARY_PERIODIC;
    if (periodic != (ends[1].type == BOUNDARY_PERIODIC)) {
        const int open = periodic ? 0 : 1;
        const bool named = is_given(reader, faces[open].key.text);
        return REFUSE_KEY(reader, faces[named ? open : 1 - open].key.text,
                          "%s is periodic%s, but the other end is %s. Both ends are periodic or "
                          "neither: give it a type such as \"wall\".",
                          end_key(axis, open).text, named ? "" : " by default",
                          types[ends[1 - open].type].description);
    }
    reader->problem->grid.periodic[axis] = periodic;
    for (int end = 0; end < 2; end++) {
        TRY(read_values(reader, &faces[end], &ends[end]));
        TRY(note_rate(reader, faces[end].key.text, &ends[end]));
        TRY(resolve_at_own_key(reader, &faces[end]));
    }
    return STATUS_OK;
}

status read_boundaries(struct reader *reader)
{
    const int dimensions = reader->problem->grid.dimensions;
    for (int end = 0; dimensions == 2 && end < 2; end++) {
        const struct face face = find_face(reader, 2, end);
        if (is_given(reader, face.key.text))
            return REFUSE_KEY(reader, face.key.text,
                              "%s is given, but a 2-D case has no z. Remove it, or give "
                              "domain.cells and domain.size a third entry.",
                              face.key.text);
    }
    for (int axis = 0; axis < dimensions; axis++)
        TRY(read_axis(reader, axis));
    return STATUS_OK;
}

status develop_inlets(struct reader *reader)
{
    struct problem *problem = reader->problem;
    for (int face = 0; face < 6; face++) {
        const struct boundary *inlet = &problem->boundaries[face / 2][face % 2];
        double speed = 0;
        if (inlet->flow_rate == 0)
            continue;
        const status result = inlet_develop(problem, face / 2, face % 2, &speed, reader->error);
        if (result == STATUS_BAD_INPUT)
            setting_blame(reader->root, boundary_key(reader, face / 2, face % 2).text,
                          reader->error);
        TRY(result);
        problem->reference.speed = MAX(problem->reference.speed, speed * boundary_peak(inlet, 0));
    }
    return STATUS_OK;
}

status resolve_waveform_files(struct reader *reader)
{
    struct config *resolved = reader->settings->resolved;
    for (int index = 0; index < 6; index++) {
        const struct face face = find_face(reader, index / 2, index % 2);
        const struct setting_path key = key_below(face.key.text, "waveform");
        if (!reader->problem->boundaries[face.axis][face.end].waveform)
            continue;
        TRY(settings_resolve_file(reader->settings, key.text, reader->error));
        if (!face.shared)
            continue;
        TRY(config_put_setting(resolved,
                               key_below(end_key(face.axis, face.end).text, "waveform").text,
                               setting_find(config_root(resolved), key.text), reader->error));
        config_remove(resolved, face.key.text);
    }
    return STATUS_OK;
}

/* Whether fluid lies anywhere along the edge between two faces. */
static bool edge_is_wet(const struct problem *problem, const int axes[2], const int ends[2])
{
    const struct grid *grid = &problem->grid;
    const int along = 3 - axes[0] - axes[1];
    double point[3];
    for (int face = 0; face < 2; face++)
        point[axes[face]] = ends[face] ? grid->cells[axes[face]] - 0.5 : 0.5;
    for (int cell = 0; cell < grid->cells[along]; cell++) {
        point[along] = cell + 0.5;
        if (!problem->geometry || !geometry_holds(problem->geometry, grid, point))
            return true;
    }
    return false;
}

void warn_of_unlike_outlets(struct reader *reader)
{
    const struct problem *problem = reader->problem;
    for (int pair = 0; pair < 6 * 6; pair++) {
        const int axes[2] = {pair / 12, pair % 6 / 2}, ends[2] = {pair / 6 % 2, pair % 2};
        const struct boundary *one = &problem->boundaries[axes[0]][ends[0]];
        const struct boundary *other = &problem->boundaries[axes[1]][ends[1]];
        const double jump = fabs(one->excess - other->excess), speed = problem->reference.speed;
        if (axes[0] >= axes[1] || !is_open_outlet(one) || !is_open_outlet(other) ||
            jump <= 1e-3 * problem->density * speed * speed || !edge_is_wet(problem, axes, ends))
            continue;
        orch_warn(reader->warnings,
                  "the pressure jumps by %.3g where the outlets %s and %s meet, so the flow there "
                  "depends on the grid. Give them pressures that match; each holds at the middle "
                  "of its face, and is hydrostatic along it",
                  jump, end_key(axes[0], ends[0]).text, end_key(axes[1], ends[1]).text);
        return;
    }
}
