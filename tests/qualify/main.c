/* qualify: everything worth knowing about a card, in one archive. See docs/qualify.md. */
#include <errno.h>
#include <ftw.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "devices/companion.h"
#include "support/common.h"
#include "support/files.h"
#include "tests/qualify/built.h"
#include "tests/qualify/stages.h"
#include "tests/qualify/summary.h"

enum { PACKING_SECONDS = 10, OPEN_FOLDERS = 8, SIGNAL_STATUS = 128 };

/* With the packing, the shares come to less than nine minutes. */
static const struct stage stages[] = {
    {"devices", "The cards", 50, stage_devices},
    {"selftest", "The self-test", 60, stage_selftest},
    {"conformance", "The device conformance suite", 20, stage_conformance},
    {"hashes", "Every solver and tier against the CPU", 60, stage_hashes},
    {"throttle", "Throttle ratios", 15, stage_throttle},
    {"links", "Round trips over PCIe, and every transport", 40, stage_links},
    {"gemm", "Matrix products", 25, stage_gemm},
    {"audit", "The TF32 audit", 25, stage_audit},
    {"rates", "LBM and FVM beside the copy bandwidth", 40, stage_rates},
    {"default", "A whole default run", 90, stage_default_run},
    {"split", "A split run", 20, stage_split},
    {"redundant", "A redundant run", 20, stage_redundant},
    {"flip", "An injected flip", 20, stage_flip},
    {"sanitizer", "compute-sanitizer", 35, stage_sanitizer},
};

static const char usage[] =
    "usage: qualify [--quick] [--only STAGE,...] [--seconds N] FOLDER\n"
    "Tests and times the first two NVIDIA cards in under 9 minutes, and writes one archive\n"
    "in FOLDER.\n"
    "  --quick      tiny cases: the same checks, but no target for speed\n"
    "  --only LIST  runs only those stages, after `devices`\n"
    "  --seconds N  shares that much time among the chosen stages, in place of their usual limits\n"
    "Exit status: 0 no stage failed, 1 one did or there is no card, 2 bad usage,\n"
    "4 the archive could not be written.\n";

struct options {
    bool quick, help, left_out[COUNT_OF(stages)];
    double seconds; /* 0 for the usual limits */
    const char *folder;
};

static status choose_stages(char *list, struct options *options, orch_error *error)
{
    for (int index = 1; index < COUNT_OF(stages); index++)
        options->left_out[index] = true;
    while (list) {
        const char *name = strsep(&list, ",");
        int index = 0;
        while (index < COUNT_OF(stages) && strcmp(name, stages[index].name) != 0)
            index++;
        if (index == COUNT_OF(stages))
            return FAIL(error, STATUS_BAD_INPUT, "no stage is called '%s'; --help lists them",
                        name);
        options->left_out[index] = false;
    }
    return STATUS_OK;
}

static status read_seconds(const char *text, struct options *options, orch_error *error)
{
    char *end = NULL;
    options->seconds = (double)strtol(text, &end, 10);
    if (*end || options->seconds < 1)
        return FAIL(error, STATUS_BAD_INPUT, "--seconds takes a whole number, from 1");
    return STATUS_OK;
}

