/* Spreads the host's share of set-up over all the cores that the process may use, whichever the
 * calling thread is bound to. Threads last for one call, and little work gets none.
 *
 * Items run in no order, so each must write only its own results. A cost is the time of an item or
 * a cell in nanoseconds, to within a factor of a few. */
#ifndef ORCHESTRATOR_BOXES_PARALLEL_H
#define ORCHESTRATOR_BOXES_PARALLEL_H

#include "orchestrator/boxes/grid.h"
#include "support/status.h"

/* Does items `first` up to `end`. */
typedef status parallel_work(void *context, int64_t first, int64_t end, orch_error *error);

/* Of several failures, returns that of the lowest item, as a loop would. */
status parallel_for(int64_t count, double cost, parallel_work *work, void *context,
                    orch_error *error);

/* Does row number `row` of a region, which starts at the cell `first`. */
typedef status parallel_row_work(void *context, int64_t row, const int first[3], orch_error *error);

status parallel_rows(const orch_region *region, double cell_cost, parallel_row_work *work,
                     void *context, orch_error *error);

/* How many threads parallel_for would use. */
int parallel_threads(int64_t count, double cost);

/* For the whole process: the most threads that later calls use, or 0 for all its cores. */
void parallel_limit_threads(int threads);

/* Makes every later call use this many threads, however little its work; 0 undoes that. */
void parallel_force_threads(int threads);

#endif
