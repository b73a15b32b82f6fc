/* One qualification: its stages, the commands that they run, and what they find. */
#ifndef TESTS_QUALIFY_SESSION_H
#define TESTS_QUALIFY_SESSION_H

#include <limits.h>

#include "support/json.h"
#include "support/text.h"
#include "tests/qualify/process.h"

enum { CARD_LIMIT = 2, WORD_LIMIT = 32 };

/* A stage's verdict is the largest of its findings' among the first three. */
enum verdict {
    VERDICT_NOT_RUN,
    VERDICT_PASSED,
    VERDICT_FAILED,
    VERDICT_NOTE,
    VERDICT_TARGET_MET,
    VERDICT_TARGET_MISSED,
    VERDICT_TARGET_NOT_JUDGED,
};

struct finding {
    enum verdict verdict;
    char subject[160];
    struct text text;
    struct finding *next;
};

struct session;

struct stage {
    const char *name, *title;
    double share; /* of the time, in seconds of a whole run */
    void (*run)(struct session *session);
};

struct stage_result {
    const struct stage *stage;
    struct finding *findings;
    struct text commands;
    double seconds;
};

struct card {
    char id[32], name[128];
    double bandwidth_gbs;
};

struct session {
    bool quick;
    char program[PATH_MAX], conformance[PATH_MAX];
    char folder[PATH_MAX / 2]; /* what goes into the archive */
    char scratch[PATH_MAX];    /* for the runs' large files */
    char date[32];

    struct card cards[CARD_LIMIT];
    int card_count;
    char card_list[80]; /* each once */
    char pair[80];      /* for two lanes: a lone card twice */

    struct stage_result *results, *current;
    int result_count;
    double deadline;
    int commands_run;
    struct process_result latest;
};

struct path {
    char text[PATH_MAX];
};

/* A command's arguments, and the NULL that ends them. */
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

void record(struct session *session, enum verdict verdict, const char *subject, const char *format,
            ...) ORCH_PRINTF(4);

/* `measured` and `target` are shares. A quick run's cases are too small to be judged. */
void record_target(struct session *session, const char *subject, double measured, double target,
                   const char *whole);

static inline enum verdict passed_if(bool condition)
{
    return condition ? VERDICT_PASSED : VERDICT_FAILED;
}

const char *verdict_name(enum verdict verdict);
enum verdict stage_verdict(const struct stage_result *result);
int count_stages(const struct session *session, enum verdict verdict);

/* Of a file in the archive. */
struct path session_path(const struct session *session, const char *name);

/* Of the file that holds the latest command's standard output ("out") or error ("err"). */
struct path output_path(const struct session *session, const char *stream);

/* Runs a command within the stage's time, and says whether it ended with status 0. Records a
 * failure otherwise, unless it is `optional` and not installed. */
bool run_command(struct session *session, const char *subject, const char *const words[],
                 bool optional);

/* Runs orchestrate with --json. Gives what it printed, even after a recorded failure, or NULL
 * after one. The caller releases it. */
json_t *run_program(struct session *session, const char *subject, const char *const arguments[]);

#endif
