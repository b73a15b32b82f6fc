/* `orchestrate plan`. */
#include "commands/command.h"
#include "orchestrator/plan/describe.h"
#include "report/json.h"
#include "report/text.h"

static status plan_and_tell(struct plan *plan, struct outline *outline, struct text *advice,
                            struct command *command)
{
    orch_error *error = &command->error;
    TRY(plan_read(plan, &command->request, error));
    TRY(plan_place(plan, &command->request, NULL, error));
    if (plan_only_serves(plan))
        return STATUS_OK;

    struct lane_figures figures[MAX_MEMBERS];
    struct forecast forecast;
    TRY(plan_forecast(plan, figures, &forecast, error));
    TRY(plan_tier_advice(plan, advice, error));
    TRY(plan_outline(plan, figures, outline, error));
    outline->advice = advice->characters;
    plan_add_json(outline, &forecast, command->json);
    plan_text(outline, &forecast, &command->text);
    return STATUS_OK;
}

status command_plan(struct command *command)
{
    struct plan *plan = calloc(1, sizeof *plan);
    if (!plan)
        return OUT_OF_MEMORY(&command->error);
    struct outline outline = {0};
    struct text advice = {0};
    const status result = plan_and_tell(plan, &outline, &advice, command);
    outline_free(&outline);
    text_free(&advice);
    plan_free(plan, result, &command->error);
    free(plan);
    return result;
}
