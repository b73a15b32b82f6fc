/* The finaliser of SplitMix64: neighbouring inputs give unrelated outputs. For hosts and
 * kernels. */
#ifndef ORCHESTRATOR_BOXES_MIX_H
#define ORCHESTRATOR_BOXES_MIX_H

#include <stdint.h>

#ifdef __CUDACC__
__device__
#endif
    static inline uint64_t
    mix_bits(uint64_t bits)
{
    bits += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

#endif
