#include "orchestrator/lanes/pair.h"

#include "support/common.h"

/* Between two CPUs a parcel is many chunks, or waking the lanes would cost more than comparing. */
enum { PARCEL_VALUES = 1 << 20 };

static struct chunk_limit parcel_limit(const struct system *system)
{
    const int64_t components = system_widest_view(system);
    const int64_t values = MIN(PARCEL_VALUES, components * grid_cells(&system->grid));
    return (struct chunk_limit){(int)MAX(values, components * system->grid.cells[0]), INT32_MAX};
}

double pair_bytes(const struct system *system)
{
    return 2.0 * parcel_limit(system).values * sizeof(double);
}

status pair_open(struct pair *pair, struct lane *lanes, struct link *link, orch_error *error)
{
    *pair = (struct pair){.lanes = lanes, .link = link, .limit = parcel_limit(lanes->system)};
    struct device *device = lanes[1].worker->device;
    for (int slot = 0; slot < 2; slot++)
        TRY(device->ops->allocate(device, (size_t)pair->limit.values * sizeof(double),
                                  &pair->inboxes[slot], error));
    return STATUS_OK;
}

void pair_close(struct pair *pair)
{
    for (int slot = 0; pair->lanes && slot < 2; slot++) {
        struct device *device = pair->lanes[1].worker->device;
        device->ops->release(device, pair->inboxes[slot]);
    }
    *pair = (struct pair){0};
}

struct view_parcel {
    struct pair *pair;
    enum view view;
    orch_region region;
    void *inbox;
    struct difference *difference;
};

static status send_parcel(struct lane *lane, void *context, orch_error *error)
{
    const struct view_parcel *parcel = context;
    TRY(lane_send(lane, parcel->pair->link, parcel->view, &parcel->region, parcel->inbox, error));
    return link_flush(parcel->pair->link, error);
}

status lane_compare(struct lane *lane, enum view view, const orch_region *region,
                    struct values theirs, struct difference *difference, orch_error *error)
{

    for (struct chunk chunk = chunk_first(region, lane_components(lane, view), lane->worker->limit);
         chunk.rows; chunk_next(&chunk)) {
        struct values own;
        TRY(lane_export(lane, view, chunk.region, &own, error));
        TRY(difference_add(difference, lane->worker, lane->system, view, &chunk,
                           values_from(theirs, chunk.first_value), own, error));
    }
    return STATUS_OK;
}

static status compare_parcel(struct lane *lane, void *context, orch_error *error)
{
    const struct view_parcel *parcel = context;
    const struct values theirs = {parcel->inbox, parcel->pair->lanes[0].tier};
    return lane_compare(lane, parcel->view, &parcel->region, theirs, parcel->difference, error);
}

status pair_compare(struct pair *pair, enum view view, struct difference *difference,
                    orch_error *error)
{
    struct lane *lanes = pair->lanes;
    const orch_region domain = grid_region(&lanes->system->grid);
    struct view_parcel parcels[2];
    int slot = 0;
    for (struct chunk chunk = chunk_first(&domain, lane_components(lanes, view), pair->limit);
         chunk.rows; chunk_next(&chunk), slot = !slot) {
        parcels[slot] =
            (struct view_parcel){pair, view, chunk.region, pair->inboxes[slot], difference};
        lane_post(&lanes[0], send_parcel, &parcels[slot]);
        TRY(lanes_await(lanes, 2, error));
        lane_post(&lanes[1], compare_parcel, &parcels[slot]);
    }
    return lane_await(&lanes[1], error);
}
