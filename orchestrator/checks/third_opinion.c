#include "orchestrator/checks/third_opinion.h"

#include <math.h>
#include <string.h>

#include "devices/failures.h"
#include "orchestrator/checks/known_problem.h"
#include "orchestrator/checks/referee.h"
#include "orchestrator/checks/scales.h"
#include "orchestrator/distribute/distributed.h"

#define NOISE 1e-2 /* of a group's scale: far above rounding, and too little to blow up */

/* With a vendor's library the bits vary, and a card is wrong only beyond all of these. */
#define LEAST_ERROR 1e-7
#define LEAST_ROUNDOFFS 1e3
#define LEAST_MEASURING_ERROR 1e-2
#define TIMES_THE_ROUNDING 100.0

enum { CARD, HOST, CONTRAST, SOLVERS };
enum { MEASURED = ORCH_MAX_GROUPS, ERRORS }; /* relative errors: the groups', and then this */

struct examination {
    struct check *check;
    struct lane *card;
    struct referee referee;
    struct known_problem problem;
    struct answer answers[SOLVERS];
    struct saved_state ends[SOLVERS], start, kept;
};

static void find_errors(const struct examination *exam, int solver, double errors[ERRORS])
{
    const struct system *system = exam->card->system;
    const struct saved_state *own = &exam->ends[solver], *right = &exam->ends[HOST];
    const orch_region core = known_problem_core(&exam->problem, system);
    memset(errors, 0, ERRORS * sizeof *errors);
    if (own->tier != right->tier || memcmp(own->values, right->values, own->bytes) != 0) {
        const struct state_gaps found =
            states_compare(system, &exam->problem.box.region, &core, own, right);
        for (int group = 0; group < system->group_count; group++) {
            if (!isfinite(found.largest[group])) /* the problem has no answer */
                return (void)memset(errors, 0, ERRORS * sizeof *errors);
            errors[group] = relative_error(found.gaps[group],
                                           MAX(found.largest[group], system->groups[group].scale));
        }
    }
    const orch_results *measured = &exam->answers[solver].measured;
    for (int index = 0; index < measured->count; index++) {
        const struct result *entry = &exam->answers[HOST].measured.entries[index];
        const double gap = fabs(measured->entries[index].number - entry->number);
        if (isfinite(entry->number))
            errors[MEASURED] =
                MAX(errors[MEASURED],
                    relative_error(gap, MAX(fabs(entry->number), entry->traits.scale)));
    }
}

static bool is_beyond(const struct examination *exam, const double errors[ERRORS],
                      const double rounding[ERRORS], double share)
{
    const bool vary = exam->card->instance.bits_vary || exam->referee.lane.instance.bits_vary;
    const double least = MAX(LEAST_ROUNDOFFS * tier_traits(exam->card->tier).roundoff, LEAST_ERROR);
    for (int index = 0; index < ERRORS; index++) {
        const double allowed = MAX(index == MEASURED ? LEAST_MEASURING_ERROR : least,
                                   TIMES_THE_ROUNDING * share * rounding[index]);
        const bool derived = index < MEASURED && exam->card->system->groups[index].derived;
        if (errors[index] > (!vary ? 0 : derived ? INFINITY : allowed))
            return true;
    }
    return false;
}

/* How far the host's answer moves in another tier shows what rounding can explain. */
static status judge_by_rounding(struct examination *exam, const double errors[ERRORS], bool *wrong,
                                orch_error *error)
{
    struct lane *host = &exam->referee.lane;
    double share, rounding[ERRORS];
    if (contrasting_tier(host->system, exam->card->tier, &host->tier, &share)) {
        TRY(lane_call(host, known_problem_solve, &exam->answers[CONTRAST], error));
        TRY(states_save(exam->check->store, host, 1, &exam->ends[CONTRAST], error));
        find_errors(exam, CONTRAST, rounding);
        *wrong = is_beyond(exam, errors, rounding, share);
    }
    host->tier = exam->card->tier;
    return STATUS_OK;
}

static status ask_both(struct examination *exam, bool *wrong, orch_error *error)
{
    struct lane *card = exam->card, *host = &exam->referee.lane;
    orch_error on_host;
    lane_post(host, known_problem_solve, &exam->answers[HOST]);
    const status answered = lane_call(card, known_problem_solve, &exam->answers[CARD], error);
    const status refereed = lane_await(host, answered == STATUS_OK ? error : &on_host);
    TRY(answered == STATUS_OK ? refereed : answered);
    TRY(states_save(exam->check->store, card, 1, &exam->ends[CARD], error));
    TRY(states_save(exam->check->store, host, 1, &exam->ends[HOST], error));

    double errors[ERRORS];
    find_errors(exam, CARD, errors);
    *wrong = is_beyond(exam, errors, (double[ERRORS]){0}, 0);
    return *wrong && (card->instance.bits_vary || host->instance.bits_vary)
               ? judge_by_rounding(exam, errors, wrong, error)
               : STATUS_OK;
}

