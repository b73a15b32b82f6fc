#include "tests/physics/flow/fvm/cases.h"

#include "physics/flow/fvm/fvm.h"

struct problem fvm_problem(int x, int y, int z, double spacing, double viscosity)
{
    return (struct problem){.solver = &fvm_solver,
                            .grid = {.dimensions = z ? 3 : 2,
                                     .cells = {x, y, z ? z : 1},
                                     .origin = {0, 0, z ? 0 : -0.5},
                                     .spacing = {spacing, spacing, z ? spacing : 1},
                                     .periodic = {true, true, true},
                                     .mirror_axis = NO_AXIS},
                            .viscosity = viscosity,
                            .density = 1,
                            .reference.speed = 1,
                            .fvm = {.cfl = 0.5, .transform = FVM_PORTABLE}};
}

struct problem fvm_cavity(int cells, double viscosity)
{
    struct problem problem = fvm_problem(cells, cells, 0, 1.0 / cells, viscosity);
    set_ends(&problem, 0, BOUNDARY_WALL, BOUNDARY_WALL);
    set_ends(&problem, 1, BOUNDARY_WALL, BOUNDARY_WALL);
    problem.boundaries[1][1].velocity.constant[0] = 1;
    return problem;
}

static struct problem oblong_cavity(void)
{
    struct problem problem = fvm_cavity(19, 0.01);
    problem.grid.cells[1] = 13;
    problem.grid.spacing[1] = 0.08;
    problem.force.constant[1] = -2;
    return problem;
}

static struct problem stirred_box(void)
{
    struct problem problem = fvm_problem(13, 8, 7, 0.1, 0.01);
    problem.grid.spacing[2] = 0.15;
    problem.force.constant[2] = 0.3;
    set_formula(&problem.initial.velocity, 0, "0.5*sin(2*pi*y/0.8)");
    return problem;
}

static struct problem channel_with_bodies(void)
{
    struct problem problem = fvm_problem(29, 14, 0, 0.1, 0.05);
    set_ends(&problem, 0, BOUNDARY_INLET, BOUNDARY_OUTLET);
    set_ends(&problem, 1, BOUNDARY_WALL, BOUNDARY_SLIP);
    set_formula(&problem.boundaries[0][0].velocity, 0, "0.4*sqrt(y)");
    problem.boundaries[0][0].velocity.constant[1] = 0.05;
    problem.boundaries[0][0].ramp = 0.3;
    problem.boundaries[0][1].pressure = 1e5;
    const struct body bodies[] = {
        {"rotor", SHAPE_CYLINDER, .spin = {0, 0, 1.5}, .has_center = true, .center = {1.03, 0.72},
         .radius = 0.33, .axis = 2},
        {"step", SHAPE_BOX, .min = {-1, -1, -1}, .max = {0.42, 0.23, 1}},
    };
    set_bodies(&problem, bodies, COUNT_OF(bodies));
    return problem;
}

static struct problem implicit_duct(void)
{
    struct problem problem = fvm_problem(9, 6, 11, 0.1, 0.3);
    problem.fvm.implicit_diffusion = true;
    set_ends(&problem, 0, BOUNDARY_SLIP, BOUNDARY_WALL);
    set_ends(&problem, 1, BOUNDARY_WALL, BOUNDARY_WALL);
    set_ends(&problem, 2, BOUNDARY_OUTLET, BOUNDARY_INLET);
    set_formula(&problem.boundaries[1][1].velocity, 0, "x*(0.9-x)");
    problem.boundaries[2][1].velocity.constant[2] = -0.5;
    return problem;
}

static struct problem sphere_between_outlets(void)
{
    struct problem problem = fvm_problem(10, 12, 9, 0.1, 0.05);
    set_ends(&problem, 0, BOUNDARY_WALL, BOUNDARY_WALL);
    set_ends(&problem, 1, BOUNDARY_OUTLET, BOUNDARY_OUTLET);
    problem.boundaries[1][0].pressure = 1;
    const struct body sphere = {"ball",
                                SHAPE_SPHERE,
                                .spin = {1, 0.5, -1},
                                .has_center = true,
                                .center = {0.47, 0.55, 0.41},
                                .radius = 0.29};
    set_bodies(&problem, &sphere, 1);
    return problem;
}

