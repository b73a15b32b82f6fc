/* Lets scripts/gpusim refuse a bad list of cards or faults before it starts its command. */
#include <cuda.h>

int main(void)
{
    return cuInit(0) == CUDA_ERROR_INVALID_VALUE ? 2 : 0;
}
