/* A link's part of the self-test. */
#ifndef DEVICES_LINK_CHECK_H
#define DEVICES_LINK_CHECK_H

#include "devices/link/link.h"

/* Opens the link, sends it several chunks and a ragged last one, and compares every byte on the
 * host. `from` may be `to`, which with one card still exercises NCCL's calls. */
status link_check(struct device *from, struct device *to, enum link_transport transport,
                  double *bytes_per_second, orch_error *error);

#endif