/* The next problem starts where the host ended the last. Importing it converts it, as going back to
 * a snapshot of another tier would. */
static void add_noise(struct examination *exam, int64_t step)
{
    const struct system *system = exam->card->system;
    struct known_problem *problem = &exam->problem;
    const struct saved_state spare = exam->start;
    exam->start = exam->ends[HOST];
    exam->ends[HOST] = spare;

    double scales[ORCH_MAX_GROUPS];
    lane_scales(&exam->check->lanes[0], scales);
    const orch_region *box = &problem->box.region;
    const struct state_gaps start = states_compare(system, box, box, &exam->start, &exam->start);
    for (int index = 0; index < system->group_count; index++) {
        const orch_group *group = &system->groups[index];
        const double usual = NOISE * MAX(scales[index], start.largest[index]);
        problem->noise[index] = group->derived ? 0 : MIN(usual, group->most_noise);
    }
    problem->start = &exam->start;
    problem->step = step;
    problem->imported_tier =
        tier_traits(exam->card->tier).storage == STORAGE_DOUBLE ? TIER_F32 : TIER_F64;
}

/* One wrong answer may be a transient fault, and as well the host's. */
static status ask_twice_at_most(struct examination *exam, const char *what, orch_error *error)
{
    bool wrong = true;
    for (int attempt = 0; attempt < 2 && wrong; attempt++)
        TRY(ask_both(exam, &wrong, error));
    return wrong ? device_is_wrong(exam->card->worker->device, what, error) : STATUS_OK;
}

static status put_back(struct lane *lane, void *context, orch_error *error)
{
    const struct saved_state *kept = context;
    lane->instance.step = kept->step;
    return lane_write(lane, &lane->instance.box.region, kept->tier, chunk_from_host,
                      &(struct host_values){kept->values, kept->tier}, error);
}

static status examine(struct examination *exam, orch_error *error)
{
    struct lane *card = exam->card, *host = &exam->referee.lane;
    TRY(referee_open(&exam->referee, exam->check->plan, card->system, card->tier, error));
    host->index = card->index;
    host->recorded = card->instance.recorded;
    host->perturbed = card->perturbed;
    host->seed = card->seed;
    exam->problem.checksum_bytes =
        sizeof(double) * (size_t)MIN(card->worker->limit.values, host->worker->limit.values);
    for (int solver = 0; solver < SOLVERS; solver++)
        exam->answers[solver].problem = &exam->problem;

    TRY(states_save(exam->check->store, card, 1, &exam->kept, error));
    TRY(ask_twice_at_most(exam, "the first steps of the case", error));
    add_noise(exam, exam->kept.step);
    TRY(ask_twice_at_most(exam, "a test of stepping and measuring", error));
    return lane_call(card, put_back, &exam->kept, error);
}

static status ask_lane(struct check *check, struct lane *lane, orch_error *error)
{
    if (!lane->instance.model || lane->worker->device->capabilities.is_host)
        return STATUS_OK;
    if (!host_has_room(check->plan, &lane->instance.box, lane->tier)) {
        orch_warn(check->warnings,
                  "the host has too little memory to repeat the work of %s, so a lasting fault "
                  "there may be missed",
                  lane->name);
        return STATUS_OK;
    }
    struct examination exam = {check, lane, .problem.box = lane->instance.box};
    struct injection *injection = lane->injection;
    lane->injection = NULL;
    const status result = examine(&exam, error);
    lane->injection = injection;

    for (int solver = 0; solver < SOLVERS; solver++)
        results_free(&exam.answers[solver].measured);
    states_free(check->store, exam.ends, SOLVERS);
    states_free(check->store, &exam.start, 1);
    states_free(check->store, &exam.kept, 1);
    referee_close(&exam.referee);
    return result;
}

/* An ensemble's first member on a card answers for the others there. */
static bool has_been_asked(const struct check *check, int lane)
{
    for (int earlier = 0; earlier < lane; earlier++)
        if (check->lanes[earlier].worker == check->lanes[lane].worker)
            return true;
    return false;
}

static status ask_lanes(struct check *check, int count, orch_error *error)
{
    if (check->plan->policy.mode == MODE_SHARE) {
        const struct local_slabs *local = &((const struct distributed *)check->lanes->model)->local;
        for (int slab = 0; slab < local->count; slab++)
            TRY(ask_lane(check, &local->lanes[slab], error));
    }
    for (int lane = 0; lane < count; lane++)
        if (!has_been_asked(check, lane))
            TRY(ask_lane(check, &check->lanes[lane], error));
    return STATUS_OK;
}

status third_opinion(struct check *check, orch_error *error)
{
    orch_error own;
    const status result = ask_lanes(check, check->plan->lane_count, &own);
    if (result != STATUS_OK)
        *error = own;
    return result;
}

status third_opinion_of_moving_lanes(struct check *check, orch_error *error)
{
    return ask_lanes(check, check->plan->moving, error);
}
