/* `orchestrate audit`: each matrix path on each device, in full single precision and in TF32. */
#include "commands/audit/checks.h"
#include "support/json.h"

/* What shortening both factors of one product to TF32 can cost. Beyond it, the path has magnified
 * or piled up the errors; beyond the second, not even the first digit is right. */
#define TF32_LIMIT 0x1p-9
#define LOST_LIMIT 0.1

/* The plain momentum is a difference of numbers 10^4 times its size, even in full precision. */
const struct audit_check audit_checks[] = {
    {"lbm-moment", check_moment, 2e-3},
    {"lbm-moment-shifted", check_moment, 1e-5, .shifted = true},
    {"lbm-equilibrium", check_equilibrium, 1e-5},
    {"lbm-forcing", check_forcing, 1e-5},
    {"poisson-32", check_elliptic, 2e-5, .size = 32, .ends = END_NEUMANN},
    {"poisson-64", check_elliptic, 2e-5, .size = 64, .ends = END_NEUMANN},
    {"poisson-128", check_elliptic, 2e-5, .size = 128, .ends = END_NEUMANN},
    {"poisson-64-periodic", check_elliptic, 2e-5, .size = 64, .ends = END_PERIODIC},
    {"helmholtz-64", check_elliptic, 2e-5, .size = 64, .ends = END_DIRICHLET, .shift = 1000},
    {"stokeslet", check_stokeslet, 1e-5},
    {NULL},
};

static const char *const verdict_words[] = {[AUDIT_FAILED] = "failed",
                                            [AUDIT_LOST] = "lost",
                                            [AUDIT_DEGRADED] = "degraded",
                                            [AUDIT_OK] = "ok"};

enum audit_verdict audit_verdict(const struct audit_check *check, enum gemm_precision precision,
                                 double error)
{
    if (precision == GEMM_FP32)
        return error <= check->full_limit ? AUDIT_OK : AUDIT_FAILED;
    return error <= TF32_LIMIT ? AUDIT_OK : error < LOST_LIMIT ? AUDIT_DEGRADED : AUDIT_LOST;
}

struct audit {
    struct command *command;
    json_t *checks;
    int completed; /* checks, each in both precisions */
    int failed, damaged;
    orch_error first_failure;
};

static void record(struct audit *audit, const struct workbench *bench,
                   const struct audit_check *check, enum gemm_precision precision,
                   const struct evidence *evidence)
{
    const double error = evidence_error(evidence);
    const enum audit_verdict verdict = audit_verdict(check, precision, error);
    // clang-format off
    json_array_append_new(audit->checks, json_pack("{ss ss ss sb so ss so so}",
        "name", check->name,
        "device", bench->device->id,
        "precision", gemm_precision_name(precision),
        "emulated", workbench_emulates(bench, precision),
        "error", json_figure(error),
        "verdict", verdict_words[verdict],
        "value", json_figure(evidence->value),
        "expected", json_figure(evidence->expected)));
    // clang-format on
    text_add(&audit->command->text, " %13.6e %8.1e %-8s", evidence->value, error,
             verdict_words[verdict]);

    if (verdict == AUDIT_OK)
        return;
    if (precision == GEMM_TF32)
        audit->damaged++;
    else if (audit->failed++ == 0)
        error_set(&audit->first_failure,
                  "%s is off by %.1e on %s in full precision, where %.0e is the most that rounding "
                  "explains: that device or its matrix library loses digits",
                  check->name, error, bench->device->id, check->full_limit);
}

static void end_line(struct text *text)
{
    while (text->length > 0 && text->characters[text->length - 1] == ' ')
        text->length--;
    text_add(text, "\n");
}

static status audit_device(struct workbench *bench, void *context, orch_error *error)
{
    struct audit *audit = context;
    struct text *text = &audit->command->text;
    const bool emulated = workbench_emulates(bench, GEMM_TF32);
    text_add(text, "%s, %s: TF32 is %s\n", bench->device->id, bench->device->name,
             emulated ? "emulated, by truncating the inputs" : "the card's own");
    text_add(text, "  %-19s %13s %13s %8s %-8s %13s %8s\n", "check", "expected", "fp32", "error",
             "", "tf32", "error");
    bool any_change = false;
    for (const struct audit_check *check = audit_checks; check->name; check++) {
        struct evidence full = {0}, reduced = {0};
        TRY(check->run(check, bench, GEMM_FP32, &full, error));
        TRY(check->run(check, bench, GEMM_TF32, &reduced, error));
        text_add(text, "  %-19s %13.6e", check->name, full.expected);
        record(audit, bench, check, GEMM_FP32, &full);
        record(audit, bench, check, GEMM_TF32, &reduced);
        end_line(text);
        audit->completed++;
        any_change |= evidence_error(&reduced) > 10 * evidence_error(&full);
    }
    text_add(text, "\n");
    if (!any_change)
        orch_warn(
            &audit->command->request.warnings,
            "%s was allowed TF32, but lost nothing by it: its library seems not to have used it, "
            "so these verdicts say nothing about TF32",
            bench->device->id);
    return STATUS_OK;
}

static void conclude(const struct audit *audit, struct text *text)
{
    if (audit->failed > 0)
        text_add(text, "Full precision FAILED in %d checks.\n", audit->failed);
    else
        text_add(text, "Full precision is sound in every check above.\n");
    text_add(text, "TF32 does damage in %d of %d.\n", audit->damaged, audit->completed);
    text_add(text,
             "  ok        within %.0e, which is all that TF32 promises\n"
             "  degraded  the path magnifies TF32's errors or piles them up\n"
             "  lost      not one digit is right\n"
             "Runs use full precision, unless a case sets fvm.matmul = \"tf32\".\n",
             TF32_LIMIT);
}

status command_audit(struct command *command)
{
    struct audit audit = {.command = command, .checks = json_array()};
    if (json_object_set_new(command->json, "checks", audit.checks) != 0)
        return OUT_OF_MEMORY(&command->error);
    struct inventory chosen;
    TRY(workbench_choose(command, &chosen));
    const status result = workbench_run_on_each(command, &chosen, audit_device, &audit);
    if (audit.completed > 0)
        conclude(&audit, &command->text);
    if (result == STATUS_OK && audit.failed > 0)
        return FAIL(&command->error, STATUS_CHECK_FAILED, "%s", audit.first_failure.message);
    return result;
}
