/* What is left of the memory that the process may map, under `ulimit -v`, `ulimit -d` or a kernel
 * that does not overcommit. */
#ifndef DEVICES_ADDRESS_SPACE_H
#define DEVICES_ADDRESS_SPACE_H

#include <stddef.h>

#include "support/status.h"

/* Bytes, from 0; infinite without a limit. It leaves out a reserve for the run's own threads, and
 * for libraries that crash or hang when an allocation fails. */
double address_space_left(void);

/* STATUS_BAD_INPUT, with advice, if the limits leave too little to begin with. */
status address_space_check(orch_error *error);

/* What a new thread maps, unless it asks for another size. */
size_t default_stack_bytes(void);

#endif
