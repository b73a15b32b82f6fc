/* Every transport that can join two devices must deliver every byte. */
#include <stdio.h>

#include "commands/selftest/selftest.h"
#include "devices/link/check.h"

status selftest_links(struct checklist *checklist, struct device *from, struct device *to)
{
    for (enum link_transport transport = LINK_HOST; transport > LINK_AUTO; transport--) {
        if (!link_can_join(transport, &from->capabilities, &to->capabilities))
            continue;
        char name[64];
        snprintf(name, sizeof name, "link %s to %s", link_transport_name(transport), to->id);
        orch_error detail;
        if (!link_transport_is_installed(transport, &detail)) {
            /* No run needs it on a lone card, so it is not demanded there. */
            if (from != to || !checklist->strict)
                checklist_add(checklist, from->id, name, CHECK_SKIPPED, detail.message);
            continue;
        }
        double bytes_per_second = 0;
        const status result = link_check(from, to, transport, &bytes_per_second, &detail);
        if (result == STATUS_OK)
            error_set(&detail, "every byte arrived, at %.1f GB/s", 1e-9 * bytes_per_second);
        TRY(checklist_settle(checklist, from->id, name, result, &detail));
    }
    return STATUS_OK;
}
