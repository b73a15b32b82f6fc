#include "orchestrator/plan/coarse_grids.h"

#include <string.h>

/* From each grid to the next. Under 1.3 the differences drown in noise, and beyond 2 in all the
 * coarsest grid seldom resolves the case. In 3-D these add a quarter to the work, or less. */
static const double steps_in_spacing[COARSE_GRIDS] = {1.5, 4.0 / 3};

static double cell_steps(const struct run_case *run_case)
{
    return (double)grid_cells(&run_case->system.grid) * (double)run_case->schedule.steps;
}

/* Returns its cell steps. */
static double choose_grid(struct request *request, struct coarse_grid *grid)
{
    const orch_options *options = &request->options;
    const struct case_source source = {request->case_path, options->case_text,
                                       options->overrides, options->override_count,
                                       request->models,    grid->asked};
    struct run_case coarse;
    if (case_read(&source, &coarse, &request->warnings, &grid->failure) != STATUS_OK)
        return 0;
    *grid = (struct coarse_grid){grid->asked, coarse.coarsening, .steps = coarse.schedule.steps};
    memcpy(grid->cells, coarse.system.grid.cells, sizeof grid->cells);
    const double work = cell_steps(&coarse);
    case_free(&coarse);
    return work;
}

void coarse_grids_choose(const struct run_case *run_case, struct request *request,
                         struct grid_study *study)
{
    study->asked = request->options.grid_study;
    double finer = 1;
    for (int index = 0; study->asked && index < COARSE_GRIDS; index++) {
        struct coarse_grid *grid = &study->grids[index];
        grid->asked = finer * steps_in_spacing[index];
        const double work = choose_grid(request, grid);
        if (grid->ratio > 0 && grid->ratio < 1.1 * finer) {
            grid->ratio = 0;
            error_set(&grid->failure, "the case has too few cells");
        }
        if (grid->ratio > 0)
            study->work += work / cell_steps(run_case);
        else
            orch_warn(&request->warnings, "the grid study has no grid %.2g times as coarse: %s",
                      grid->asked, grid->failure.message);
        finer = grid->ratio > 0 ? grid->ratio : grid->asked;
    }
}
