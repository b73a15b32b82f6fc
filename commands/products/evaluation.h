/* One product, from the caller's arrays to a device and back. */
#ifndef COMMANDS_PRODUCTS_EVALUATION_H
#define COMMANDS_PRODUCTS_EVALUATION_H

#include "devices/gemm/gemm.h"
#include "include/orchestrate/products.h"

struct product_device {
    struct device *device;
    struct stream *stream;
    struct gemm *gemm; /* opened when it is first needed; its owner closes it */
};

/* The product's sizes and strides are all given, and valid. Fills `c`, `error` and `emulated`. */
status product_evaluate(struct product_device *on, orch_product *product, orch_error *error);

#endif