static struct problem corner_of_outlets(void)
{
    struct problem problem = fvm_problem(11, 16, 0, 0.1, 0.1);
    problem.fvm.implicit_diffusion = true;
    set_ends(&problem, 0, BOUNDARY_OUTLET, BOUNDARY_OUTLET);
    set_ends(&problem, 1, BOUNDARY_WALL, BOUNDARY_OUTLET);
    problem.boundaries[0][0].pressure = 0.1;
    return problem;
}

static struct problem rock(void)
{
    enum { EDGE = 8, CELLS = EDGE * EDGE * EDGE };
    struct problem problem = fvm_problem(EDGE, EDGE, EDGE, 0.1, 0.05);
    uint8_t solid[CELLS];
    unsigned short seed[3] = {4, 5, 6};
    for (int cell = 0; cell < CELLS; cell++)
        solid[cell] = erand48(seed) < 0.3;
    set_voxels(&problem, solid);
    problem.force.constant[0] = 3;
    return problem;
}

static struct problem kolmogorov(void)
{
    struct problem problem = fvm_problem(16, 12, 0, 0.1, 0.01);
    set_formula(&problem.force, 0, "sin(2*pi*y/1.2)+cos(2*pi*x/1.6)");
    return problem;
}

struct problem fvm_scene(int index)
{
    static struct problem (*const makers[FVM_SCENES])(void) = {
        oblong_cavity,     stirred_box, channel_with_bodies, implicit_duct, sphere_between_outlets,
        corner_of_outlets, rock,        kolmogorov};
    struct problem problem = makers[index]();
    problem.initial.noise = 0.1;
    problem.initial.seed = 7;
    discretise(&problem);
    return problem;
}

double largest_of(const struct run *run, enum flow_field field)
{
    const struct view_copy fields = run_export_all(run, SOLVER_DIAGNOSTICS);
    double largest = 0;
    for (size_t index = 0; index < fields.bytes / tier_bytes(fields.tier); index++) {
        const double value = tier_get(fields.tier, fields.values, index);
        assert_true(isfinite(value));
        if (index / (size_t)fields.region.size[0] % FIELD_COUNT == field)
            largest = MAX(largest, fabs(value));
    }
    free(fields.values);
    return largest;
}

double largest_speed(const struct run *run)
{
    return sqrt(2 * largest_of(run, FIELD_ENERGY));
}

double state_gap(const struct run *one, const struct run *other)
{
    const struct view_copy a = run_export_all(one, SOLVER_STATE),
                           b = run_export_all(other, SOLVER_STATE);
    struct state_layout layout;
    fvm_solver.describe_state(one->solver->setup.problem, &layout);
    double largest = 0;
    for (size_t index = 0; index < a.bytes / tier_bytes(a.tier); index++) {
        const double gap = tier_get(a.tier, a.values, index) - tier_get(b.tier, b.values, index);
        assert_true(isfinite(gap));
        if (layout.components[index / (size_t)a.region.size[0] % (size_t)layout.count].compared)
            largest = MAX(largest, fabs(gap));
    }
    free(a.values);
    free(b.values);
    return largest;
}

struct run run_fork(const struct run *run, const struct problem *problem, orch_tier tier)
{
    const struct view_copy state = run_export_all(run, SOLVER_STATE);
    const size_t count = state.bytes / tier_bytes(state.tier);
    struct view_copy rounded = state;
    rounded.tier = tier;
    rounded.bytes = count * tier_bytes(tier);
    rounded.values = malloc(rounded.bytes);
    assert_non_null(rounded.values);
    for (size_t index = 0; index < count; index++)
        tier_set(tier, rounded.values, index, tier_get(state.tier, state.values, index));

    const struct run fork = run_create(problem, grid_box(&problem->grid), tier, "cpu",
                                       (struct device_options){.threads = 1});
    run_import(&fork, &rounded, run->solver->step);
    free(state.values);
    free(rounded.values);
    return fork;
}
