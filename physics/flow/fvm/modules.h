/* The kernel modules of the finite-volume solver, which physics/fvm/meson.build lists. */
#ifndef PHYSICS_FLOW_FVM_MODULES_H
#define PHYSICS_FLOW_FVM_MODULES_H

#include "devices/module.h"

extern const struct module fvm_step_module, fvm_edge_module, fvm_view_module;
extern const struct module fvm_spectral_module, fvm_refine_module, fvm_load_module;

#endif
