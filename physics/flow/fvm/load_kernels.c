/* From the fluxes of links to terms of their bodies' loads, in double precision whatever the
 * tier. */
#define DIALECT_SCALAR
#include "numerics/dialect.h"
#include "numerics/widen.h"
#include "physics/flow/fvm/arguments.h"

KERNEL(form_terms, struct term_arguments)
{
    const struct link_site *site = &args->sites[at.x].site;
    const real flux = load_widened(args->fluxes, args->storage, args->sites[at.x].link, at);
    const real force = mul(mul(args->unit, site->weight), add(flux, site->known_flux));
    const int next = (site->component + 1) % 3, last = (site->component + 2) % 3;
    double *term = args->terms + (int64_t)at.x * LOAD_VALUES;
    EACH (value, LOAD_VALUES)
        term[value] = 0;
    term[site->component] = force;
    term[3 + next] = mul(site->arm[last], force);
    term[3 + last] = negate(mul(site->arm[next], force));
}

KERNEL_TABLE(KERNEL_ENTRY(form_terms))
