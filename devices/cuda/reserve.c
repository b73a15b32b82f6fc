#include "devices/cuda/reserve.h"

#include <stdint.h>
#include <stdlib.h>

enum { ALIGNMENT = 256 };

struct piece {
    size_t begin, end;
    struct piece *next;
};

bool reserve_fill(struct reserve *reserve, void *memory, size_t bytes)
{
    pthread_mutex_lock(&reserve->lock);
    const bool empty = !reserve->memory;
    if (empty) {
        reserve->memory = memory;
        reserve->bytes = bytes / ALIGNMENT * ALIGNMENT;
    }
    pthread_mutex_unlock(&reserve->lock);
    return empty;
}

static void unlink_piece(struct piece **place)
{
    struct piece *piece = *place;
    *place = piece->next;
    free(piece);
}

void *reserve_empty(struct reserve *reserve)
{
    pthread_mutex_lock(&reserve->lock);
    while (reserve->pieces)
        unlink_piece(&reserve->pieces);
    void *memory = reserve->memory;
    reserve->memory = NULL;
    reserve->bytes = 0;
    pthread_mutex_unlock(&reserve->lock);
    return memory;
}

void *reserve_take(struct reserve *reserve, size_t bytes)
{
    pthread_mutex_lock(&reserve->lock);
    size_t begin = 0;
    struct piece **place = &reserve->pieces;
    for (; *place && (*place)->begin - begin < bytes; place = &(*place)->next)
        begin = (*place)->end;
    struct piece *piece = bytes <= reserve->bytes - begin ? malloc(sizeof *piece) : NULL;
    if (piece) {
        *piece =
            (struct piece){begin, begin + (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT, *place};
        *place = piece;
    }
    void *memory = piece ? reserve->memory + begin : NULL;
    pthread_mutex_unlock(&reserve->lock);
    return memory;
}

bool reserve_holds(struct reserve *reserve, const void *memory)
{
    pthread_mutex_lock(&reserve->lock);
    const bool inside = (uintptr_t)memory - (uintptr_t)reserve->memory < reserve->bytes;
    pthread_mutex_unlock(&reserve->lock);
    return inside;
}

void reserve_give_back(struct reserve *reserve, const void *memory)
{
    pthread_mutex_lock(&reserve->lock);
    struct piece **place = &reserve->pieces;
    while (*place && reserve->memory + (*place)->begin != memory)
        place = &(*place)->next;
    if (*place)
        unlink_piece(place);
    pthread_mutex_unlock(&reserve->lock);
}
