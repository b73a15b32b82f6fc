/* The particles' results and figures, from their journal. */
#include <math.h>
#include <string.h>

#include "physics/particles/journal.h"

const char *const signal_names[RESULT_SIGNALS] = {"potential_energy", "kinetic_energy",
                                                  "total_energy",     "temperature",
                                                  "pressure",         "energy_drift"};

void signals_of(const struct particle_case *particles, const struct particle_sample *sample,
                double signals[SIGNALS])
{
    signals[SIGNAL_POTENTIAL] = sample->potential;
    signals[SIGNAL_KINETIC] = sample->kinetic;
    signals[SIGNAL_ENERGY] = sample->potential + sample->kinetic;
    signals[SIGNAL_TEMPERATURE] = sample_temperature(sample, particles->start.count);
    signals[SIGNAL_PRESSURE] =
        2 * sample->heat / 3 * particle_density(particles) + sample->virial_pressure;
    signals[SIGNAL_DRIFT] = NAN;
    signals[SIGNAL_VIRIAL_PRESSURE] = sample->virial_pressure;
}

static struct span averaged_span(const struct journal *journal)
{
    return history_span(&journal->history, journal->particles->average_step);
}

static double own_error(const struct journal *journal, enum signal signal)
{
    return history_statistics(&journal->history, averaged_span(journal), (int)signal)
        .standard_error;
}

/* The thermostat lets go at an energy that is itself an average, over its last time constant. So
 * the kinetic and the potential part of a result each scatter between runs as a mean over about
 * twice that time would, however long the run goes on. */
static double error_of_release(const struct journal *journal, enum signal signal)
{
    const struct particle_case *particles = journal->particles;
    if (particles->equilibrate == 0 || signal == SIGNAL_DRIFT)
        return 0;
    const double steps = (double)(journal->sampled_step - averaged_span(journal).first_step);
    const double factor = sqrt(steps * THERMOSTAT_PERIODS / (2 * (double)particles->equilibrate));
    const double kinetic = own_error(journal, SIGNAL_KINETIC);
    if (signal == SIGNAL_ENERGY)
        return factor * (kinetic + own_error(journal, SIGNAL_POTENTIAL));
    if (signal == SIGNAL_PRESSURE)
        return factor * (2 * kinetic / 3 * particle_density(particles) +
                         own_error(journal, SIGNAL_VIRIAL_PRESSURE));
    return factor * own_error(journal, signal);
}

struct statistics journal_statistics(const struct journal *journal, enum signal signal)
{
    struct statistics statistics =
        history_statistics(&journal->history, averaged_span(journal), (int)signal);
    statistics.standard_error = hypot(statistics.standard_error, error_of_release(journal, signal));
    statistics.remaining = NAN; /* thermal motion never settles */
    return statistics;
}

void journal_distribution(const struct journal *journal, double *radii, double *values)
{
    const struct span span = history_span(&journal->distribution, journal->particles->average_step);
    for (int bin = 0; bin < DISTANCE_BINS; bin++) {
        radii[bin] = (bin + 0.5) * distribution_range(journal->particles) / DISTANCE_BINS;
        values[bin] = span.samples > 0 ? history_statistics(&journal->distribution, span, bin).mean
                                       : journal->last_distribution[bin];
    }
}

int journal_displacements(const struct journal *journal, double *lags, double *values)
{
    int level = 0;
    for (; diffusion_windows(&journal->diffusion, level) > 0; level++) {
        lags[level] = ldexp((double)journal->diffusion_every * journal->particles->dt, level);
        values[level] = diffusion_displacement(&journal->diffusion, level);
    }
    return level;
}

/* A result that is itself an average. Another trajectory would give another within its error. */
static void add_average(orch_results *results, double value, double standard_error,
                        const char *path, orch_show show)
{
    orch_result *result = orch_add_number(results, value, "%s", path);
    result->show = show;
    result->mean = value;
    result->standard_error = standard_error;
    result->scale = fmax(standard_error, 0);
    result->known_error = fmax(3 * standard_error, 0);
    if (!results->truncated)
        results->entries[results->count - 1].uncertainty.sampling = 2 * standard_error;
}

