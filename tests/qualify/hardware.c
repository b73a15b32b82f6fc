/* The stages that examine the cards, their links and their libraries. */
#include <math.h>
#include <stdio.h>
#include <sys/utsname.h>

#include "support/common.h"
#include "tests/qualify/stages.h"

struct subject {
    char text[160];
};

/* Two of a row's strings, such as its device and its name. */
static struct subject subject_of(const json_t *row, const char *first, const char *second)
{
    struct subject subject;
    snprintf(subject.text, sizeof subject.text, "%s, %s", json_text_at(row, first),
             json_text_at(row, second));
    return subject;
}

static bool is_card(const json_t *device)
{
    return strcmp(json_text_at(device, "id"), "cpu") != 0 &&
           !json_is_true(json_object_get(device, "named_only"));
}

static void consider_card(struct session *session, const json_t *device)
{
    const char *id = json_text_at(device, "id"), *name = json_text_at(device, "name");
    if (*json_text_at(device, "unusable")) {
        record(session, VERDICT_FAILED, id, "%s cannot be used: %s", name,
               json_text_at(device, "unusable"));
        return;
    }
    if (session->card_count == CARD_LIMIT) {
        record(session, VERDICT_NOTE, id,
               "%s is left out. CUDA_VISIBLE_DEVICES chooses the two cards.", name);
        return;
    }
    struct card *card = &session->cards[session->card_count++];
    snprintf(card->id, sizeof card->id, "%s", id);
    snprintf(card->name, sizeof card->name, "%s", name);
    card->bandwidth_gbs = json_figure_at(device, "bandwidth_gbs");
    if (*json_text_at(device, "driver")) {
        record(session, passed_if(card->bandwidth_gbs > 0), id, "%s: %s, %.0f GB/s, %s", name,
               format_bytes(json_figure_at(device, "memory_bytes")).text, card->bandwidth_gbs,
               json_text_at(device, "driver"));
        return;
    }
    const double version = json_figure_at(device, "driver_version");
    record(session, passed_if(card->bandwidth_gbs > 0), id,
           "%s: sm_%.0f, %s, %.0f GB/s, %.1f µs a launch, driver for CUDA %.0f.%.0f", name,
           json_figure_at(device, "compute_capability"),
           format_bytes(json_figure_at(device, "memory_bytes")).text, card->bandwidth_gbs,
           json_figure_at(device, "launch_us"), floor(version / 1000), fmod(version, 1000) / 10);
}

static void name_cards(struct session *session)
{
    const char *first = session->cards[0].id, *last = session->cards[session->card_count - 1].id;
    snprintf(session->pair, sizeof session->pair, "%s,%s", first, last);
    snprintf(session->card_list, sizeof session->card_list, "%s",
             session->card_count == 1 ? first : session->pair);
}

/* For a bug report. It leaves out the serial numbers, and what other programs run. */
static void describe_system(struct session *session)
{
    struct utsname system;
    if (uname(&system) == 0)
        record(session, VERDICT_NOTE, "system", "%s %s", system.sysname, system.release);
    static const char query[] =
        "--query-gpu=pci.bus_id,name,driver_version,memory.total,memory.used,utilization.gpu,"
        "pcie.link.gen.max,pcie.link.width.current,power.limit,temperature.gpu,compute_mode";
    const struct path path = session_path(session, "nvidia-smi.csv");
    process_run(WORDS("nvidia-smi", query, "--format=csv"), path.text, path.text,
                MIN(session->deadline, wall_seconds() + 5));
}

void stage_devices(struct session *session)
{
    json_t *answer = run_program(session, "devices", WORDS("devices"));
    const json_t *device = NULL;
    EACH_ROW(device, answer, "devices")
    {
        if (is_card(device))
            consider_card(session, device);
        else
            record(session, VERDICT_NOTE, json_text_at(device, "id"), "%s: %.0f threads, %.1f GB/s",
                   json_text_at(device, "name"), json_figure_at(device, "threads"),
                   json_figure_at(device, "bandwidth_gbs"));
    }
    json_decref(answer);
    if (session->card_count > 0)
        name_cards(session);
    else
        record(session, VERDICT_FAILED, "cards",
               "No usable NVIDIA card was found, so there is nothing to qualify. That needs a "
               "card, its driver, and a build with CUDA; `orchestrate devices` tells more.");
    describe_system(session);
}

struct device_list {
    char text[96];
};

static struct device_list cards_and_cpu(const struct session *session)
{
    struct device_list list;
    snprintf(list.text, sizeof list.text, "%s,cpu", session->card_list);
    return list;
}

/* An answer with no rows would otherwise leave nothing to fail. */
static void record_count(struct session *session, const json_t *answer, int good, const char *what)
{
    if (answer && stage_verdict(session->current) != VERDICT_FAILED)
        record(session, passed_if(good > 0), "in all", "%d %s", good, what);
}

void stage_selftest(struct session *session)
{
    json_t *answer =
        run_program(session, "selftest",
                    WORDS("selftest", "--strict", "--devices", cards_and_cpu(session).text));
    const json_t *check = NULL;
    int passed = 0;
    EACH_ROW(check, answer, "checks")
    {
        /* A busy machine is enough to make a rate slow, and the targets judge speed. */
        const enum verdict verdict =
            text_is(check, "verdict", "slow") ? VERDICT_NOTE : VERDICT_FAILED;
        if (text_is(check, "verdict", "passed"))
            passed++;
        else
            record(session, verdict, subject_of(check, "device", "name").text, "%s%s",
                   verdict == VERDICT_NOTE ? "slow: " : "", json_text_at(check, "detail"));
    }
    const size_t all = json_array_size(json_at(answer, "checks"));
    if (answer)
        record(session, passed_if(passed > 0 && text_is(answer, "status", "ok")), "in all",
               "%d of %zu checks passed", passed, all);
    json_decref(answer);
}

