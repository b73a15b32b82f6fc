/* What the fuzzer, and a seeded test, do with any bytes. */
#ifndef TESTS_PHYSICS_GEOMETRY_FUZZ_STL_H
#define TESTS_PHYSICS_GEOMETRY_FUZZ_STL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Returns whether the reader took them. If it did, aborts unless the repaired surface is closed. */
bool exercise_stl(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

#endif
