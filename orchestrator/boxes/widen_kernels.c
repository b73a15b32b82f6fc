/* Any tier's values as doubles. Every split window passes through this, so it is vectorised. */
#include "numerics/dialect.h"
#include "numerics/widen.h"
#include "orchestrator/boxes/convert_arguments.h"

KERNEL(widen, struct convert_arguments)
{
    store(args->to, at.x, load_widened(args->from, args->from_storage, at.x, at), at);
}

KERNEL_TABLE(KERNEL_ENTRY(widen))
