/* The `results` of report.json. */
#include "physics/flow/record/balances.h"
#include "physics/flow/record/state.h"
#include "physics/flow/record/traits.h"
#include "physics/flow/solver/timing.h"
#include "physics/geometry/survey.h"
#include "support/common.h"

static const double darcy = 9.869233e-13; /* square metres */

struct box_means recorder_means(const struct recorder *recorder)
{
    const struct problem *problem = &recorder->flow_case->problem;
    const double *sum = recorder->totals.sum, unit = problem->discrete.velocity_unit;
    const double cells = recorder->totals_step < 0 ? NAN : (double)grid_cells(&problem->grid);
    struct box_means means = {
        .energy = sum[FIELD_ENERGY] / cells * unit * unit,
        .dissipation = sum[FIELD_DISSIPATION] / cells * problem->discrete.dissipation_unit,
        .largest_speed = totals_largest_speed(&recorder->totals) * unit,
    };
    for (int axis = 0; axis < 3; axis++)
        means.velocity[axis] = sum[FIELD_UX + axis] / cells * unit;
    return means;
}

/* Whether something resists the flow, and neither an inlet nor a moving surface drives it. */
static bool is_a_still_medium(const struct problem *problem)
{
    const double *buoyancy = problem->scalar.buoyancy;
    if (problem_varies(problem) || buoyancy[0] != 0 || buoyancy[1] != 0 || buoyancy[2] != 0)
        return false;
    bool resists = problem->geometry != NULL;
    for (int face = 0; face < 6; face++) {
        const struct boundary *boundary = &problem->boundaries[face / 2][face % 2];
        const double *speed = boundary->velocity.constant;
        if (boundary->type == BOUNDARY_INLET || !field_is_uniform(&boundary->velocity) ||
            speed[0] != 0 || speed[1] != 0 || speed[2] != 0)
            return false;
        resists |= boundary->type == BOUNDARY_WALL;
    }
    return resists && geometry_largest_speed(problem->geometry, &problem->grid) == 0;
}

/* Darcy's law along the drive: a uniform force, and the pressure drop between opposite outlets. */
static double permeability(const struct problem *problem, const double mean_velocity[3])
{
    if (!field_is_uniform(&problem->force) || !is_a_still_medium(problem))
        return NAN;
    double power = 0, drive_squared = 0;
    for (int axis = 0; axis < problem->grid.dimensions; axis++) {
        const struct boundary *ends = problem->boundaries[axis];
        const double length = problem->grid.cells[axis] * problem->grid.spacing[axis];
        double drive = problem->force.constant[axis];
        if (ends[0].type == BOUNDARY_OUTLET && ends[1].type == BOUNDARY_OUTLET)
            drive += (ends[0].pressure - ends[1].pressure) / (problem->density * length);
        else if (!problem->grid.periodic[axis])
            continue; /* a wall bears the force */
        power += mean_velocity[axis] * drive;
        drive_squared += drive * drive;
    }
    return drive_squared > 0 ? problem->viscosity * power / drive_squared : NAN;
}

static double mass_drift(const struct recorder *recorder, int64_t fluid_cells)
{
    const double density = recorder->flow_case->problem.discrete.density_per_pressure;
    const double gain = recorder->totals.sum[FIELD_PRESSURE] - recorder->first_pressure_sum;
    return density == 0
               ? 0
               : density * gain / ((double)fluid_cells + density * recorder->first_pressure_sum);
}

struct recorder_extremes recorder_extremes(const struct recorder *recorder,
                                           const struct survey *survey)
{
    const struct history *box = &recorder->box;
    const struct span all = history_span(box, 0);
    /* A sudden start dissipates a great deal, but only for a moment. */
    const struct span started = history_span(box, 1 + recorder->totals_step / 50);
    const struct statistics late =
        history_statistics(box, history_span(box, recorder->totals_step / 4 * 3), SIGNAL_ENERGY);
    const struct box_means last = recorder_means(recorder);
    const bool current =
        recorder->openings.step == recorder->totals_step && openings_exist(&recorder->openings);
    const double *scalar = recorder->scalar.latest;
    double flux = 0;
    for (int face = 0; face < 6; face++)
        flux = fmax(flux, fabs(scalar[SCALAR_FACE_FLUX + face]));
    int missing_outlet = 0;
    const double miss = current ? openings_largest_miss(&recorder->openings, &missing_outlet) : 0;
    return (struct recorder_extremes){
        .imbalance = current ? openings_imbalance(&recorder->openings, recorder->average_from) : 0,
        .scalar_least = scalar[SCALAR_LEAST],
        .scalar_most = scalar[SCALAR_MOST],
        .scalar_flux = flux,
        .outlet_miss = miss,
        .missing_outlet = missing_outlet,
        .largest_speed = recorder_summary(recorder).largest_speed,
        .peak_energy = fmax(history_statistics(box, all, SIGNAL_ENERGY).most, last.energy),
        .last_energy = last.energy,
        .peak_dissipation =
            fmax(history_statistics(box, started, SIGNAL_DISSIPATION).most, last.dissipation),
        .last_dissipation = last.dissipation,
        .late_change = fmax(late.most - last.energy, last.energy - late.least) / last.energy,
        .mass_drift = mass_drift(recorder, survey->fluid_cells),
    };
}

static double max_divergence(const struct recorder *recorder)
{
    const struct discretisation *discrete = &recorder->flow_case->problem.discrete;
    if (!isnan(discrete->sound_speed))
        return NAN;
    const double speed = fmax(totals_largest_speed(&recorder->totals), discrete->force_step);
    return speed > 0 ? recorder->totals.largest[FIELD_DIVERGENCE] / speed : 0;
}

