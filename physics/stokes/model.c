#include "physics/stokes/model.h"

#include "physics/stokes/refinement.h"
#include "physics/stokes/resistance.h"

/* Each usually gains three or four digits. */
enum { ITERATIONS = 8 };

enum { FEW_POINTS = 150 };
static const double most_residual = 1e-9, most_bent_share = 0.3;
static const double narrow_gap = 2.5, least_thickness = 1.6; /* spacings */

/* A body that plugs a tube raises the pressure, and fluid then leaks between the points. The error
 * passes 2% where the drag along the tube is so many times that of a free sphere of its size. */
static const double most_blocking = 7;

static void describe(const void *config, orch_description *description)
{
    const struct stokes_case *stokes = config;
    description->cells[0] = stokes->count;
    description->iterations = ITERATIONS;
    description->relaxation_steps = 1;
    description->tiers = 1U << TIER_DF64 | 1U << TIER_F64 | 1U << TIER_F64_PRECISE;
    description->files_hash = stokes->files_hash;
    description->subject = "refinement";
    description->cell_name = "point";
    description->size_key = "stokes.points";
    description->uses_devices = description->tested = description->irregular = true;

    /* An error in a force is judged by the velocity that it causes at its own point. */
    double widest = 0;
    for (int point = 0; point < stokes->count; point++)
        widest = fmax(widest, stokes->blobs[point].width / stokes->unit);
    orch_add_group(description, "force", BODY_LINES * stokes->body_count)->scale = widest / 2;
    orch_add_total(description, "drag", 0);
}

static void doubt_body(const struct stokes_case *stokes, int index, orch_warnings *warnings)
{
    const struct stokes_body *body = &stokes->bodies[index];
    double area = 0, bent = 0;
    for (const struct blob *blob = stokes->blobs + body->first;
         blob < stokes->blobs + body->first + body->count; blob++) {
        area += blob->area;
        bent += blob->is_bent ? blob->area : 0;
    }
    if (body->count < FEW_POINTS)
        orch_doubt(warnings, "small-body", NULL,
                   "body \"%s\" has only %d points. Raise stokes.points", body->name, body->count);
    else if (bent > most_bent_share * area)
        orch_doubt(warnings, "thin-body", NULL,
                   "%.0f%% of body \"%s\" is too thin or too sharply curved for the points' "
                   "spacing. Raise "
                   "stokes.points, and see how the results move",
                   100 * bent / area, body->name);
    else if (body->thickness < least_thickness * sqrt(body->area / body->count))
        orch_doubt(warnings, "thin-body", NULL,
                   "body \"%s\" is on average only %.1f spacings thick, so its torques may be "
                   "several percent off. Raise stokes.points, or use --grid-study",
                   body->name, body->thickness / sqrt(body->area / body->count));
    bool to_tube = false;
    const double gap = stokes_narrowest_gap(stokes, index, &to_tube);
    if (gap < narrow_gap)
        orch_doubt(
            warnings, "narrow-gap", NULL,
            "the gap between body \"%s\" and %s is only %.1f spacings wide. Raise stokes.points",
            body->name, to_tube ? "the tube" : "another", gap);
}

static status doubts(const void *config, const orch_evidence *evidence, orch_warnings *warnings,
                     orch_error *error)
{
    (void)error;
    const struct stokes_case *stokes = config;
    const double *balances = evidence->recorder->summary.balances;
    const double flaw = fmax(fmax(balances[BALANCE_RESIDUAL], balances[BALANCE_ASYMMETRY]),
                             balances[BALANCE_INDEFINITE]);
    if (!(flaw <= most_residual))
        orch_doubt(warnings, "unconverged", NULL,
                   "the residual or the asymmetry is still %.1g, and so may the results' relative "
                   "error be. Raise time.steps",
                   flaw);
    if (balances[BALANCE_BLOCKING] > most_blocking)
        orch_doubt(warnings, "blocked-tube", NULL,
                   "a body all but plugs the tube, and fluid leaks between the points, so its drag "
                   "along the tube may be 5%% to 20%% or more too low. Use --grid-study");
    for (int index = 0; index < stokes->body_count; index++)
        doubt_body(stokes, index, warnings);
    return STATUS_OK;
}

static void facts(const void *config, orch_results *results)
{
    const struct stokes_case *stokes = config;
    orch_add_integer(results, stokes->body_points, "stokes.points")->label = "Points on the bodies";
    orch_result *tube =
        orch_add_integer(results, stokes->count - stokes->body_points, "stokes.tube_points");
    tube->label = "Points on the tube";
    tube->show = stokes->tube.radius > 0 ? ORCH_SHOW_MAIN : ORCH_SHOW_NOWHERE;
}

orch_model stokes_model(void)
{
    return (orch_model){
        .size = sizeof(orch_model),
        .name = "stokes",
        .keys = stokes_keys,
        .configure = stokes_case_read,
        .release = stokes_case_free,
        .describe = describe,
        .create = refinement_create,
        .destroy = refinement_destroy,
        .initialise = refinement_initialise,
        .advance = refinement_advance,
        .export_state = refinement_export,
        .import_state = refinement_import,
        .observe = resistance_observe,
        .perturb = refinement_perturb,
        .summarise = resistance_summarise,
        .facts = facts,
        .cost = refinement_cost,
        .configure_output = stokes_case_resolve_files,
        .doubts = doubts,
        .coarsen = stokes_case_coarsen,
        .invariants = resistance_invariants,
        .guard = refinement_guard,
        .constant = refinement_constant,
        .illustrate = resistance_illustrate,
    };
}
