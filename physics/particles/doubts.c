/* Signs that a run's averages are not those of the system that the case describes. */
#include <math.h>

#include "physics/particles/journal.h"

/* Of the energy's range: over that of the kinetic energy, which it should undercut by far; and over
 * the kinetic energy itself. */
static const double most_fluctuation = 0.2, most_drift = 0.02;

enum { FEW_SAMPLES = 8 };

static void doubt_time_step(const struct journal *journal, orch_warnings *warnings)
{
    const struct particle_case *particles = journal->particles;
    const struct span span = history_span(&journal->history, particles->equilibrate);
    const struct statistics drift = history_statistics(&journal->history, span, SIGNAL_DRIFT);
    const struct statistics kinetic = history_statistics(&journal->history, span, SIGNAL_KINETIC);
    const double last = journal->latest[SIGNAL_DRIFT];
    const double change =
        (fmax(drift.most, last) - fmin(drift.least, last)) * journal->first_energy_size;
    const double size = fmax(kinetic.mean, journal->latest[SIGNAL_KINETIC]);
    const double noise = 1e-5 * (size + fabs(journal->latest[SIGNAL_POTENTIAL]));
    /* In a large system the fluctuations are so small that a harmless drift exceeds them. */
    const bool fluctuates = span.samples > 8 &&
                            change > most_fluctuation * (kinetic.most - kinetic.least) &&
                            change > 2e-3 * size;
    if (change > noise && (fluctuates || change > most_drift * size))
        orch_doubt(warnings, "time-step", NULL,
                   "the energy, which should be constant, varies by %.2g%% of the kinetic energy. "
                   "Lower time.dt, or raise particles.cutoff if the force is not small there",
                   100 * change / size);
}

/* The later half of the averaged samples has the noise of equilibrium, or nearly. */
static bool has_a_trend(const struct journal *journal, double *change)
{
    const struct history *history = &journal->history;
    const struct span all = history_span(history, journal->particles->average_step);
    const struct span late =
        history_span(history, (all.first_step + journal->sampled_step + 1) / 2);
    const struct statistics whole = history_statistics(history, all, SIGNAL_TEMPERATURE);
    const struct statistics second = history_statistics(history, late, SIGNAL_TEMPERATURE);
    const double shift = 2 * (second.mean - whole.mean);
    *change = shift / whole.mean;
    return fabs(shift) > 8 * second.standard_error && fabs(*change) > 5e-3;
}

static bool doubt_length(const struct journal *journal, int64_t steps, orch_warnings *warnings)
{
    const struct particle_case *particles = journal->particles;
    if (particles->equilibrate > 0 && steps <= particles->equilibrate) {
        orch_doubt(warnings, "equilibrium", NULL,
                   "the run ended under the thermostat, so it has no averages. Go on past "
                   "time.equilibrate, which time.steps includes");
        return true;
    }
    const double temperature = fmax(particles->temperature, journal->latest[SIGNAL_TEMPERATURE]);
    const double needed = particles->spacing / sqrt(temperature) / particles->dt / 2;
    if (particles->start.positions || !(particles->temperature > 0) ||
        (double)particles->average_step >= needed)
        return false;
    orch_doubt(warnings, "equilibrium", NULL,
               "the averages begin at step %lld, before the particles can have left their lattice. "
               "Set time.equilibrate to %.0f or more",
               (long long)particles->average_step, ceil(needed / 50) * 100);
    return true;
}

static void doubt_equilibrium(const struct journal *journal, orch_warnings *warnings)
{
    const struct particle_case *particles = journal->particles;
    const struct statistics temperature = journal_statistics(journal, SIGNAL_TEMPERATURE);
    const double off = temperature.mean - particles->temperature;
    double change;
    const int64_t samples = history_span(&journal->history, particles->average_step).samples;
    if (samples > 1 && samples < FEW_SAMPLES)
        orch_doubt(warnings, "equilibrium", NULL,
                   "the averages rest on %lld samples, too few to judge them by. Lower "
                   "output.every",
                   (long long)samples);
    else if (has_a_trend(journal, &change))
        orch_doubt(warnings, "equilibrium", NULL,
                   "the temperature %s by %.2g%% from the first half of the averaged steps to the "
                   "second, so the run is not in equilibrium. Raise time.equilibrate",
                   change > 0 ? "rose" : "fell", 100 * fabs(change));
    else if (particles->equilibrate > 0 && particles->temperature > 0 &&
             fabs(off) > fmax(0.02 * particles->temperature, 4 * temperature.standard_error))
        orch_doubt(
            warnings, "equilibrium", NULL,
            "the mean temperature is %.4g, not %.4g, so the run was not in equilibrium when the "
            "thermostat let go. Raise time.equilibrate",
            temperature.mean, particles->temperature);
    else if (!particles->start.positions && particles->temperature > 0 &&
             fabs(off) > 0.1 * particles->temperature)
        orch_warn(warnings,
                  "the mean temperature is %.3g: particles.temperature = %.3g set only the first "
                  "velocities. To hold it, give time.equilibrate",
                  temperature.mean, particles->temperature);
}

/* The energy that a uniform fluid has beyond the cutoff, over that within it. */
static void doubt_cutoff(const struct journal *journal, orch_warnings *warnings)
{
    const struct particle_case *particles = journal->particles;
    const double reach = particles->kappa * particles->cutoff;
    const double tail = 2 * M_PI * particle_density(particles) * (1 + reach) * exp(-reach) /
                        (particles->kappa * particles->kappa);
    if (particles->potential == YUKAWA && particles->start.count > 2 &&
        tail > 0.05 * fabs(journal->latest[SIGNAL_POTENTIAL]))
        orch_doubt(warnings, "cutoff", NULL,
                   "the cutoff leaves out a potential energy of about %.2g for each particle, "
                   "beside the %.2g that is counted. Raise particles.cutoff to 6 / kappa or more",
                   tail, journal->latest[SIGNAL_POTENTIAL]);
}

status journal_doubts(const void *config, const orch_evidence *evidence, orch_warnings *warnings,
                      orch_error *error)
{
    (void)config, (void)error;
    const struct journal *journal = evidence->recorder->content;
    doubt_time_step(journal, warnings);
    doubt_cutoff(journal, warnings);
    if (!doubt_length(journal, evidence->step, warnings))
        doubt_equilibrium(journal, warnings);
    return STATUS_OK;
}
