#include "physics/flow/solver/timing.h"

#include <math.h>

#include "physics/flow/solver/openings.h"
#include "support/common.h"
#include "support/formula.h"
#include "support/waveform.h"

enum { FIRST_DECADE = -7, DECADES = 16, SAMPLES_A_DECADE = 1000 };

double term_factor(const struct term *term, double time)
{
    return term->factor ? formula_at_time(term->factor, time) : 1;
}

double boundary_weight(const struct boundary *boundary, int term, double time)
{
    const double weight =
        boundary_ramp(boundary, time) * term_factor(&boundary->motion.terms[term], time);
    return boundary->waveform ? weight * waveform_at(boundary->waveform, time) : weight;
}

double boundary_peak(const struct boundary *boundary, int term)
{
    const struct term *own = &boundary->motion.terms[term];
    const double peak = !own->factor ? 1 : isfinite(own->peak) ? own->peak : 0;
    return boundary->waveform ? peak * waveform_peak(boundary->waveform) : peak;
}

double outlet_change(const struct boundary *outlet, double time)
{
    if (outlet->type != BOUNDARY_OUTLET || !boundary_varies(outlet))
        return 0;
    const double given = outlet->pressure_formula ? formula_at_time(outlet->pressure_formula, time)
                                                  : outlet->given_pressure;
    return given * (outlet->waveform ? waveform_at(outlet->waveform, time) : 1) - outlet->pressure;
}

static bool changes(const struct varying *varying)
{
    return varying->count > 0 && varying->terms[varying->count - 1].factor;
}

bool boundary_varies(const struct boundary *boundary)
{
    return boundary->waveform || boundary->pressure_formula || changes(&boundary->motion);
}

bool problem_varies(const struct problem *problem)
{
    bool varies = problem->pulses.count > 0 || problem->mover_count > 0;
    for (int face = 0; face < 6; face++) {
        const struct boundary *boundary = &problem->boundaries[face / 2][face % 2];
        varies |= boundary_varies(boundary) || changes(&boundary->scalar);
    }
    return varies;
}

int problem_terms(const struct problem *problem)
{
    int most = 1;
    for (int face = 0; face < 6; face++)
        most = MAX(most, boundary_terms(&problem->boundaries[face / 2][face % 2]));
    return most;
}

struct problem problem_of_term(const struct problem *problem, int term)
{
    struct problem copy = *problem;
    for (int face = 0; face < 6 && term > 0; face++) {
        struct boundary *boundary = &copy.boundaries[face / 2][face % 2];
        boundary->velocity = boundary->motion.terms[term].field;
        boundary->opening = boundary->later_openings[term - 1];
        boundary->flow_rate = 0;
    }
    return copy;
}

status problem_fit_later_terms(struct problem *problem,
                               status (*fit)(struct problem *, orch_error *), const char **blame,
                               orch_error *error)
{
    for (int term = 1; term < problem_terms(problem); term++) {
        struct problem copy = problem_of_term(problem, term);
        TRY(problem_measure_openings(&copy, blame, error));
        if (fit)
            TRY(fit(&copy, error));
        for (int face = 0; face < 6; face++)
            problem->boundaries[face / 2][face % 2].later_openings[term - 1] =
                copy.boundaries[face / 2][face % 2].opening;
    }
    return STATUS_OK;
}

double coupled_force_step(const struct problem *problem)
{
    const double *buoyancy = problem->scalar.buoyancy;
    double force = hypot(buoyancy[0], hypot(buoyancy[1], buoyancy[2])) * scalar_scale(problem);
    for (int index = 0; index < problem->pulses.count; index++) {
        const struct term *term = &problem->pulses.terms[index];
        force += isfinite(term->peak) ? term->peak * problem_largest(problem, &term->field) : 0;
    }
    return force * problem->discrete.dt / problem->discrete.velocity_unit;
}

static double to_three_digits(double value)
{
    if (!isnormal(value))
        return value;
    const double scale = pow(10, fabs(2 - floor(log10(value))));
    return value < 100 ? rint(value * scale) / scale : rint(value / scale) * scale;
}

static double slope_at(struct formula *formula, double time, double share)
{
    return (formula_at_time(formula, time * (1 + share)) - formula_at_time(formula, time)) /
           (time * share);
}

static double peak_of(struct formula *formula, bool slope)
{
    double earlier = slope ? 0 : fabs(formula_at_time(formula, 0)), latest = 0;
    for (int sample = 0; sample < DECADES * SAMPLES_A_DECADE; sample++) {
        const double time = pow(10, FIRST_DECADE + (double)sample / SAMPLES_A_DECADE);
        const double size =
            fabs(slope ? slope_at(formula, time, 1e-4) : formula_at_time(formula, time));
        double *peak = sample < (DECADES - 1) * SAMPLES_A_DECADE ? &earlier : &latest;
        *peak = fmax(*peak, size);
    }
    return latest > 2 * earlier ? INFINITY : to_three_digits(fmax(earlier, latest));
}

double formula_peak(struct formula *formula)
{
    return peak_of(formula, false);
}

double formula_peak_slope(struct formula *formula)
{
    return peak_of(formula, true);
}

double formula_rate(struct formula *formula)
{
    double least = INFINITY, most = -INFINITY, steepest = 0;
    for (int sample = 0; sample < SAMPLES_A_DECADE; sample++) {
        const double time = pow(10, 4 + (double)sample / SAMPLES_A_DECADE);
        least = fmin(least, formula_at_time(formula, time));
        most = fmax(most, formula_at_time(formula, time));
        steepest = fmax(steepest, fabs(slope_at(formula, time, 1e-12)));
    }
    const double rate = 2 * steepest / (most - least);
    return most - least > 1e-6 * fabs(most) && rate > 1e-3 ? to_three_digits(rate) : 0;
}

double waveform_peak(const struct waveform *waveform)
{
    double peak = 0;
    for (int row = 0; row < waveform->count; row++)
        peak = fmax(peak, fabs(waveform->rows[row].factor));
    return peak;
}

/* Noise and sharp corners would make it of any size, so it is kept to the first few harmonics. */
double waveform_rate(const struct waveform *waveform)
{
    const double first =
        2 * M_PI / (waveform->rows[waveform->count - 1].time - waveform->rows->time);
    double least = waveform->rows->factor, most = least, steepest = 0;
    for (int row = 1; row < waveform->count; row++) {
        const double factor = waveform->rows[row].factor;
        least = fmin(least, factor);
        most = fmax(most, factor);
        steepest = fmax(steepest, fabs(factor - waveform->rows[row - 1].factor) /
                                      (waveform->rows[row].time - waveform->rows[row - 1].time));
    }
    return most > least ? to_three_digits(fmin(2 * steepest / (most - least), 3 * first)) : 0;
}

double pulse_lag(const struct problem *problem)
{
    double lag = 0;
    for (int face = 0; face < 2 * problem->grid.dimensions; face++) {
        const int axis = face / 2;
        const bool open = is_opening(&problem->boundaries[axis][face % 2]);
        const double rate = fmax(open ? problem->opening_rate : 0, problem->mover_rate / 2);
        lag = fmax(lag, rate * problem->grid.cells[axis]);
    }
    return lag;
}
