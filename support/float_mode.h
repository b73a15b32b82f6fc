/* The rounding direction, flushing to zero and traps, which each thread has for itself and passes
 * to those that it starts. A library built with -ffast-math changes them as it loads. */
#ifndef SUPPORT_FLOAT_MODE_H
#define SUPPORT_FLOAT_MODE_H

#include <fenv.h>

/* Sets IEEE 754's defaults, on which the same bits rest, and returns the mode as it was. */
static inline femode_t float_mode_reset(void)
{
    femode_t previous;
    fegetmode(&previous);
    fesetmode(FE_DFL_MODE);
    return previous;
}

static inline void float_mode_restore(femode_t previous)
{
    fesetmode(&previous);
}

#endif
