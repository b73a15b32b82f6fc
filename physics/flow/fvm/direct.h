/* The solve of physics/flow/fvm/elliptic.h in an IEEE tier: to the waves, a division, and back. */
#ifndef PHYSICS_FLOW_FVM_DIRECT_H
#define PHYSICS_FLOW_FVM_DIRECT_H

#include "physics/flow/fvm/elliptic.h"
#include "physics/flow/fvm/elliptic_arguments.h"
#include "physics/flow/fvm/products.h"

struct direct {
    struct queue queue;
    enum fvm_transform transform;
    struct fft *fft;          /* for FVM_FFT */
    struct products products; /* for the others */
    const struct kernel *divide;
    struct divide_arguments division;
    struct extent waves;
};

size_t direct_workspace_bytes(const struct elliptic_setup *setup,
                              const struct capabilities *capabilities);
size_t direct_private_bytes(const struct elliptic_setup *setup);

/* The setup has a workspace. Close the solver even if this fails; all zeros may be closed too. */
status direct_open(struct direct *direct, const struct elliptic_setup *setup, orch_error *error);
void direct_close(struct direct *direct);

status direct_solve(const struct direct *direct, double shift, void *values, orch_error *error);

#endif
