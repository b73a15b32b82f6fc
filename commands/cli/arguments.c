#include "arguments.h"

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum {
    RUN = 1,
    PLAN = 2,
    ROUTES = 4,
    SOLVER = 8,
    DEVICES = 16,
    LINKS = 32,
    MEASURE = 64,
    SELFTEST = 128,
    ANY = 255
};

static const struct action actions[] = {
    {"plan", PLAN, .on_case = orch_plan},   {"devices", DEVICES, orch_devices},
    {"routes", ROUTES, orch_routes},        {"bench throttle", MEASURE, orch_bench_throttle},
    {"bench link", LINKS, orch_bench_link}, {"bench gemm", MEASURE, orch_bench_gemm},
    {"audit", MEASURE, orch_audit},         {"bench solver", SOLVER, .on_case = orch_bench_solver},
    {"selftest", SELFTEST, orch_selftest},  {NULL, RUN, .on_case = orch_run},
};

enum option_id {
    POLICY,
    DEVICE_LIST,
    TIERS,
    THREADS,
    SET,
    MODEL,
    OUT,
    RESUME,
    FORCE,
    MAX_TIME,
    GRID_STUDY,
    VARY,
    MEMBERS,
    SEED,
    INJECT,
    MACHINE,
    RECALIBRATE,
    STRICT,
    JSON,
    QUIET,
    HELP,
    VERSION,
    OPTION_COUNT
};

/* `plan` takes all that a run does, so that one word turns a run into its plan. */
static const struct {
    const char *name, *value, *help;
    unsigned actions;
} table[OPTION_COUNT] = {
    [POLICY] = {"policy", "NAME|FILE",
                "auto (default), fast, split, redundant, single, ensemble, share, or a file",
                RUN | PLAN | ROUTES | SOLVER},
    [DEVICE_LIST] = {"devices", "A,B", "in role order: cuda:N, opencl:N, a PCI bus id, cpu, cpu:N",
                     ANY},
    [TIERS] = {"tiers", "A,B", "in role order: f16s, f32, df64, f64, f64-precise",
               RUN | PLAN | SOLVER},
    [THREADS] = {"threads", "N", "CPU threads in all", ANY},
    [SET] = {"set", "KEY=VALUE", "overrides a case or policy key; repeatable",
             RUN | PLAN | ROUTES | SOLVER | LINKS},
    [MODEL] = {"model", "FILE", "loads a model of your own from a shared library", RUN | PLAN},
    [OUT] = {"out", "DIR", "where results go (default: a new runs/CASE-NNN)", RUN | PLAN},
    [RESUME] = {"resume", NULL, "continues from the checkpoint in DIR", RUN | PLAN},
    [FORCE] = {"force", NULL, "replaces the results in DIR", RUN | PLAN},
    [MAX_TIME] = {"max-time", "H:MM:SS", "stops with a checkpoint before that much wall time",
                  RUN | PLAN},
    [GRID_STUDY] = {"grid-study", NULL, "also runs two coarser grids, for each result's grid error",
                    RUN | PLAN},
    [VARY] = {"vary", "mirror-x",
              "redundant mode: the second lane runs the mirror image (x, y or z)", RUN | PLAN},
    [MEMBERS] = {"members", "N", "ensemble mode: how many (default 10)", RUN | PLAN},
    [SEED] = {"seed", "S", "ensemble mode: the seed of their noise", RUN | PLAN},
    [INJECT] = {"inject", "FLIP", "flips bits: step=S,lane=L,cell=I:J:K,bit=B[+...]", RUN | PLAN},
    [MACHINE] = {"machine", "FILE", "plan, routes: for the machine that `devices --json` described",
                 PLAN | ROUTES | DEVICES},
    [RECALIBRATE] = {"recalibrate", NULL, "measures the devices afresh", ANY},
    [STRICT] = {"strict", NULL, "selftest: a skipped check is a failure", SELFTEST},
    [JSON] = {"json", NULL, "prints one JSON object, and nothing else, on standard output", ANY},
    [QUIET] = {"quiet", NULL, "prints no progress, warnings or summary of a run", ANY},
    [HELP] = {"help", NULL, "prints this", ANY},
    [VERSION] = {"version", NULL, "prints the version", ANY},
};

void arguments_print_help(FILE *stream)
{
    fputs("Runs a simulation on one device while another checks it.\n\n"
          "usage: orchestrate [options] CASE         runs a case\n"
          "       orchestrate plan [options] CASE    shows what a run would do, and why\n"
          "       orchestrate devices                the measured machine\n"
          "       orchestrate routes                 the tier for each workload on each device\n"
          "       orchestrate bench throttle | link | gemm | solver CASE\n"
          "       orchestrate audit                  what TF32 does to each matrix product\n"
          "       orchestrate selftest               checks every device, link and library\n\n",
          stream);
    for (int id = 0; id < OPTION_COUNT; id++) {
        const int width =
            fprintf(stream, "  --%s %s", table[id].name, table[id].value ? table[id].value : "");
        fprintf(stream, "%*s%s\n", 23 - width, "", table[id].help);
    }
    fputs(
        "\nExit status: 0 done, 1 a check failed, 2 bad usage or input, 3 the flow went unstable,\n"
        "4 a device, link or disk failed, 128 + the signal when interrupted.\n",
        stream);
}

__attribute__((format(printf, 2, 3))) static bool complain(struct arguments *arguments,
                                                           const char *format, ...)
{
    va_list rest;
    va_start(rest, format);
    if (!*arguments->complaint)
        vsnprintf(arguments->complaint, sizeof arguments->complaint, format, rest);
    va_end(rest);
    return false;
}

