#include "devices/fft/planner.h"

#include <dlfcn.h>
#include <fftw3.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static const struct precision {
    const char *prefix;
    char *(*export_wisdom)(void);
    int (*import_wisdom)(const char *);
    void (*forget_wisdom)(void);
} precisions[] = {
    {"fftwf", fftwf_export_wisdom_to_string, fftwf_import_wisdom_from_string, fftwf_forget_wisdom},
    {"fftw", fftw_export_wisdom_to_string, fftw_import_wisdom_from_string, fftw_forget_wisdom},
};

/* As global as the state of FFTW's that it guards. */
static struct {
    pthread_mutex_t lock;
    const struct precision *precision;
    void *threads_library;
    void (*set_threads)(int); /* NULL if they were left as they were */
    int hosts_threads;
    char *hosts_wisdom;
} loan = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* FFTW has two libraries for threads. The one that the host has not initialised would destroy the
 * planner at its first call, and only a host brings the first of these. */
static void *find_threads_library(bool doubles)
{
    static const char *const files[2][2] = {{"libfftw3f_threads.so.3", "libfftw3f_omp.so.3"},
                                            {"libfftw3_threads.so.3", "libfftw3_omp.so.3"}};
    void *library = dlopen(files[doubles][0], RTLD_LAZY | RTLD_NOLOAD);
    return library ? library : dlopen(files[doubles][1], RTLD_LAZY | RTLD_NOLOAD);
}

static void *threads_function(const char *name)
{
    char symbol[64];
    snprintf(symbol, sizeof symbol, "%s_%s", loan.precision->prefix, name);
    return loan.threads_library ? dlsym(loan.threads_library, symbol) : NULL;
}

static void set_threads(bool doubles, int threads)
{
    loan.threads_library = find_threads_library(doubles);
    int (*get)(void) = threads_function("planner_nthreads"); /* from FFTW 3.3.9 on */
    int (*initialise)(void) = threads_function("init_threads");
#ifdef _OPENMP
    if (doubles && !initialise)
        initialise = fftw_init_threads; /* the reference that has the library linked */
#endif
    loan.hosts_threads = get ? get() : 1;
    const bool change = loan.hosts_threads != threads && initialise && initialise();
    loan.set_threads = change ? threads_function("plan_with_nthreads") : NULL;
    if (loan.set_threads)
        loan.set_threads(threads);
}

/* Threads come first: wisdom is accepted only by a planner with the algorithms that exported it. */
bool planner_borrow(bool doubles, int threads)
{
    pthread_mutex_lock(&loan.lock);
    loan.precision = &precisions[doubles];
    set_threads(doubles, threads);
    loan.hosts_wisdom = loan.precision->export_wisdom();
    if (!loan.hosts_wisdom) {
        planner_give_back();
        return false;
    }
    loan.precision->forget_wisdom();
    return true;
}

void planner_give_back(void)
{
    if (loan.hosts_wisdom) {
        loan.precision->forget_wisdom();
        loan.precision->import_wisdom(loan.hosts_wisdom);
    }
    free(loan.hosts_wisdom);
    if (loan.set_threads)
        loan.set_threads(loan.hosts_threads);
    if (loan.threads_library)
        dlclose(loan.threads_library);
    pthread_mutex_unlock(&loan.lock);
}

void planner_destroy_plan(bool doubles, void *plan)
{
    pthread_mutex_lock(&loan.lock);
    if (doubles)
        fftw_destroy_plan(plan);
    else
        fftwf_destroy_plan(plan);
    pthread_mutex_unlock(&loan.lock);
}
