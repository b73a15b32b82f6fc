/* The stages that run flows. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/common.h"
#include "support/files.h"
#include "tests/qualify/stages.h"

enum { LBM_F32_BYTES_A_CELL = 152, LOG_LIMIT = 1 << 24 };
static const double bandwidth_target = 0.9, stepping_target = 0.8, default_run_seconds = 60;

static const char cavity[] =
    "# A lid-driven cube at Re 100.\n"
    "domain = { size = [1.0, 1.0, 1.0]; cells = [16, 16, 16]; };\n"
    "fluid = { viscosity = 0.01; density = 1.0; };\n"
    "boundaries = { x = \"wall\"; z = \"wall\"; y_min = \"wall\";\n"
    "               y_max = { type = \"wall\"; velocity = [1.0, 0.0, 0.0]; }; };\n"
    "time = { steps = 60; };\n";

static const char channel[] =
    "# Every kind of face, and a body, on a grid that fills no warp evenly.\n"
    "domain = { size = [1.3, 0.9, 0.7]; cells = [13, 9, 7]; };\n"
    "fluid = { viscosity = 0.05; density = 1.0; };\n"
    "initial = { velocity = [\"0.8 + 0.1*y\", \"0.1*sin(3*x)\", \"0.1\"]; };\n"
    "boundaries = { x_min = { type = \"inlet\"; velocity = [1.0, 0.0, 0.0]; };\n"
    "               x_max = \"outlet\"; y_min = \"slip\";\n"
    "               y_max = { type = \"wall\"; velocity = [0.5, 0.0, 0.2]; }; };\n"
    "bodies = ({ shape = \"sphere\"; center = [0.62, 0.43, 0.35]; radius = 0.21; });\n"
    "output = { probes = ([1.0, 0.45, 0.35]); };\n"
    "time = { steps = 10; };\n";

status write_cases(const struct session *session, orch_error *error)
{
    TRY(file_replace(session_path(session, "cavity.cfg").text, cavity, strlen(cavity), error));
    return file_replace(session_path(session, "channel.cfg").text, channel, strlen(channel), error);
}

struct setting {
    char text[64];
};

static struct setting cube_of(int side)
{
    struct setting setting;
    snprintf(setting.text, sizeof setting.text, "domain.cells=[%d,%d,%d]", side, side, side);
    return setting;
}

static struct setting steps_of(double steps)
{
    struct setting setting;
    snprintf(setting.text, sizeof setting.text, "time.steps=%.0f", steps);
    return setting;
}

/* The arguments that name a case, and where its results go. */
#define CASE(session, name)                                                                        \
    "--force", "--out", (session)->scratch, session_path((session), (name)).text

static const struct scheme {
    const char *name, *solver, *option, *tiers[6];
} schemes[] = {
    {"lbm", "solver=lbm", "lbm.collision=trt", {"f16s", "f32", "df64", "f64", "f64-precise"}},
    {"fvm", "solver=fvm", "fvm.transform=portable", {"f32", "df64", "f64", "f64-precise"}},
};

/* The report, or NULL after a recorded failure. */
static json_t *run_channel(struct session *session, const char *subject,
                           const struct scheme *scheme, const char *tier, const char *device)
{
    json_t *report = run_program(
        session, subject,
        WORDS("--policy", "single", "--devices", device, "--tiers", tier, "--set", scheme->solver,
              "--set", scheme->option, "--set",
              session->quick ? "domain.cells=[13,9,7]" : "domain.cells=[39,27,21]", "--set",
              steps_of(session->quick ? 10 : 100).text, CASE(session, "channel.cfg")));
    if (text_is(report, "status", "ok") && text_is(report, "lanes.0.device", device) &&
        text_is(report, "lanes.0.tier", tier) && *json_text_at(report, "state_hash"))
        return report;
    if (report)
        record(session, VERDICT_FAILED, subject, "%s gave no hash in that tier", device);
    json_decref(report);
    return NULL;
}

static void compare_hashes(struct session *session, const struct scheme *scheme, const char *tier)
{
    char subject[96];
    snprintf(subject, sizeof subject, "cpu, %s in %s", scheme->name, tier);
    json_t *expected = run_channel(session, subject, scheme, tier, "cpu");
    const char *hash = json_text_at(expected, "state_hash");
    for (int index = 0; index < session->card_count && expected; index++) {
        const char *card = session->cards[index].id;
        snprintf(subject, sizeof subject, "%s, %s in %s", card, scheme->name, tier);
        json_t *found = run_channel(session, subject, scheme, tier, card);
        const bool same_results =
            json_equal(json_at(found, "results"), json_at(expected, "results"));
        if (found)
            record(session, passed_if(text_is(found, "state_hash", hash) && same_results), subject,
                   "%s; the CPU's is %s. The results %s the CPU's.",
                   json_text_at(found, "state_hash"), hash, same_results ? "are" : "differ from");
        json_decref(found);
    }
    json_decref(expected);
}