static void add_probes(const struct recorder *recorder, orch_results *results)
{
    const struct output_request *output = &recorder->flow_case->output;
    const bool current =
        recorder->probes_step >= 0 && recorder->probes_step == recorder->totals_step;
    orch_add_list(results, "probes");
    for (int probe = 0; probe < output->probe_count; probe++) {
        const double *values = recorder->probes.values[probe];
        for (int axis = 0; axis < 3; axis++) {
            result_only_store(orch_add_number(results, output->probes[probe][axis],
                                              "probes.%d.position.%d", probe, axis));
            result_only_store(orch_add_number(results, current ? values[axis] : NAN,
                                              "probes.%d.velocity.%d", probe, axis));
        }
        result_only_store(orch_add_number(results, current ? values[FIELD_PRESSURE] : NAN,
                                          "probes.%d.pressure", probe));
        if (recorder->scalar.signals > 0)
            result_only_store(orch_add_number(results, current ? values[FIELD_SCALAR] : NAN,
                                              "probes.%d.scalar", probe));
    }
}

/* Figures that say how sound the run is. Their digits are of no interest. */
static void add_diagnostics(const struct recorder *recorder, const struct survey *survey,
                            orch_results *results)
{
    const struct discretisation *discrete = &recorder->flow_case->problem.discrete;
    const orch_show with_bodies = recorder->loads.bodies > 0 ? ORCH_SHOW_MAIN : ORCH_SHOW_DETAIL;
    const bool watched = recorder->flow_case->steady > 0;
    const struct {
        const char *key, *label;
        double value;
        orch_show show;
        int digits;
    } figures[] = {
        {"porosity", NULL, survey->porosity, with_bodies, 4},
        {"max_mach", "largest Mach number",
         recorder_summary(recorder).largest_speed / discrete->sound_speed, ORCH_SHOW_DETAIL, 3},
        {"max_divergence", "largest divergence", max_divergence(recorder), ORCH_SHOW_DETAIL, 2},
        {"mass_drift", NULL, mass_drift(recorder, survey->fluid_cells), with_bodies, 2},
        {"max_speed", NULL, recorder_means(recorder).largest_speed, ORCH_SHOW_NOWHERE},
        {"remaining_change", NULL, watched ? recorder->steady.remaining : NAN, ORCH_SHOW_NOWHERE},
    };
    for (int index = 0; index < COUNT_OF(figures); index++) {
        orch_result *result =
            orch_add_number(results, figures[index].value, "%s", figures[index].key);
        result->label = figures[index].label;
        result->show = figures[index].show;
        result->digits = figures[index].digits;
        result->compared = false;
    }
}

void recorder_results(const struct recorder *recorder, const struct survey *survey,
                      orch_results *results)
{
    const struct problem *problem = &recorder->flow_case->problem;
    const struct box_means means = recorder_means(recorder);
    const struct span span = history_span(&recorder->box, recorder->average_from);
    const struct statistics energy = history_statistics(&recorder->box, span, SIGNAL_ENERGY);
    const struct statistics dissipation =
        history_statistics(&recorder->box, span, SIGNAL_DISSIPATION);

    scalar_record_add_results(&recorder->scalar, recorder->totals_step, recorder->average_from,
                              results);
    add_averaged(results, "", "kinetic_energy", means.energy, energy);
    add_averaged(results, "", "dissipation", means.dissipation, dissipation)->show =
        ORCH_SHOW_DETAIL;
    add_vector(results, "", "mean_velocity", means.velocity, problem->grid.dimensions, false, NULL);
    const double permeable = permeability(problem, means.velocity);
    const bool in_metres = recorder->flow_case->in_metres;
    orch_add_number(results, permeable, "permeability")->label =
        in_metres ? "permeability, m²" : NULL;
    if (in_metres)
        orch_add_number(results, permeable / darcy, "permeability_darcy")->label =
            "permeability, darcy";
    add_diagnostics(recorder, survey, results);
    add_span(results, "", span, problem->discrete.dt);
    add_statistics(results, "", "kinetic_energy", energy);
    add_statistics(results, "", "dissipation", dissipation);

    orch_add_list(results, "bodies");
    for (int body = 0; body < recorder->loads.bodies; body++) {
        loads_add_results(&recorder->loads, body, survey->bodies[body].cells,
                          recorder->average_from, results);
        scalar_record_add_body(&recorder->scalar, body, recorder->totals_step,
                               recorder->average_from, results);
    }
    add_probes(recorder, results);
    openings_add_results(&recorder->openings, recorder->totals_step, recorder->average_from,
                         results);
    if (recorder->flow_case->steady > 0)
        orch_add_flag(results, steady_reached(&recorder->steady), "converged")->label =
            "steady state";
    else
        result_only_store(orch_add_number(results, NAN, "converged"));
    recorder_size_results(recorder, survey, results);
}

orch_summary totals_summary(const struct flow_totals *totals, const struct problem *problem)
{
    const struct discretisation *discrete = &problem->discrete;
    const double *sum = totals->sum, squares = 2 * sum[FIELD_ENERGY];
    const double dissipated = sum[FIELD_DISSIPATION] * discrete->dissipation_unit * discrete->dt /
                              (discrete->velocity_unit * discrete->velocity_unit);
    orch_summary summary = {
        .unstable = !(totals->largest[FIELD_INSTABILITY] <= 1),
        .largest = {totals_largest_speed(totals)},
        .rms = {sqrt(squares / (double)grid_cells(&problem->grid))},
        .totals = {sum[FIELD_UX], sum[FIELD_UY], sum[FIELD_UZ], sum[FIELD_ENERGY]},
        .damping = squares > 0 ? MIN(dissipated / squares, 1) : 0,
    };
    balances_from_totals(totals, problem, &summary);
    return summary;
}
