#include "orchestrator/outcome/findings.h"

#include <stdlib.h>

#include "support/json.h"

int weakest_field(const struct system *system, const struct field_comparison *fields)
{
    int weakest = -1;
    for (int index = 0; index < system->field_count; index++) {
        const orch_field *field = &system->fields[index];
        if (!field->about_mean && !system->groups[field->group].derived &&
            (weakest < 0 || fields[index].digits < fields[weakest].digits))
            weakest = index;
    }
    return weakest < 0 ? 0 : weakest;
}

json_t *field_comparison_json(const struct field_comparison *field)
{
    return json_pack("{s:o, s:o, s:o, s:o}", "largest", json_figure(field->largest), "rms",
                     json_figure(field->rms), "cell", json_integers(field->cell, 3), "digits",
                     json_figure(field->digits));
}

struct field_comparison field_comparison_from_json(const json_t *json)
{
    struct field_comparison field = {json_figure_at(json, "largest"), json_figure_at(json, "rms"),
                                     .digits = json_figure_at(json, "digits")};
    json_read_integers(json_at(json, "cell"), field.cell, 3);
    return field;
}

void findings_free(struct findings *findings)
{
    free(findings->noise.averages);
    free(findings->noise.samples);
}