static bool read_whole(struct arguments *arguments, enum option_id id, const char *text,
                       long long least, long long most, long long *value)
{
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    if (errno || end == text || *end || *value < least || *value > most)
        return complain(arguments, "--%s takes a whole number from %lld to %lld, not \"%s\"",
                        table[id].name, least, most, text);
    return true;
}

/* All three parts are needed: schedulers disagree on whether "10:00" is minutes or hours. */
static bool read_duration(struct arguments *arguments, const char *text, double *duration)
{
    char hours[8], minutes[3], seconds[3];
    int length = 0;
    if (sscanf(text, "%7[0-9]:%2[0-9]:%2[0-9]%n", hours, minutes, seconds, &length) == 3 &&
        !text[length]) {
        const double whole_minutes = strtod(minutes, NULL), whole_seconds = strtod(seconds, NULL);
        *duration = 3600 * strtod(hours, NULL) + 60 * whole_minutes + whole_seconds;
        if (whole_minutes < 60 && whole_seconds < 60 && *duration > 0)
            return true;
    }
    return complain(arguments, "--max-time takes H:MM:SS, such as 1:30:00, not \"%s\"", text);
}

static void take_option(struct arguments *arguments, enum option_id id, const char *value,
                        const char **overrides)
{
    orch_options *options = &arguments->options;
    const char **strings[OPTION_COUNT] = {
        [POLICY] = &options->policy,   [DEVICE_LIST] = &options->devices,
        [TIERS] = &options->tiers,     [OUT] = &options->out,
        [VARY] = &options->vary,       [INJECT] = &options->inject,
        [MACHINE] = &options->machine, [MODEL] = &options->model_file,
    };
    bool *flags[OPTION_COUNT] = {
        [RESUME] = &options->resume,           [FORCE] = &options->force,
        [RECALIBRATE] = &options->recalibrate, [JSON] = &arguments->json,
        [QUIET] = &arguments->quiet,           [HELP] = &arguments->help,
        [VERSION] = &arguments->version,       [STRICT] = &options->strict,
        [GRID_STUDY] = &options->grid_study,
    };
    long long number = 0;
    if (flags[id])
        *flags[id] = true;
    else if (!*value)
        complain(arguments, "--%s needs a value: %s", table[id].name, table[id].value);
    else if (strings[id])
        *strings[id] = value;
    else if (id == SET)
        overrides[options->override_count++] = value;
    else if (id == MAX_TIME)
        read_duration(arguments, value, &options->max_seconds);
    else if (id == THREADS && read_whole(arguments, id, value, 1, 4096, &number))
        options->threads = (int)number;
    else if (id == MEMBERS && read_whole(arguments, id, value, 2, ORCH_MAX_MEMBERS, &number))
        options->members = (int)number;
    else if (id == SEED && read_whole(arguments, id, value, 0, LLONG_MAX, &number))
        options->seed = (uint64_t)number;
    options->seed_given |= id == SEED;
}

/* How many of the words name the action; 0 if they do not. */
static int words_naming(const struct action *action, int count, char **words)
{
    const size_t first = strcspn(action->name, " ");
    if (count == 0 || strlen(words[0]) != first || strncmp(words[0], action->name, first) != 0)
        return 0;
    if (!action->name[first])
        return 1;
    return count > 1 && strcmp(words[1], action->name + first + 1) == 0 ? 2 : 0;
}

static bool take_words(struct arguments *arguments, int count, char **words)
{
    const struct action *action = actions;
    int used = 0;
    while (action->name && (used = words_naming(action, count, words)) == 0)
        action++;
    arguments->action = action;
    if (!action->name && count > 0 && strcmp(words[0], "bench") == 0)
        return complain(arguments, "bench takes throttle, link, gemm or solver CASE");
    if (!action->name && count > 1)
        return complain(arguments, "\"%s\" is no command, and a run takes one case file", words[0]);
    if (action->on_case && used == count)
        return complain(arguments, "a case file is needed");
    if (action->on_case)
        arguments->case_path = words[used++];
    return used == count ||
           complain(arguments, "%s does not take \"%s\"", action->name, words[used]);
}

bool arguments_read(int argc, char **argv, const char **overrides, struct arguments *arguments)
{
    *arguments = (struct arguments){.options = ORCH_OPTIONS_INIT};
    arguments->options.overrides = overrides;
    struct option longs[OPTION_COUNT + 1] = {{0}};
    for (int id = 0; id < OPTION_COUNT; id++)
        longs[id] = (struct option){table[id].name,
                                    table[id].value ? required_argument : no_argument, NULL, id};

    bool given[OPTION_COUNT] = {false};
    for (int id; (id = getopt_long(argc, argv, ":h", longs, NULL)) != -1;) {
        id = id == 'h' ? HELP : id;
        if (id >= OPTION_COUNT) {
            complain(arguments, id == ':' ? "%s needs a value" : "there is no option %s",
                     argv[optind - 1]);
            continue;
        }
        given[id] = true;
        take_option(arguments, (enum option_id)id, optarg, overrides);
    }
    if (*arguments->complaint || arguments->help || arguments->version)
        return !*arguments->complaint;
    if (!take_words(arguments, argc - optind, argv + optind))
        return false;

    const struct action *action = arguments->action;
    for (int id = 0; id < OPTION_COUNT; id++)
        if (given[id] && !(table[id].actions & action->bit))
            return complain(arguments, "--%s does not apply to %s", table[id].name,
                            action->name ? action->name : "a run");
    return true;
}
