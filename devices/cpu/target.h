/* Which of a module's compilations this CPU runs. */
#ifndef DEVICES_CPU_TARGET_H
#define DEVICES_CPU_TARGET_H

#include "devices/module.h"
#include "support/status.h"

/* The one that ORCHESTRATE_CPU names, or else the widest that the CPU has and that passes the check
 * below. STATUS_BAD_INPUT if the variable names another. */
status cpu_choose_target(enum cpu_target *target, orch_error *error);

/* Whether a target's check kernel gives the scalar one's bits in every tier, in whole vectors and
 * in every part of one. The CPU must have the target. */
bool cpu_target_agrees(const struct module *check, enum cpu_target target);

#endif
