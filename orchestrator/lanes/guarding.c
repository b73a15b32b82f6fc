#include "orchestrator/lanes/guarding.h"

#include <string.h>

_Static_assert((int)ORCH_GUARD_SUMS == (int)FOLDED_SLOTS, "a model folds its sums into these");

static uint64_t total_of(const uint64_t *sums)
{
    uint64_t total = 0;
    for (int index = 0; index < ORCH_GUARD_SUMS; index++)
        total += sums[index];
    return total;
}

status lane_queue_guard(struct lane *lane, orch_error *error)
{
    struct worker *worker = lane->worker;
    struct device *device = worker->device;
    if (!lane_guards_steps(lane))
        return STATUS_OK;
    TRY(device->ops->clear(device, worker->stream, worker->sums, GUARD_SEAL_BYTES, error));
    TRY(lane->model->guard(&lane->instance, worker->sums, error));
    lane->instance.busy = !device->capabilities.is_host;
    return device->ops->copy(device, worker->stream, COPY_TO_HOST, worker->host_sums, worker->sums,
                             GUARD_SEAL_BYTES, error);
}

status lane_read_guard(struct lane *lane, orch_error *error)
{
    const uint64_t *sums = lane->worker->host_sums;
    if (lane_guards_steps(lane) && total_of(sums) != 0) {
        for (lane->damaged_part = 0; sums[lane->damaged_part] == 0;)
            lane->damaged_part++;
        lane->alarm = true;
    }
    if (lane->guarded && lane->alarm && !lane->is_slab)
        return FAIL(error, STATUS_CHECK_FAILED,
                    "the guard found a damaged value on %s by step %lld", lane->name,
                    (long long)lane->instance.step);
    if (lane_guards_steps(lane))
        lane->intact_step = lane->instance.step;
    return STATUS_OK;
}

status lane_guard(struct lane *lane, void *context, orch_error *error)
{
    (void)context;
    TRY(lane_queue_guard(lane, error));
    if (lane_guards_steps(lane))
        TRY(lane_finish_steps(lane, error));
    return lane_read_guard(lane, error);
}

status lane_renew(struct lane *lane, void *context, orch_error *error)
{
    (void)context;
    if (!lane->alarm)
        return STATUS_OK;
    const orch_box box = lane->instance.box;
    lane->alarm = false;
    lane_drop_instance(lane);
    return lane_prepare(lane, &box, error);
}

status transfer_begin(struct lane *lane, struct transfer_check *room, struct transfer_check **check,
                      orch_error *error)
{
    struct worker *worker = lane->worker;
    *room = (struct transfer_check){lane};
    *check = lane_checks_transfers(lane) ? room : NULL;
    return *check ? worker->device->ops->clear(worker->device, worker->stream, worker->sums,
                                               GUARD_SEAL_BYTES, error)
                  : STATUS_OK;
}

status transfer_add_view(const struct transfer_check *check, size_t bytes, orch_error *error)
{
    const struct worker *worker = check ? check->lane->worker : NULL;
    return worker ? guard_add_words(&worker->guard, worker->view, bytes, worker->sums, error)
                  : STATUS_OK;
}

void transfer_add_on_host(struct transfer_check *check, const void *values, size_t bytes)
{
    if (!check)
        return;
    uint32_t sum = check->host_sum;
    for (size_t at = 0; at < bytes; at += sizeof sum) {
        uint32_t word;
        memcpy(&word, (const char *)values + at, sizeof word);
        sum += word;
    }
    check->host_sum = sum;
}

static status match(const void *note, void *sums, orch_error *error)
{
    (void)error;
    const struct transfer_check *check = *(struct transfer_check *const *)note;
    if (total_of(sums) >> 32 != check->host_sum)
        check->lane->alarm = true;
    return STATUS_OK;
}

status transfer_end(struct transfer_check *check, struct spool *spool, orch_error *error)
{
    if (!check)
        return STATUS_OK;
    struct worker *worker = check->lane->worker;
    const struct spool_parcel parcel = {worker->sums, GUARD_SEAL_BYTES, match, (const void *)&check,
                                        sizeof(struct transfer_check *)};
    if (spool)
        return spool_send(spool, &parcel, error);
    TRY(device_download(worker->device, worker->stream, worker->host_sums, worker->sums,
                        GUARD_SEAL_BYTES, error));
    return match(parcel.note, worker->host_sums, error);
}
