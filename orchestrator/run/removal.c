/* Nothing tells when a lasting fault began, so no snapshot can be trusted. A checkpoint can: it is
 * committed only once the cards that it came from have passed a third opinion. */
#include "orchestrator/run/removal.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "orchestrator/checks/third_opinion.h"
#include "orchestrator/store/folder.h"
#include "support/files.h"

static bool may_recover(const struct plan *plan)
{
    return plan->policy.validate.on_failure == ON_FAILURE_RECOVER && plan->sharing.ranks.count < 2;
}

status removal_ask_cards(struct check *check, const struct saving *saving, status result,
                         orch_error *error)
{
    if (!check || (result == STATUS_OK && saving->last))
        return result;
    if (result == STATUS_OK)
        return third_opinion_of_moving_lanes(check, error);

    orch_error opinion = {0};
    if (result == STATUS_DEVICE_LOST || *error->wrong_answer ||
        third_opinion(check, &opinion) == STATUS_OK || !*opinion.wrong_answer)
        return result;
    if (result == STATUS_CHECK_FAILED && !may_recover(check->plan))
        return FAIL(error, result, "%s. Then %s", error->message, opinion.message);
    *error = opinion;
    return STATUS_SYSTEM_FAILED;
}

static bool remove_checkpoint(const char *folder)
{
    char *path = path_join(folder, FILE_CHECKPOINT);
    const bool gone = path && (unlink(path) == 0 || errno == ENOENT);
    free(path);
    return gone;
}

bool removal_prepare(struct continuation *continuation, const struct trajectory *trajectory,
                     const char *folder, int64_t checkpoint_step, status result,
                     const orch_error *error)
{
    const struct plan *plan = trajectory->plan;
    struct machine_device card;
    if (result != STATUS_SYSTEM_FAILED || !*error->wrong_answer || plan->lane_count < 2 ||
        !may_recover(plan) ||
        machine_find(&plan->machine, error->device, &card, &(orch_error){0}) != STATUS_OK ||
        card.capabilities.is_host)
        return false;
    const bool doubtful = checkpoint_step > 0 && checkpoint_step == continuation->rescued_step;
    if (doubtful && !remove_checkpoint(folder))
        return false;
    continuation_add_removal(continuation, &card, trajectory->step,
                             doubtful ? 0 : MAX(checkpoint_step, 0), error->wrong_answer);
    return true;
}
