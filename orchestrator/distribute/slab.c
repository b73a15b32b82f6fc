/* A step does its two outer planes first, and the rest while their halos travel. */
#include "orchestrator/distribute/slab.h"

#include <string.h>
#include <xxhash.h>

#include "devices/deadline.h"
#include "support/common.h"

enum { INTERIOR_PIECES = 4 };  /* between which a CPU lets MPI move data */
enum { DEVICE_DEADLINES = 4 }; /* a neighbour that hangs gives up first, and says why */

static void release_buffers(struct slab *slab)
{
    struct device *device = slab->worker.device;
    for (struct side *side = slab->sides; side < slab->sides + 2; side++) {
        ranks_abandon(slab->ranks, &side->sending);
        ranks_abandon(slab->ranks, &side->receiving);
        device->ops->release(device, side->outbox);
        device->ops->release_pinned(device, side->leaving);
        side->outbox = side->leaving = NULL;
        for (int turn = 0; turn < 2; turn++) {
            device->ops->release(device, side->inboxes[turn]);
            device->ops->release_pinned(device, side->arriving[turn]);
            side->inboxes[turn] = side->arriving[turn] = NULL;
        }
    }
}

static status allocate_side(struct slab *slab, struct side *side, orch_error *error)
{
    struct device *device = slab->worker.device;
    const size_t bytes = slab->halo_bytes, sealed = bytes + sizeof(uint64_t);
    TRY(device->ops->allocate(device, bytes, &side->outbox, error));
    for (int turn = 0; turn < 2; turn++) {
        TRY(device->ops->allocate(device, bytes, &side->inboxes[turn], error));
        if (!side->neighbour)
            TRY(device->ops->allocate_pinned(device, sealed, &side->arriving[turn], error));
    }
    return side->neighbour ? STATUS_OK
                           : device->ops->allocate_pinned(device, sealed, &side->leaving, error);
}

status slab_equip(struct lane *lane, void *context, orch_error *error)
{
    struct slab *slab = context;
    struct device *device = slab->worker.device;
    release_buffers(slab);
    TRY(lane_prepare(lane, &slab->box, error));
    slab->halo_bytes = lane->model->halo_bytes(&lane->instance);
    for (struct side *side = slab->sides; side < slab->sides + 2; side++)
        if (side->open)
            TRY(allocate_side(slab, side, error));
    return slab->packed ? STATUS_OK : device->ops->create_event(device, &slab->packed, error);
}

status slab_dismantle(struct lane *lane, void *context, orch_error *error)
{
    struct slab *slab = context;
    release_buffers(slab);
    slab->worker.device->ops->destroy_event(slab->worker.device, slab->packed);
    return lane_dismantle(lane, NULL, error);
}

static bool is_remote(const struct side *side)
{
    return side->open && !side->neighbour;
}

static status pack(struct slab *slab, orch_error *error)
{
    orch_instance *instance = &slab->lane->instance;
    struct worker *worker = &slab->worker;
    for (int index = 0; index < 2; index++) {
        struct side *side = &slab->sides[index];
        if (!side->open)
            continue;
        TRY(instance->model->pack_halo(instance, index, side->outbox, error));
        if (side->neighbour)
            TRY(link_send(side->link, worker->stream,
                          side->neighbour->sides[!index].inboxes[slab->exchanges % 2], side->outbox,
                          slab->halo_bytes, error));
        else
            TRY(worker->device->ops->copy(worker->device, worker->stream, COPY_TO_HOST,
                                          side->leaving, side->outbox, slab->halo_bytes, error));
    }
    return worker->device->ops->record(worker->device, worker->stream, slab->packed, error);
}

/* Seeded with the step, so that a halo of another step fails too. */
static uint64_t checksum(const struct slab *slab, const void *halo)
{
    return XXH3_64bits_withSeed(halo, slab->halo_bytes, (uint64_t)slab->lane->instance.step);
}

static status post_messages(struct slab *slab, orch_error *error)
{
    struct device *device = slab->worker.device;
    const size_t sealed = slab->halo_bytes + sizeof(uint64_t);
    for (int index = 0; index < 2; index++) {
        struct side *side = &slab->sides[index];
        if (!is_remote(side))
            continue;
        TRY(device->ops->wait_event(device, slab->packed, error));
        const uint64_t seal = checksum(slab, side->leaving);
        memcpy((char *)side->leaving + slab->halo_bytes, &seal, sizeof seal);
        TRY(ranks_post_receive(slab->ranks, side->arriving[slab->exchanges % 2], sealed, side->rank,
                               HALO_TAG + !index, &side->receiving, error));
        TRY(ranks_post_send(slab->ranks, side->leaving, sealed, side->rank, HALO_TAG + index,
                            &side->sending, error));
    }
    return STATUS_OK;
}

/* A card is given all its work before anything is waited for. A CPU works within the call, so its
 * messages must be on their way before. */
