/* A back end finds and opens the devices of one programming interface. To add one, give it a
 * folder that defines this table and struct device_ops, and list it in registry/discovery.c.
 *
 * If it needs its own code, add a target under numerics/targets/ and to meson/kernels. Then run
 * build/tests/devices/test_conformance DEVICE on it, which also checks a real card. */
#ifndef DEVICES_BACKEND_H
#define DEVICES_BACKEND_H

#include "devices/description.h"

struct backend {
    /* Its devices are called "NAME:0", "NAME:1" and so on. The host's back end also has "NAME". */
    const char *name;

    /* Of a device that cannot be asked, such as one in a machine file. */
    struct capabilities typical;

    /* Appends its devices. A missing or broken driver is no failure, but leaves a note. */
    status (*list)(enum discovery_depth, double deadline, struct inventory *, orch_error *);

    /* Only where the numbers name parts of the one device that is listed: how many there are. */
    int parts;

    /* Only where a number may name something that is not listed. */
    status (*describe)(int number, struct device_description *, orch_error *);

    /* The options' deadline has been resolved. */
    status (*open)(int number, const struct device_options *, struct device **, orch_error *);

    /* Optional: work that may crash or hang, done in the helper program. `arguments` end with
     * NULL. */
    bool (*run_errand)(char **arguments);
};

enum { NO_NUMBER = -1 }; /* the number of the device that is called by the bare name */

#endif
