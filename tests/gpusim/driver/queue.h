/* Streams as queues of work that runs only when something waits for it, and only as far as that
 * needs. The waiting thread runs it. Callers hold the machine's lock. */
#ifndef TESTS_GPUSIM_DRIVER_QUEUE_H
#define TESTS_GPUSIM_DRIVER_QUEUE_H

#include "tests/gpusim/driver/counts.h"

/* A point in a stream, which other streams and the host can wait for. One that is in no stream
 * holds its waiters up for ever: that is how a card or a link hangs. */
struct mark {
    int references;
    bool reached;
    CUstream stream;
    long position;                /* the stream's `submitted` when it was queued */
    double queued_at, reached_at; /* by the clock of the stream's card */
};

/* Runs without the lock, on a copy of the work's data. Gives the virtual time that it took, or
 * fails, which gives the card that sticky error. */
typedef CUresult work_function(struct card *card, const void *data, double *seconds);

struct work {
    work_function *run;
    const void *data;
    size_t bytes;
    const void *host_memory; /* which it will touch, if any */

    /* Of a copy. */
    enum counter traffic;
    size_t traffic_bytes;

    /* Of a launch, which is a kernel's or a library's. */
    const char *name;
    double items;
    const struct handle *owner;       /* its module, plan or cuBLAS handle */
    work_function *estimate;          /* gives the time, and changes nothing */
    work_function *run_storing_zeros; /* only for a kernel */

    double delay, slowing; /* seconds, and a share of its time */
};

struct CUstream_st {
    struct handle handle;
    bool blocking; /* ordered against the default stream */
    bool running;
    int length;
    struct operation *first, *last;
    double clock;
    long submitted, awaited; /* operations but marks: all so far, and those that a wait covered */
    struct capture *capture;
};

/* Virtual seconds between two kernels, and before the first byte of a copy. */
#define LAUNCH_SECONDS 1e-6

CUstream create_stream(struct card *card, bool blocking);

/* Checks a caller's stream, and replaces NULL by the default one. */
CUresult find_stream(struct card *card, CUstream *stream);

/* Also readies it for more work. Like a real one, a full stream holds the caller up. */
CUresult open_stream(struct card *card, CUstream *stream);

struct mark *create_mark(void);
struct mark *hold_mark(struct mark *mark);
void drop_mark(struct mark *mark);

/* Frees whatever waits for a mark that no stream will reach. */
void force_mark(struct mark *mark);

/* For a caller's work: captures it, or counts it, applies the faults and queues it. */
void submit_work(CUstream stream, struct work work);

void enqueue_work(CUstream stream, struct work work);
void enqueue_mark(CUstream stream, struct mark *mark);
void enqueue_wait(CUstream stream, struct mark *mark);
void enqueue_hang(CUstream stream);

/* The goal is the mark, or with NULL an empty stream. A poll that finds it unmet works towards it
 * for a moment, and says CUDA_ERROR_NOT_READY even if that was enough. */
CUresult poll_stream(CUstream stream, struct mark *goal);
CUresult finish_stream(CUstream stream, struct mark *goal);

CUresult finish_card(struct card *card);
void finish_work_on(const void *host_memory, size_t bytes);

/* Gives a card, or every card, a sticky error. Its queued work will never run. */
void lose_card(struct card *card, CUresult error);
void poison_process(void);

#endif
