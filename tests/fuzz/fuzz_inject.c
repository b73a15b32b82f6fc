/* Any bytes as an --inject, aimed at a case with bodies. */
#include "tests/fuzz/harness.h"

#include "orchestrator/lanes/drill.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct error error;
    struct drill drill;
    char *text = strndup((const char *)bytes, size);
    if (text && drill_parse(text, &drill, &error) == STATUS_OK) {
        struct flow_case flow_case = good_case(channel, NULL);
        const struct problem *problem = &flow_case.problem;
        if (drill_check(&drill, problem, flow_case.steps, TIER_F32, &error) == STATUS_OK) {
            assert_in_range(drill.step, 0, flow_case.steps);
            assert_in_range(drill.bit, 0, 31);
            for (int axis = 0; axis < 3; axis++)
                assert_in_range(drill.cell[axis], 0, problem->grid.cells[axis] - 1);
        }
        case_free(&flow_case);
    }
    free(text);
    return 0;
}
