/* The `orchestrate` program. It knows the library through the public header alone. */
#include <ctype.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "arguments.h"
#include "foreign_exit.h"
#include "process.h"
#include "terminal.h"

#define CONTINUATION_VARIABLE "ORCHESTRATE_CONTINUATION"

static bool on_progress(const orch_progress *progress, void *context)
{
    if (orch_rank() == 0)
        terminal_progress(context, progress);
    return !process_caught_signal();
}

static void on_warning(const char *warning, void *context)
{
    if (orch_rank() == 0)
        terminal_warn(context, warning);
}

/* As a shell would take it. The caller frees it. */
static char *quoted_command(int argc, char **argv)
{
    char *line = NULL;
    size_t length;
    FILE *stream = open_memstream(&line, &length);
    if (!stream)
        return NULL;
    fputs("orchestrate", stream);
    for (int index = 1; index < argc; index++) {
        bool plain = *argv[index];
        for (const char *letter = argv[index]; *letter; letter++)
            plain = plain && (isalnum((unsigned char)*letter) || strchr("_-+=.,:/", *letter));
        fputs(plain ? " " : " '", stream);
        for (const char *letter = argv[index]; *letter; letter++)
            fprintf(stream, *letter == '\'' ? "'\\''" : "%c", *letter);
        fputs(plain ? "" : "'", stream);
    }
    fclose(stream);
    return line;
}

/* Ranks mostly fail alike. If the first does too, the launcher ends this one before it speaks. */
static void let_the_first_rank_speak(void)
{
    if (orch_rank() == 0)
        return;
    signal(SIGTERM, SIG_DFL);
    sleep(3);
}

static int refuse(const struct arguments *arguments)
{
    let_the_first_rank_speak();
    fprintf(stderr, "orchestrate: %s. See `orchestrate --help`.\n", arguments->complaint);
    if (!arguments->json)
        return ORCH_BAD_INPUT;
    fputs("{\"format\": 1, \"error\": \"", stdout);
    for (const char *letter = arguments->complaint; *letter; letter++)
        printf(*letter == '"' || *letter == '\\' ? "\\%c" : "%c",
               isprint((unsigned char)*letter) ? *letter : '?');
    puts("\"}");
    return ORCH_BAD_INPUT;
}

/* Returns only if it cannot. */
static void continue_in_a_new_process(const orch_report *report, char **argv)
{
    fprintf(stderr,
            "orchestrate: %s\norchestrate: going on without that device, in a new process\n",
            orch_report_error(report));
    if (setenv(CONTINUATION_VARIABLE, orch_report_continuation(report), 1) == 0)
        process_restart(argv);
    fprintf(stderr, "orchestrate: cannot start a new process (%s); use --resume\n",
            strerror(errno));
}

/* A reader that has gone is no failure. Nor is a closed stream, or a closed terminal, to a run,
 * whose results are in its folder. Any other failure stays marked on the stream. */
static void print_result(const char *text, bool is_run)
{
    if (fputs(text, stdout) != EOF && fflush(stdout) == 0)
        return;
    if (errno == EPIPE || (is_run && (errno == EBADF || errno == EIO)))
        clearerr(stdout);
}

static int perform(struct arguments *arguments, char **argv)
{
    const struct action *action = arguments->action;
    const bool is_run = action->on_case == orch_run;
    struct terminal terminal = terminal_open(arguments->quiet);
    orch_options *options = &arguments->options;
    options->on_progress = on_progress;
    options->on_warning = on_warning;
    options->context = &terminal;
    options->continuation = getenv(CONTINUATION_VARIABLE);
    if (is_run)
        process_catch_signals();

    orch_report *report;
    foreign_exit_watch(arguments->json);
    const orch_status result = action->on_case
                                   ? action->on_case(options, arguments->case_path, &report)
                                   : action->on_machine(options, &report);
    foreign_exit_unwatch();
    terminal_clear(&terminal);
    if (orch_report_continuation(report) && !process_caught_signal())
        continue_in_a_new_process(report, argv);

    const bool has_error = *orch_report_error(report);
    if (has_error)
        let_the_first_rank_speak();
    if (arguments->json)
        print_result(orch_report_json(report), is_run);
    else if (!is_run || !arguments->quiet)
        print_result(orch_report_text(report), is_run);
    if (has_error)
        fprintf(stderr, "orchestrate: %s\n", orch_report_error(report));
    orch_report_free(report);
    const int caught = process_caught_signal();
    return result == ORCH_OK && caught ? 128 + caught : (int)result;
}

int main(int argc, char **argv)
{
    process_prepare();
    char *command_line = quoted_command(argc, argv); /* before getopt reorders it */
    const char **overrides = calloc((size_t)argc + 1, sizeof *overrides);
    struct arguments arguments;
    int exit_status = ORCH_OK;
    if (!overrides) {
        fputs("orchestrate: out of host memory\n", stderr);
        exit_status = ORCH_SYSTEM_FAILED;
    } else if (!arguments_read(argc, argv, overrides, &arguments)) {
        exit_status = refuse(&arguments);
    } else if (arguments.help) {
        arguments_print_help(stdout);
    } else if (arguments.version) {
        printf("orchestrate %s\n", orch_version());
    } else {
        arguments.options.command_line = command_line;
        exit_status = perform(&arguments, argv);
    }
    free(overrides);
    free(command_line);

    print_result("", false);
    if (ferror(stdout) && exit_status == ORCH_OK) {
        fputs("orchestrate: cannot write to standard output\n", stderr);
        exit_status = ORCH_SYSTEM_FAILED;
    }
    return exit_status;
}
