#include "devices/link/check.h"

#include "devices/link/exchange.h"

enum { CHECK_BYTES = 2 * LINK_CHUNK_BYTES + 4099 };

status link_check(struct device *from, struct device *to, enum link_transport transport,
                  double *bytes_per_second, orch_error *error)
{
    struct link *link = NULL;
    TRY(link_open(from, to, transport, NULL, &link, error));
    *bytes_per_second = link_statistics(link).bytes_per_second;

    struct exchange exchange;
    status result = exchange_open(&exchange, from, to, CHECK_BYTES, error);
    if (result == STATUS_OK)
        result = exchange_verify(&exchange, link, 0, CHECK_BYTES, error);
    link_close(link);
    exchange_close(&exchange);
    return result;
}