static status read_options(int count, char **arguments, struct options *options, orch_error *error)
{
    static const struct option known[] = {{"quick", no_argument, NULL, 'q'},
                                          {"only", required_argument, NULL, 'o'},
                                          {"seconds", required_argument, NULL, 's'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    for (int letter = 0; (letter = getopt_long(count, arguments, "h", known, NULL)) != -1;) {
        if (letter == 'o')
            TRY(choose_stages(optarg, options, error));
        if (letter == 's')
            TRY(read_seconds(optarg, options, error));
        if (letter == '?')
            return FAIL(error, STATUS_BAD_INPUT, "--help lists the options");
        options->quick |= letter == 'q';
        options->help |= letter == 'h';
    }
    options->folder = optind + 1 == count ? arguments[optind] : "";
    if (!options->help && !*options->folder)
        return FAIL(error, STATUS_BAD_INPUT, "name one FOLDER for the archive; --help tells more");
    return STATUS_OK;
}

static void print_help(void)
{
    printf("%sStages, with their shares of the time in seconds:\n", usage);
    for (int index = 0; index < COUNT_OF(stages); index++)
        printf("  %-12s %3.0f  %s\n", stages[index].name, stages[index].share, stages[index].title);
}

static status make_folder(struct session *session, const char *parent, orch_error *error)
{
    char stamp[32], whole[PATH_MAX];
    const time_t now = time(NULL);
    strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", gmtime(&now));
    strftime(session->date, sizeof session->date, "%Y-%m-%d %H:%M UTC", gmtime(&now));
    TRY(folder_make(parent, error));
    errno = ENAMETOOLONG;
    if (!realpath(parent, whole) ||
        snprintf(session->folder, sizeof session->folder, "%s/qualify-%s-XXXXXX", whole, stamp) >=
            (int)sizeof session->folder ||
        !mkdtemp(session->folder))
        return FAIL(error, STATUS_SYSTEM_FAILED, "cannot write in %s: %s", parent, strerror(errno));
    return folder_make(session_path(session, "output").text, error);
}

static status prepare(struct session *session, const struct options *options, orch_error *error)
{
    if (!companion_find("orchestrate", BUILT_PROGRAM, session->program) ||
        !companion_find("orchestrate-conformance", BUILT_CONFORMANCE, session->conformance))
        return FAIL(error, STATUS_SYSTEM_FAILED,
                    "orchestrate or its conformance suite is missing: build or unpack it again");
    TRY(make_folder(session, options->folder, error));
    snprintf(session->scratch, sizeof session->scratch, "%s/scratch/run", session->folder);
    /* So that the cards are measured afresh, and the user's own cache is left alone. */
    setenv("XDG_CACHE_HOME", session_path(session, "scratch/cache").text, 1);
    return write_cases(session, error);
}

static void print_finding(const struct finding *finding)
{
    printf("    %s: %s: ", verdict_name(finding->verdict), finding->subject);
    for (const char *letter = text_string(&finding->text); *letter; letter++)
        printf("%c%s", *letter, *letter == '\n' ? "        " : "");
    printf("\n");
}

static void print_result(const struct stage_result *result)
{
    printf("%-12s %-8s %5.1f s\n", result->stage->name, verdict_name(stage_verdict(result)),
           result->seconds);
    for (const struct finding *finding = result->findings; finding; finding = finding->next)
        if (finding->verdict == VERDICT_FAILED || finding->verdict >= VERDICT_TARGET_MET)
            print_finding(finding);
    fflush(stdout);
}

static const char *reason_to_skip(const struct session *session, const struct options *options,
                                  int index)
{
    if (options->left_out[index])
        return "--only left it out";
    if (process_interruption())
        return "the run was interrupted";
    return index > 0 && session->card_count == 0 ? "there is no usable card" : NULL;
}

static void run_stage(struct session *session)
{
    struct stage_result *result = session->current;
    const double start = wall_seconds();
    result->stage->run(session);
    result->seconds = wall_seconds() - start;
    if (!result->findings)
        record(session, VERDICT_FAILED, result->stage->name, "the program gave no figures");
}

static double time_scale(const struct options *options)
{
    double shares = 0;
    for (int index = 0; index < COUNT_OF(stages); index++)
        shares += options->left_out[index] ? 0 : stages[index].share;
    return options->seconds > 0 ? options->seconds / shares : 1;
}

/* A stage has its share of the time, and as much again if the earlier ones have saved that. */
static void run_stages(struct session *session, const struct options *options)
{
    double latest_end = wall_seconds();
    for (int index = 0; index < COUNT_OF(stages); index++) {
        struct stage_result *result = &session->results[session->result_count++];
        result->stage = &stages[index];
        session->current = result;
        const char *reason = reason_to_skip(session, options, index);
        if (reason) {
            record(session, VERDICT_NOT_RUN, stages[index].name, "%s", reason);
        } else {
            const double share = time_scale(options) * stages[index].share;
            latest_end += share;
            session->deadline = MIN(latest_end, wall_seconds() + 2 * share);
            run_stage(session);
        }
        print_result(result);
    }
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place)
{
    (void)about, (void)kind, (void)place;
    remove(path);
    return 0;
}

static void remove_tree(const char *path)
{
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

static status pack(const struct session *session, orch_error *error)
{
    char archive[PATH_MAX], parent[PATH_MAX];
    snprintf(archive, sizeof archive, "%s.tar.gz", session->folder);
    snprintf(parent, sizeof parent, "%s/..", session->folder);
    const struct process_result result =
        process_run(WORDS("tar", "-C", parent, "-czf", archive, basename(session->folder)),
                    "/dev/null", "/dev/null", wall_seconds() + PACKING_SECONDS);
    if (result.ending != ENDING_EXIT || result.code != 0) {
        remove(archive);
        return FAIL(error, STATUS_SYSTEM_FAILED,
                    "tar and gzip could not make the archive. Its contents are in %s",
                    session->folder);
    }
    remove_tree(session->folder);
    printf("Unpack this and open qualify.html, or attach it to a bug report:\n%s\n", archive);
    return STATUS_OK;
}

static status qualify(struct session *session, const struct options *options, orch_error *error)
{
    process_catch_interruptions();
    TRY(prepare(session, options, error));
    run_stages(session, options);
    remove_tree(session_path(session, "scratch").text);
    struct text headline = {0};
    summary_headline(session, &headline);
    printf("%s.\n%s\n", text_string(&headline), summary_advice(session));
    text_free(&headline);
    TRY(summary_write(session, error));
    return pack(session, error);
}

int main(int count, char **arguments)
{
    static struct stage_result results[COUNT_OF(stages)];
    static struct session session;
    session.results = results;
    struct options options = {0};
    orch_error error;
    status result = read_options(count, arguments, &options, &error);
    session.quick = options.quick;
    if (result == STATUS_OK && options.help)
        print_help();
    else if (result == STATUS_OK)
        result = qualify(&session, &options, &error);

    if (result != STATUS_OK) {
        fprintf(stderr, "qualify: %s\n", error.message);
        return (int)result;
    }
    if (process_interruption())
        return SIGNAL_STATUS + process_interruption();
    return count_stages(&session, VERDICT_FAILED) > 0 ? STATUS_CHECK_FAILED : STATUS_OK;
}
