#include "commands/selftest/selftest.h"
#include "support/json.h"

void checklist_add(struct checklist *checklist, const char *device, const char *name,
                   enum check_verdict verdict, const char *detail)
{
    static const char *const words[CHECK_VERDICT_COUNT] = {"passed", "slow", "skipped", "failed"};
    orch_error skipped;
    if (verdict == CHECK_SKIPPED && checklist->strict) {
        error_set(&skipped, "not run, which --strict does not allow: %s", detail);
        detail = skipped.message;
        verdict = CHECK_FAILED;
    }
    checklist->counts[verdict]++;
    text_add(checklist->text, "%-8s %-7s %-24s %s\n",
             verdict == CHECK_FAILED ? "FAILED" : words[verdict], device, name, detail);
    json_array_append_new(checklist->checks,
                          json_pack("{ss ss ss so}", "name", name, "device", device, "verdict",
                                    words[verdict], "detail", json_text(detail)));
}

status checklist_settle(struct checklist *checklist, const char *device, const char *name,
                        status result, const orch_error *detail)
{
    checklist_add(checklist, device, name, result == STATUS_OK ? CHECK_PASSED : CHECK_FAILED,
                  detail->message);
    return result == STATUS_DEVICE_LOST ? result : STATUS_OK;
}
