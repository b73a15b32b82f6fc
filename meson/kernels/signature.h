/* Tells one build of the kernels from another, for whoever keeps measurements of them. */
#ifndef MESON_KERNELS_SIGNATURE_H
#define MESON_KERNELS_SIGNATURE_H

/* A hash of every kernel's CPU and GPU code, in hexadecimal. */
extern const char kernel_signature[];

#endif
