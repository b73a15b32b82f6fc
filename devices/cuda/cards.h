/* Finding and opening CUDA cards. A build without the toolkit has none, and says so. */
#ifndef DEVICES_CUDA_CARDS_H
#define DEVICES_CUDA_CARDS_H

#include "devices/backend.h"

/* Lists the cards in bus order, without their sites. */
extern const struct backend cuda_backend;

/* The same in a build without the toolkit, which can still plan for a machine file's cards. */
#define CUDA_TYPICAL                                                                               \
    {                                                                                              \
        .launch_seconds = 4e-6, .graphs = true, .peer_copies = true, .nccl = true                  \
    }

#endif
