/* Stream capture, as the rest of the driver sees it. Callers hold the machine's lock. */
#ifndef TESTS_GPUSIM_DRIVER_GRAPHS_H
#define TESTS_GPUSIM_DRIVER_GRAPHS_H

#include "tests/gpusim/driver/queue.h"

/* Adds the work to the stream's capture. */
void capture_work(CUstream stream, const struct work *work);

/* Complains that `deed` is illegal, spoils the stream's capture if it has one, and gives `code`. */
CUresult spoil_capture(CUstream stream, CUresult code, const char *deed);

/* Each fails and spoils a capture that the deed conflicts with: the stream's own; any on the card;
 * any whose mode forbids this thread a call that may allocate or wait. */
CUresult forbid_in_capture(CUstream stream, const char *deed);
CUresult forbid_in_any_capture(const struct card *card, const char *deed);
CUresult forbid_unsafe_call(const char *deed);

/* Fails if the stream's capture is spoilt, or if the stream would wait for a captured one. */
CUresult check_capture(CUstream stream);

/* When the card's context ends. */
void forget_captures(const struct card *card);

#endif
