/* What the commands about the machine share. */
#ifndef COMMANDS_HARDWARE_HARDWARE_H
#define COMMANDS_HARDWARE_HARDWARE_H

#include "commands/command.h"
#include "devices/calibration/machine.h"

enum freshness {
    AS_OPTIONS_SAY, /* from --machine, the cache or the probes */
    AND_NAMED_ONLY, /* likewise, with the devices that are used only if they are named */
    AFRESH,         /* probed now; --machine is refused */
    AFRESH_AND_THOROUGH,
};

/* The devices that --devices names, or all. Hands it to `show`, and frees it. */
status hardware_show(struct command *command, enum freshness freshness,
                     status (*show)(struct command *, const struct machine *, const void *context),
                     const void *context);

#endif
