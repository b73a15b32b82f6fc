#include "orchestrator/share/describe.h"

#include "support/common.h"
#include "support/json.h"

static json_t *offer_json(const struct slab_offer *offer)
{
    return json_pack("{s:s, s:o, s:i, s:o}", "device", offer->device.id, "name",
                     json_text(offer->device.name), "rank", offer->rank, "reason",
                     json_text(offer->reason));
}

static json_t *slab_json(const struct plan *plan, const struct slab_offer *slab,
                         const json_t *whole)
{
    const double share = (double)slab->planes / plan->sharing.problem.planes;
    json_t *lane = json_deep_copy(whole);
    json_object_update_new(lane, offer_json(slab));
    json_object_update_new(
        lane, json_pack("{s:i, s:i, s:o, s:o, s:I}", "first_plane", slab->first_plane, "planes",
                        slab->planes, "mlups", json_figure(share * json_figure_at(whole, "mlups")),
                        "mlups_alone", json_figure(1e-6 * slab->rate), "memory_bytes",
                        (json_int_t)sharing_slab_bytes(plan, &slab->device, slab->planes)));
    return lane;
}

void sharing_add_json(const struct plan *plan, json_t *object)
{
    const struct sharing *sharing = &plan->sharing;
    json_t *lanes = json_at(object, "lanes"), *left_out = json_array();
    json_t *whole = json_incref(json_array_get(lanes, 0));
    json_array_remove(lanes, 0);
    size_t slabs = 0;
    for (const struct slab_offer *offer = sharing->offers;
         offer < sharing->offers + sharing->offer_count; offer++)
        if (offer->planes > 0)
            json_array_insert_new(lanes, slabs++, slab_json(plan, offer, whole));
        else
            json_array_append_new(left_out, offer_json(offer));
    json_object_set_new(object, "share",
                        json_pack("{s:i, s:i, s:o, s:o}", "ranks", MAX(sharing->ranks.count, 1),
                                  "slabs", sharing->slab_count, "mlups",
                                  json_figure(json_figure_at(whole, "mlups")), "left_out",
                                  left_out));
    json_decref(whole);
}