void stage_hashes(struct session *session)
{
    for (const struct scheme *scheme = schemes; scheme < schemes + COUNT_OF(schemes); scheme++)
        for (const char *const *tier = scheme->tiers; *tier; tier++)
            compare_hashes(session, scheme, *tier);
}

static void record_rate(struct session *session, const json_t *rate, const struct scheme *scheme,
                        int side)
{
    const double mlups = json_figure_at(rate, "mlups");
    const double share = json_figure_at(rate, "bandwidth_share");
    char subject[96];
    snprintf(subject, sizeof subject, "%s, %s in %s at %d³", json_text_at(rate, "device"),
             scheme->name, json_text_at(rate, "tier"), side);
    record(session, passed_if(mlups > 0 && share > 0), subject,
           "%.0f MLUPS (spread %.0f%%), which is %.1f%% of the card's %.0f GB/s", mlups,
           100 * json_figure_at(rate, "mlups_spread"), floor(1000 * share) / 10,
           json_figure_at(rate, "bandwidth_gbs"));
    if (scheme == schemes && text_is(rate, "tier", "f32"))
        record_target(session, subject, share, bandwidth_target, "the card's copy bandwidth");
}

static void measure_rates(struct session *session, const struct scheme *scheme, int side)
{
    json_t *answer =
        run_program(session, scheme->name,
                    WORDS("bench", "solver", "--devices", session->card_list, "--tiers",
                          session->quick ? "f32" : "f32,f64", "--set", scheme->solver, "--set",
                          cube_of(side).text, session_path(session, "cavity.cfg").text));
    const json_t *rate = NULL;
    EACH_ROW(rate, answer, "rates")
    {
        record_rate(session, rate, scheme, side);
    }
    json_decref(answer);
}

void stage_rates(struct session *session)
{
    measure_rates(session, &schemes[0], session->quick ? 16 : 256);
    measure_rates(session, &schemes[1], session->quick ? 16 : 192);
}

static void record_run(struct session *session, const json_t *report, bool good)
{
    const json_t *lane = NULL;
    EACH_ROW(lane, report, "lanes")
    {
        record(session, VERDICT_NOTE, json_text_at(lane, "role"), "%s in %s, %.4g MLUPS",
               json_text_at(lane, "device"), json_text_at(lane, "tier"),
               json_figure_at(lane, "mlups"));
    }
    record(session, passed_if(good), json_text_at(report, "verdict.headline"),
           "%.0f steps of %.0f cells. %s %s", json_figure_at(report, "steps"),
           json_figure_at(report, "cells"), json_text_at(report, "verdict.evidence"),
           json_text_at(report, "verdict.caveat"));
}

static void record_timing(struct session *session, const json_t *report)
{
    const double wall = session->latest.seconds;
    const double stepping = json_figure_at(report, "timing.stepping");
    record(session, VERDICT_NOTE, "timing",
           "%.1f s from start to exit: set-up %.1f, stepping %.1f, sampling %.1f, checking %.1f, "
           "output %.1f",
           wall, json_figure_at(report, "timing.setup"), stepping,
           json_figure_at(report, "timing.sampling"), json_figure_at(report, "timing.checking"),
           json_figure_at(report, "timing.output"));
    record_target(session, "stepping in a default run", stepping / wall, stepping_target,
                  "the wall time");
}

/* So many that the fastest card would need a minute, if it met both targets. */
static double steps_for_a_minute(const struct session *session, int side)
{
    double gbs = 1;
    for (int index = 0; index < session->card_count; index++)
        gbs = fmax(gbs, session->cards[index].bandwidth_gbs);
    const double bytes = bandwidth_target * 1e9 * gbs * stepping_target * default_run_seconds;
    return 100 * ceil(bytes / (LBM_F32_BYTES_A_CELL * pow(side, 3)) / 100);
}

/* A slow run stops by itself, and so still tells where its time went. */
void stage_default_run(struct session *session)
{
    const int side = session->quick ? 16 : 256;
    json_t *report =
        run_program(session, "run",
                    WORDS("--max-time", "0:01:20", "--set", cube_of(side).text, "--set",
                          steps_of(session->quick ? 60 : steps_for_a_minute(session, side)).text,
                          CASE(session, "cavity.cfg")));
    if (report) {
        const bool stopped = text_is(report, "status", "interrupted");
        const bool on_a_card = strncmp(json_text_at(report, "lanes.0.device"), "cpu", 3) != 0;
        record_run(session, report, stopped || text_is(report, "status", "ok"));
        if (!on_a_card)
            record(session, VERDICT_FAILED, "run", "the default plan left the card unused");
        record_timing(session, report);
    }
    json_decref(report);
}