static void add_diffusion(const struct journal *journal, orch_results *results)
{
    const double interval = (double)journal->diffusion_every * journal->particles->dt;
    const struct diffusion_estimate found = diffusion_estimate(&journal->diffusion);
    add_average(results, found.value / interval, found.standard_error / interval, "self_diffusion",
                ORCH_SHOW_MAIN);
    if (!results->truncated)
        results->entries[results->count - 1].uncertainty.convergence = found.change / interval;
}

static void add_first_peak(const struct journal *journal, orch_results *results)
{
    const struct span span = history_span(&journal->distribution, journal->particles->average_step);
    double radii[DISTANCE_BINS], values[DISTANCE_BINS];
    journal_distribution(journal, radii, values);
    int peak = 0;
    for (int bin = 0; bin < DISTANCE_BINS; bin++)
        peak = values[bin] > values[peak] ? bin : peak;
    const double error = history_statistics(&journal->distribution, span, peak).standard_error;
    add_average(results, values[peak], error, "radial_distribution.peak", ORCH_SHOW_DETAIL);
    add_average(results, radii[peak], 4 * radii[0],
                /* noise moves it by bins */ "radial_distribution.peak_radius", ORCH_SHOW_DETAIL);
}

/* The size of the terms of which a result is the sum. */
static double size_of_terms(const struct journal *journal, enum signal signal)
{
    const struct particle_case *particles = journal->particles;
    const double energy = fabs(journal->latest[SIGNAL_POTENTIAL]) + journal->latest[SIGNAL_KINETIC];
    if (signal == SIGNAL_DRIFT)
        return 1;
    return signal == SIGNAL_PRESSURE ? energy * particle_density(particles) : energy;
}

void journal_results(const orch_recorder *recorder, orch_results *results)
{
    const struct journal *journal = recorder->content;
    struct statistics statistics[RESULT_SIGNALS];
    for (enum signal signal = 0; signal < RESULT_SIGNALS; signal++) {
        orch_result *result =
            orch_add_number(results, journal->latest[signal], "%s", signal_names[signal]);
        statistics[signal] = journal_statistics(journal, signal);
        if (signal != SIGNAL_DRIFT) { /* of which only the last value counts */
            result->mean = statistics[signal].mean;
            result->standard_error = statistics[signal].standard_error;
        }
        result->group_scale = size_of_terms(journal, signal);
        result->scale = signal == SIGNAL_DRIFT ? 1 : 0.01 * result->group_scale;
    }
    add_diffusion(journal, results);
    add_first_peak(journal, results);
    add_span(results, "", averaged_span(journal), journal->particles->dt);
    for (enum signal signal = 0; signal < RESULT_SIGNALS; signal++)
        add_statistics(results, "", signal_names[signal], statistics[signal]);
}

status journal_illustrate(const void *config, const orch_evidence *evidence, orch_figures *figures,
                          orch_error *error)
{
    (void)error;
    static const struct {
        enum signal signal;
        const char *title;
    } plots[] = {{SIGNAL_TEMPERATURE, "Temperature"},
                 {SIGNAL_POTENTIAL, "Potential energy of a particle"},
                 {SIGNAL_PRESSURE, "Pressure"},
                 {SIGNAL_DRIFT, "Energy drift"}};
    const struct journal *journal = evidence->recorder->content;
    for (size_t index = 0; index < sizeof plots / sizeof *plots; index++) {
        orch_add_plot(figures, plots[index].title, "time");
        history_plot(&journal->history, (int)plots[index].signal,
                     ((const struct particle_case *)config)->dt, "", figures);
    }
    double across[DISTANCE_BINS], values[DISTANCE_BINS];
    journal_distribution(journal, across, values);
    orch_add_plot(figures, "Radial distribution function", "distance");
    orch_add_curve(figures, "", across, values, DISTANCE_BINS);
    orch_add_plot(figures, "Mean squared displacement", "lag");
    orch_add_curve(figures, "", across, values, journal_displacements(journal, across, values));
    return STATUS_OK;
}
