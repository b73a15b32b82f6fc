/* Any text as a waveform, and as a formula in t. The parts of one that separates are formulas. */
#include <stdlib.h>
#include <string.h>

#include "support/separation.h"
#include "support/waveform.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void check_parts(const struct separation *parts)
{
    for (int index = 0; index < parts->count; index++) {
        struct formula *time = NULL;
        orch_error error;
        if (formula_create_in_time(parts->products[index].time, &time, &error) == STATUS_OK &&
            !formula_is_constant(time))
            abort();
        formula_free(time);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char *text = strndup((const char *)bytes, size);
    struct formula *formula = NULL;
    struct separation parts = {0};
    struct waveform *waveform = NULL;
    orch_error error;
    if (formula_create_in_time(text, &formula, &error) == STATUS_OK &&
        formula_separate(formula, &parts, &error) == STATUS_OK)
        check_parts(&parts);
    if (waveform_parse("", text, &waveform, &error) == STATUS_OK)
        (void)waveform_at(waveform, 1.5);
    separation_free(&parts);
    formula_free(formula);
    free(waveform);
    free(text);
    return 0;
}