static status step_interior(struct slab *slab, int first, int planes, orch_error *error)
{
    orch_instance *instance = &slab->lane->instance;
    if (!slab->worker.device->capabilities.is_host) {
        TRY(instance->model->step_planes(instance, first, planes, error));
        return post_messages(slab, error);
    }
    TRY(post_messages(slab, error));
    const int pieces =
        is_remote(&slab->sides[0]) || is_remote(&slab->sides[1]) ? INTERIOR_PIECES : 1;
    for (int64_t piece = 0; piece < pieces; piece++) {
        const int begin = (int)(planes * piece / pieces),
                  end = (int)(planes * (piece + 1) / pieces);
        TRY(instance->model->step_planes(instance, first + begin, end - begin, error));
        for (struct side *side = slab->sides; side < slab->sides + 2; side++)
            TRY(ranks_poll(slab->ranks, &side->receiving, error));
    }
    return STATUS_OK;
}

static status deliver(struct slab *slab, orch_error *error)
{
    for (int index = 0; index < 2; index++) {
        struct side *side = &slab->sides[index];
        if (side->neighbour) {
            TRY(link_flush(side->link, error));
            atomic_store(&side->neighbour->sides[!index].delivered, slab->exchanges + 1);
        }
    }
    return STATUS_OK;
}

/* Being abandoned ranks below any failure of a device, so that it is never the one reported. */
static status await_neighbour(struct slab *slab, struct side *side, orch_error *error)
{
    struct deadline deadline = deadline_start(DEVICE_DEADLINES * slab->worker.device->deadline);
    while (atomic_load(&side->delivered) <= slab->exchanges) {
        if (atomic_load(slab->abandoned))
            return FAIL(error, STATUS_CHECK_FAILED, "another slab has failed");
        if (!deadline_pause(&deadline))
            return FAIL(
                error, STATUS_SYSTEM_FAILED,
                "no halo has come from %s; if its steps are that slow, raise ORCHESTRATE_DEADLINE",
                side->neighbour->worker.device->id);
    }
    return STATUS_OK;
}

static status await_rank(struct slab *slab, struct side *side, orch_error *error)
{
    struct worker *worker = &slab->worker;
    const char *halo = side->arriving[slab->exchanges % 2];
    TRY(ranks_wait(slab->ranks, &side->receiving, error));
    TRY(ranks_wait(slab->ranks, &side->sending, error));
    const uint64_t seal = checksum(slab, halo);
    if (memcmp(halo + slab->halo_bytes, &seal, sizeof seal) != 0)
        return FAIL(error, STATUS_SYSTEM_FAILED, "a halo from rank %d arrived damaged", side->rank);
    return worker->device->ops->copy(worker->device, worker->stream, COPY_TO_DEVICE,
                                     side->inboxes[slab->exchanges % 2], halo, slab->halo_bytes,
                                     error);
}

static status step(struct slab *slab, orch_error *error)
{
    orch_instance *instance = &slab->lane->instance;
    const int axis = grid_plane_axis(&slab->lane->system->grid);
    const int first = slab->box.region.lower[axis], planes = slab->box.region.size[axis];
    TRY(instance->model->step_planes(instance, first, 1, error));
    TRY(instance->model->step_planes(instance, first + planes - 1, 1, error));
    TRY(pack(slab, error));
    TRY(step_interior(slab, first + 1, planes - 2, error));
    TRY(deliver(slab, error));

    for (int index = 0; index < 2; index++) {
        struct side *side = &slab->sides[index];
        if (!side->open)
            continue;
        TRY(side->neighbour ? await_neighbour(slab, side, error) : await_rank(slab, side, error));
        TRY(instance->model->unpack_halo(instance, index, side->inboxes[slab->exchanges % 2],
                                         error));
    }
    slab->exchanges++;
    TRY(instance->model->finish_step(instance, error));
    instance->step++;
    return STATUS_OK;
}

status slab_advance(struct slab *slab, int64_t until, orch_error *error)
{
    if (!slab->sides[0].open && !slab->sides[1].open)
        return lane_advance(slab->lane, &until, error);
    status result = STATUS_OK;
    while (result == STATUS_OK && slab->lane->instance.step < until)
        result = step(slab, error);
    struct device *device = slab->worker.device;
    if (result == STATUS_OK)
        return device->ops->wait_stream(device, slab->worker.stream, error);
    if (result != STATUS_CHECK_FAILED)
        ranks_raise_alarm(slab->ranks, result, error);
    atomic_store(slab->abandoned, true);

    /* The cause may be that this card hangs, in work that nothing has waited for yet. */
    orch_error loss;
    if (device->ops->wait_stream(device, slab->worker.stream, &loss) != STATUS_DEVICE_LOST)
        return result;
    *error = loss;
    return STATUS_DEVICE_LOST;
}
