/* Any bytes as an --inject, aimed at a case with bodies. */
#include "tests/fuzz/harness.h"

#include "orchestrator/lanes/injection.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    orch_error error;
    struct injection injection;
    char *text = strndup((const char *)bytes, size);
    if (text && injection_parse(text, &injection, &error) == STATUS_OK) {
        struct read_case flow_case = good_case(channel, NULL);
        const struct problem *problem = &flow_case.problem;
        for (const struct flip *flip = injection.flips; flip < injection.flips + injection.count;
             flip++) {
            if (flip_check(flip, &flow_case.run.system, flow_case.steps, TIER_F32, true, &error) !=
                STATUS_OK)
                continue;
            assert_in_range(flip->step, 0, flow_case.steps);
            assert_in_range(flip->bit, 0, 31);
            for (int axis = 0; axis < 3; axis++)
                assert_in_range(flip->cell[axis], 0, problem->grid.cells[axis] - 1);
        }
        case_free(&flow_case.run);
    }
    free(text);
    return 0;
}