void stage_conformance(struct session *session)
{
    for (const struct card *card = session->cards; card < session->cards + session->card_count;
         card++)
        if (run_command(session, card->id, WORDS(session->conformance, card->id), false))
            record(session, VERDICT_PASSED, card->id,
                   "launches, copies, memory, events and threads behave as a device's must");
}

static void record_throttle(struct session *session, const json_t *device)
{
    const double ratio = json_figure_at(device, "throttle_ratio");
    record(session, passed_if(ratio > 0), json_text_at(device, "id"),
           "FP64 takes %.1f times as long as FP32; the driver says %.0f. GFLOP/s: %.0f in f32, "
           "%.0f in df64, %.0f in f64",
           ratio, json_figure_at(device, "driver_throttle_ratio"),
           json_figure_at(device, "tiers.f32.gflops"), json_figure_at(device, "tiers.df64.gflops"),
           json_figure_at(device, "tiers.f64.gflops"));
}

void stage_throttle(struct session *session)
{
    json_t *answer = run_program(session, "bench throttle",
                                 WORDS("bench", "throttle", "--devices", session->card_list));
    const json_t *device = NULL;
    EACH_ROW(device, answer, "devices")
    {
        if (is_card(device))
            record_throttle(session, device);
    }
    json_decref(answer);
}

static struct subject route_of(const json_t *row)
{
    struct subject route;
    snprintf(route.text, sizeof route.text, "%s to %s, %s", json_text_at(row, "from"),
             json_text_at(row, "to"), json_text_at(row, "transport"));
    return route;
}

/* Sums up the rows of one direction of one transport, if `first` is the first of them. */
static void record_route(struct session *session, const json_t *answer, const json_t *first)
{
    const struct subject route = route_of(first);
    const json_t *row = NULL, *last = NULL;
    EACH_ROW(row, answer, "links")
    {
        if (strcmp(route_of(row).text, route.text) != 0)
            continue;
        if (!last && row != first)
            return;
        last = row;
        if (!json_is_true(json_at(row, "verified"))) {
            record(session, VERDICT_FAILED, route.text, "%s", json_text_at(row, "error"));
            return;
        }
    }
    record(session, VERDICT_PASSED, route.text, "%.1f µs there and back with %s; %.1f GB/s with %s",
           json_figure_at(first, "round_trip_us"),
           format_bytes(json_figure_at(first, "bytes")).text, json_figure_at(last, "gbs"),
           format_bytes(json_figure_at(last, "bytes")).text);
}

void stage_links(struct session *session)
{
    json_t *answer = run_program(session, "bench link",
                                 WORDS("bench", "link", "--devices", cards_and_cpu(session).text));
    const json_t *row = NULL;
    EACH_ROW(row, answer, "links")
    {
        record_route(session, answer, row);
    }
    if (session->card_count == 1)
        record(session, VERDICT_NOT_RUN, "between cards", "there is only one card");
    json_decref(answer);
}

static const char *emulation_of(const json_t *row)
{
    return json_is_true(json_at(row, "emulated")) ? " (emulated)" : "";
}

/* Some ten times what the format's rounding gives. */
static double allowed_error(const json_t *row)
{
    static const struct {
        const char *precision;
        double error;
    } limits[] = {{"fp64", 1e-14}, {"fp32", 4e-6}, {"tf32", 5e-3}, {"fp16", 3e-3}, {"bf16", 2e-2}};
    for (int index = 0; index < COUNT_OF(limits); index++)
        if (text_is(row, "precision", limits[index].precision))
            return limits[index].error;
    return 0;
}

void stage_gemm(struct session *session)
{
    json_t *answer =
        run_program(session, "bench gemm", WORDS("bench", "gemm", "--devices", session->card_list));
    const json_t *row = NULL;
    EACH_ROW(row, answer, "gemm")
    {
        const double gflops = json_figure_at(row, "gflops"), error = json_figure_at(row, "error");
        record(session, passed_if(gflops > 0 && error <= allowed_error(row)),
               subject_of(row, "device", "precision").text,
               "%.0f GFLOP/s at size %.0f, error %.1e of %.0e allowed%s", gflops,
               json_figure_at(row, "size"), error, allowed_error(row), emulation_of(row));
    }
    json_decref(answer);
}

/* What TF32 loses is a finding about the format, and no fault of the card. */
void stage_audit(struct session *session)
{
    json_t *answer = run_program(session, "audit", WORDS("audit", "--devices", session->card_list));
    const json_t *check = NULL;
    int sound = 0;
    EACH_ROW(check, answer, "checks")
    {
        const bool full = text_is(check, "precision", "fp32"), ok = text_is(check, "verdict", "ok");
        sound += full && ok;
        if (!ok)
            record(session, full ? VERDICT_FAILED : VERDICT_NOTE,
                   subject_of(check, "device", "name").text, "%s in %s%s, with error %.1e",
                   json_text_at(check, "verdict"), json_text_at(check, "precision"),
                   emulation_of(check), json_figure_at(check, "error"));
    }
    record_count(session, answer, sound, "products are right in fp32");
    json_decref(answer);
}
