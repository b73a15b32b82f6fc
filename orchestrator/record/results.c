/* The `results` of report.json. */
#include "orchestrator/record/state.h"
#include "physics/geometry/survey.h"
#include "support/common.h"
#include "support/json.h"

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

/* Darcy's law along the drive: a uniform force, and the pressure drop between opposite outlets. */
static double permeability(const struct problem *problem, const double mean_velocity[3])
{
    if (!field_is_uniform(&problem->force))
        return NAN;
    double power = 0, drive_squared = 0;
    for (int axis = 0; axis < problem->grid.dimensions; axis++) {
        const struct boundary *ends = problem->boundaries[axis];
        if (ends[0].type == BOUNDARY_INLET || ends[1].type == BOUNDARY_INLET)
            return NAN;
        const double length = problem->grid.cells[axis] * problem->grid.spacing[axis];
        double drive = problem->force.constant[axis];
        if (ends[0].type == BOUNDARY_OUTLET && ends[1].type == BOUNDARY_OUTLET)
            drive += (ends[0].pressure - ends[1].pressure) / (problem->density * length);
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

static double max_divergence(const struct recorder *recorder)
{
    const struct discretisation *discrete = &recorder->flow_case->problem.discrete;
    if (!isnan(discrete->sound_speed))
        return NAN;
    const double speed = fmax(totals_largest_speed(&recorder->totals), discrete->force_step);
    return speed > 0 ? recorder->totals.largest[FIELD_DIVERGENCE] / speed : 0;
}

static json_t *box_statistics(const struct recorder *recorder)
{
    const struct history *box = &recorder->box;
    const struct span span = history_span(box, recorder->average_from);
    const double from = (double)span.first_step * recorder->flow_case->problem.discrete.dt;
    return json_pack("{so sI so so}", "from", json_figure(span.samples ? from : NAN), "samples",
                     (json_int_t)span.samples, "kinetic_energy",
                     statistics_json(history_statistics(box, span, SIGNAL_ENERGY), 1),
                     "dissipation",
                     statistics_json(history_statistics(box, span, SIGNAL_DISSIPATION), 1));
}

static json_t *probes_json(const struct recorder *recorder)
{
    static const double unknown[FLOW_FIELD_COUNT] = {NAN, NAN, NAN, NAN};
    const struct output_request *output = &recorder->flow_case->output;
    const bool current =
        recorder->probes_step >= 0 && recorder->probes_step == recorder->totals_step;
    json_t *probes = json_array();
    for (int probe = 0; probe < output->probe_count; probe++) {
        const double *values = current ? recorder->probes.values[probe] : unknown;
        json_array_append_new(probes, json_pack("{so so so}", "position",
                                                json_figures(output->probes[probe], 3), "velocity",
                                                json_figures(values, 3), "pressure",
                                                json_figure(values[FIELD_PRESSURE])));
    }
    return probes;
}

json_t *recorder_results(const struct recorder *recorder, const struct survey *survey)
{
    const struct problem *problem = &recorder->flow_case->problem;
    const struct box_means means = recorder_means(recorder);
    const struct recorder_summary summary = recorder_summary(recorder);
    const bool watched = recorder->flow_case->steady > 0;
    const struct {
        const char *key;
        double value;
    } figures[] = {
        {"kinetic_energy", means.energy},
        {"dissipation", means.dissipation},
        {"max_speed", means.largest_speed},
        {"mass_drift", mass_drift(recorder, survey->fluid_cells)},
        {"max_divergence", max_divergence(recorder)},
        {"max_mach", summary.largest_speed / problem->discrete.sound_speed},
        {"porosity", survey->porosity},
        {"permeability", permeability(problem, means.velocity)},
        {"remaining_change", watched ? recorder->steady.remaining : NAN},
    };
    json_t *results = json_object(), *bodies = json_array();
    for (int i = 0; i < COUNT_OF(figures); i++)
        json_object_set_new(results, figures[i].key, json_figure(figures[i].value));
    for (int body = 0; body < recorder->loads.bodies; body++)
        json_array_append_new(bodies, loads_json(&recorder->loads, body, survey->bodies[body].cells,
                                                 recorder->average_from));
    json_object_set_new(results, "converged", watched ? json_boolean(summary.steady) : json_null());
    json_object_set_new(results, "mean_velocity", json_figures(means.velocity, 3));
    json_object_set_new(results, "statistics", box_statistics(recorder));
    json_object_set_new(results, "bodies", bodies);
    json_object_set_new(results, "probes", probes_json(recorder));
    return results;
}
