/* Deals out one block of memory in pieces, first fit. It never touches the memory.
 *
 * Freeing memory waits for the whole card, and can deadlock with a pending NCCL transfer. So
 * allocations take turns with transfers, and a validator reserves its memory before the first
 * window. */
#ifndef DEVICES_CUDA_RESERVE_H
#define DEVICES_CUDA_RESERVE_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

/* With its lock initialised and all else zero, it has no room. Any thread may use it. */
struct reserve {
    pthread_mutex_t lock;
    char *memory;
    size_t bytes;
    struct piece *pieces; /* those in use, by address */
};

/* False if it has a block already. The block is aligned to 256 bytes, and so is each piece. */
bool reserve_fill(struct reserve *reserve, void *memory, size_t bytes);

/* Forgets the block and its pieces, and returns the block or NULL. */
void *reserve_empty(struct reserve *reserve);

/* NULL if there is no room. */
void *reserve_take(struct reserve *reserve, size_t bytes);
bool reserve_holds(struct reserve *reserve, const void *memory);
void reserve_give_back(struct reserve *reserve, const void *memory);

#endif
