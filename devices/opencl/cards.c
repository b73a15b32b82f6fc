/* The list of OpenCL devices. The helper program makes it, so that a broken driver costs no other
 * kind of card. */
#include "devices/opencl/cards.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "devices/deadline.h"
#include "devices/helper/helper.h"
#include "devices/helper/protocol.h"
#include "devices/library.h"
#include "devices/opencl/compiler.h"
#include "devices/opencl/state.h"

static status survey_apart(double deadline, struct opencl_survey *survey, orch_error *error)
{
    survey->count = 0;
    if (library_is_missing(OPENCL_LOADER_FILE))
        return STATUS_OK;
    struct helper helper;
    TRY(helper_prepare(&helper, NULL, deadline_for_starting(deadline), error));
    TRY(helper_start(&helper, (const char *[]){"opencl", "survey", NULL}, error));
    const status heard = helper_receive(&helper, survey, sizeof *survey, error);
    helper_stop(&helper);
    if (heard != STATUS_OK)
        error_prefix(error, "no OpenCL device is used, because while listing them ");
    return heard;
}

static bool is_listed(const struct inventory *inventory, const char *bus_id)
{
    for (int index = 0; *bus_id && index < inventory->count; index++)
        if (strcasecmp(inventory->devices[index].bus_id, bus_id) == 0 &&
            !*inventory->devices[index].unusable)
            return true;
    return false;
}

static status list_cards(enum discovery_depth depth, double deadline, struct inventory *inventory,
                         orch_error *error)
{
    (void)error;
    struct opencl_survey survey;
    orch_error failure;
    if (survey_apart(deadline, &survey, &failure) != STATUS_OK) {
        const size_t used = strlen(inventory->note);
        snprintf(inventory->note + used, sizeof inventory->note - used, "%s%.200s",
                 used ? "; " : "", failure.message);
        inventory->cards_missed = true;
        return STATUS_OK;
    }
    for (int number = 0; number < survey.count && inventory->count < MAX_CARDS; number++) {
        const struct device_description *card = &survey.cards[number].description;
        if ((!card->capabilities.named_only || depth == DISCOVER_EVERYTHING) &&
            !is_listed(inventory, card->bus_id))
            inventory->devices[inventory->count++] = *card;
    }
    return STATUS_OK;
}

static status describe_card(int number, struct device_description *description, orch_error *error)
{
    struct opencl_survey survey;
    struct opencl_card card;
    double deadline = 0;
    TRY(device_default_deadline(&deadline, error));
    if (survey_apart(deadline, &survey, error) != STATUS_OK)
        return STATUS_SYSTEM_FAILED;
    TRY(opencl_pick(&survey, number, &card, error));
    *description = card.description;
    return STATUS_OK;
}

static bool run_errand(char **arguments)
{
    if (!arguments[0])
        return false;
    if (arguments[1])
        return opencl_compile_errand(arguments[0], arguments[1]);
    struct opencl_survey survey;
    opencl_survey(&survey);
    return write(ANSWER_DESCRIPTOR, &survey, sizeof survey) == (ssize_t)sizeof survey;
}

const struct backend opencl_backend = {.name = "opencl",
                                       .typical = OPENCL_TYPICAL,
                                       .list = list_cards,
                                       .describe = describe_card,
                                       .open = opencl_open,
                                       .run_errand = run_errand};
