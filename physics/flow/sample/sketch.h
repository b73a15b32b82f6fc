/* Where a cell's velocity goes in a sketch. Checkpoints hold sketches, so this cannot change.
 * Compiles as C and as CUDA. */
#ifndef PHYSICS_FLOW_SAMPLE_SKETCH_H
#define PHYSICS_FLOW_SAMPLE_SKETCH_H

#include "physics/flow/sample/arguments.h"

#ifdef __CUDACC__
#define SKETCH_INLINE static __device__ __forceinline__
#else
#define SKETCH_INLINE static inline
#endif

/* Sixteen random bits for each axis, by SplitMix64. Cells count from 0 in the grid's order. */
SKETCH_INLINE uint64_t sketch_bits(int64_t cell)
{
    uint64_t bits = 0x9e3779b97f4a7c15 * ((uint64_t)cell + 1);
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

SKETCH_INLINE void sketch_add(double *sketch, uint64_t bits, int axis, double velocity)
{
    const unsigned own = (unsigned)(bits >> 16 * axis);
    sketch[own % SKETCH_SIZE] += (double)((int)(own >> 14 & 2) - 1) * velocity;
}

#endif
