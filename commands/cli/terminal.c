#include "terminal.h"

#include <math.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define REDRAW_SECONDS 0.2
#define LOG_SECONDS 60.0

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

struct terminal terminal_open(bool quiet)
{
    const bool live = isatty(STDERR_FILENO);
    return (struct terminal){
        .quiet = quiet, .live = live, .next_time = live ? 0 : now() + LOG_SECONDS};
}

void terminal_clear(struct terminal *terminal)
{
    if (terminal->line_showing)
        fputs("\r\033[K", stderr);
    terminal->line_showing = false;
}

void terminal_progress(struct terminal *terminal, const orch_progress *progress)
{
    if (terminal->quiet || now() < terminal->next_time)
        return;
    terminal->next_time = now() + (terminal->live ? REDRAW_SECONDS : LOG_SECONDS);

    char error[32] = "";
    if (!isnan(progress->error))
        snprintf(error, sizeof error, "  error %.1e", progress->error);
    const long long left = progress->seconds_left < 1e9 ? llround(progress->seconds_left) : 0;
    fprintf(stderr, "%sstep %lld of %lld  %.1f MLUPS  %lld:%02lld:%02lld left%s%s",
            terminal->live ? "\r" : "", (long long)progress->step, (long long)progress->steps,
            progress->mlups, left / 3600, left / 60 % 60, left % 60, error,
            terminal->live ? "\033[K" : "\n");
    terminal->line_showing = terminal->live;
}

void terminal_warn(struct terminal *terminal, const char *warning)
{
    if (terminal->quiet)
        return;
    terminal_clear(terminal);
    fprintf(stderr, "orchestrate: warning: %s\n", warning);
}