/* Two tiers must differ a little, so a comparison that sees nothing has failed. */
static json_t *run_two_lanes(struct session *session, const char *policy)
{
    return run_program(session, policy,
                       WORDS("--policy", policy, "--devices", session->pair, "--tiers", "df64,f64",
                             "--set", cube_of(session->quick ? 16 : 96).text, "--set",
                             steps_of(session->quick ? 40 : 2000).text,
                             CASE(session, "cavity.cfg")));
}

void stage_split(struct session *session)
{
    json_t *report = run_two_lanes(session, "split");
    if (report)
        record_run(session, report,
                   text_is(report, "status", "ok") &&
                       json_figure_at(report, "validation.windows") > 0 &&
                       json_figure_at(report, "validation.max_error") > 0 &&
                       json_array_size(json_at(report, "validation.events")) == 0);
    json_decref(report);
}

void stage_redundant(struct session *session)
{
    json_t *report = run_two_lanes(session, "redundant");
    if (report)
        record_run(session, report,
                   text_is(report, "status", "ok") && text_is(report, "noise.verdict", "rounding"));
    json_decref(report);
}

/* Every step is in a window. Without `flip`, it is the same run undisturbed. */
static json_t *run_validated(struct session *session, const char *flip)
{
    return run_program(session, flip ? "with the flip" : "without the flip",
                       WORDS("--policy", "split", "--devices", session->pair, "--set",
                             "validate.window=10", "--set", "validate.every=10", "--set",
                             "time.steps=20", CASE(session, "cavity.cfg"), flip ? "--inject" : NULL,
                             flip));
}

void stage_flip(struct session *session)
{
    json_t *clean = run_validated(session, NULL);
    json_t *flipped = run_validated(session, "step=15,lane=0,cell=8:14:8,bit=22");
    if (clean && flipped) {
        const char *expected = json_text_at(clean, "state_hash");
        if (text_is(flipped, "status", "ok"))
            record(session, VERDICT_FAILED, "the flip",
                   "The flip was missed: a bit was flipped on purpose, and the run still passed "
                   "its checks.");
        else
            record_run(session, flipped, text_is(flipped, "status", "recovered"));
        record(session, passed_if(*expected && text_is(flipped, "state_hash", expected)), "hash",
               "%s; without the flip it is %s", json_text_at(flipped, "state_hash"), expected);
    }
    json_decref(clean);
    json_decref(flipped);
}

static bool output_has(const struct session *session, const char *phrase)
{
    char *output = NULL;
    size_t size = 0;
    orch_error ignored;
    if (file_read(output_path(session, "out").text, LOG_LIMIT, &output, &size, &ignored) !=
        STATUS_OK)
        return false;
    const bool found = strstr(output, phrase) != NULL;
    free(output);
    return found;
}

static const char *find_sanitizer(struct session *session)
{
    static const char *const places[] = {"compute-sanitizer",
                                         "/usr/local/cuda/bin/compute-sanitizer"};
    for (int index = 0; index < COUNT_OF(places); index++)
        if (run_command(session, "compute-sanitizer", WORDS(places[index], "--version"), true))
            return places[index];
    return NULL;
}

/* The probes' results are cached by now, so the sanitizer has only the run to watch. */
void stage_sanitizer(struct session *session)
{
    const char *sanitizer = find_sanitizer(session);
    if (!sanitizer) {
        record(session, VERDICT_NOT_RUN, "compute-sanitizer",
               "none was found on the PATH or in /usr/local/cuda/bin");
        return;
    }
    for (const struct scheme *scheme = schemes; scheme < schemes + COUNT_OF(schemes); scheme++) {
        if (!run_command(session, scheme->name,
                         WORDS(sanitizer, "--tool", "memcheck", "--target-processes", "all",
                               "--error-exitcode", "1", session->program, "--quiet", "--policy",
                               "single", "--devices", session->cards[0].id, "--tiers", "f32",
                               "--set", scheme->solver, CASE(session, "channel.cfg")),
                         false))
            continue;
        const bool clean = output_has(session, "ERROR SUMMARY: 0 errors");
        record(session, passed_if(clean), scheme->name, "memcheck %s",
               clean ? "found no error" : "gave no clean summary");
    }
}
