/* The cumulant collision: what it does to one cell, and the flows that only it can carry. */
#include "physics/flow/lbm/layout.h"
#include "tests/physics/flow/lbm/scenes.h"

static struct problem cumulant_problem(int x, int y, int z, double tau)
{
    struct problem problem = lattice_problem(x, y, z, tau);
    problem.lbm.collision = LBM_CUMULANT;
    return problem;
}

/* Of the populations of the first cell, made up to a density of 1, about a velocity. `axes` has a
 * letter for each factor. */
static double moment(const struct view_copy *state, const double about[3], const char *axes)
{
    const int directions = state->components;
    double density = 0, sum = 0;
    for (int direction = 0; direction < directions; direction++)
        density += view_copy_at(state, direction, 0, 0, 0);
    for (int direction = 0; direction < directions; direction++) {
        double term = view_copy_at(state, direction, 0, 0, 0) +
                      (1 - density) * lattice_weight(directions, direction);
        for (const char *axis = axes; *axis; axis++)
            term *= lattice_velocity(direction, *axis - 'x') - about[*axis - 'x'];
        sum += term;
    }
    return sum;
}

/* Isserlis: a Gaussian's central moment is the sum over all pairings of their covariances. */
static double pairings(const struct view_copy *state, const double mean[3], const char *axes)
{
    double sum = *axes ? 0 : 1;
    for (int other = 1; *axes && axes[other]; other++) {
        char rest[8] = "";
        memcpy(rest, axes + 1, (size_t)other - 1);
        memcpy(rest + other - 1, axes + other + 1, strlen(axes + other + 1));
        sum += moment(state, mean, (char[]){axes[0], axes[other], 0}) * pairings(state, mean, rest);
    }
    return sum;
}

/* In a periodic box of one cell, a step is the collision alone. */
static void check_one_collision(int dimensions)
{
    const double tau = 0.6, force[3] = {1e-3, -2e-3, 3e-3}, origin[3] = {0};
    struct problem problem = cumulant_problem(1, 1, dimensions - 2, tau);
    memcpy(problem.force.constant, force, sizeof(double) * dimensions);
    discretise(&problem);
    struct run run = run_start(&problem, TIER_F64);
    const struct view_copy before = run_export_all(&run, SOLVER_STATE);
    for (int direction = 0; direction < before.components; direction++)
        ((double *)before.values)[direction] =
            0.3 * lattice_weight(before.components, direction) * sin(direction * direction);
    run_import(&run, &before, 0);
    run_steps(&run, 1);
    const struct view_copy after = run_export_all(&run, SOLVER_STATE);

    double velocity[3] = {0}, mean[3] = {0}, squeeze = -dimensions / 3.0, trace = 0;
    for (int axis = 0; axis < dimensions; axis++) {
        const char once[] = {(char)('x' + axis), 0}, twice[] = {once[0], once[0], 0};
        velocity[axis] = moment(&before, origin, once);
        mean[axis] = moment(&after, origin, once);
        assert_near(mean[axis], velocity[axis] + force[axis], 1e-15);
        squeeze += moment(&before, velocity, twice);
        trace += moment(&after, mean, twice);
    }
    assert_near(trace, dimensions / 3.0, 1e-15);
    const double kept = 1 - 1 / (tau + 500 * squeeze * squeeze);
    assert_near(moment(&after, mean, "xy") / moment(&before, velocity, "xy"), kept, 1e-11);
    assert_near(moment(&after, mean, "xx") - moment(&after, mean, "yy"),
                kept * (moment(&before, velocity, "xx") - moment(&before, velocity, "yy")), 1e-14);
    for (int index = 0; index < after.components; index++) {
        char axes[8] = "";
        for (int axis = 0, digits = index; axis < dimensions; axis++, digits /= 3)
            memset(axes + strlen(axes), 'x' + axis, (size_t)(digits % 3));
        assert_near(moment(&after, mean, axes), pairings(&after, mean, axes), 1e-15);
    }
    free(before.values);
    free(after.values);
    run_free(&run);
}

static void a_collision_relaxes_the_shear_and_leaves_no_higher_cumulant(void **state)
{
    (void)state;
    check_one_collision(2);
    check_one_collision(3);
}

static double largest_deviation(const struct run *run, const double velocity[3])
{
    const struct view_copy flow = run_export_all(run, SOLVER_FIELDS);
    const int *size = flow.region.size;
    double largest = 0;
    for (int cell = 0; cell < region_cells(&flow.region); cell++)
        for (int axis = 0; axis < 3; axis++) {
            const double off = view_copy_at(&flow, axis, cell % size[0], cell / size[0] % size[1],
                                            cell / size[0] / size[1]) -
                               velocity[axis];
            assert_true(isfinite(off));
            largest = fmax(largest, fabs(off));
        }
    free(flow.values);
    return largest;
}

/* At a Reynolds number of 1e5 for each cell, obliquely in a periodic box or along a tunnel. */
static void noise_in_a_fast_stream_dies(void **state)
{
    (void)state;
    const double noise = 1e-4;
    for (int trial = 0; trial < 4; trial++) {
        const bool tunnel = trial % 2, deep = trial / 2;
        struct problem problem = cumulant_problem(32, deep ? 8 : 24, deep ? 7 : 0, 0.500003);
        const struct field stream = {
            .constant = {tunnel ? 0.1 : 0.08, tunnel ? 0 : 0.05, !tunnel && deep ? 0.03 : 0}};
        problem.initial.velocity = stream;
        problem.initial.noise = noise;
        if (tunnel) {
            set_ends(&problem, 0, BOUNDARY_INLET, BOUNDARY_OUTLET);
            set_ends(&problem, 1, BOUNDARY_SLIP, BOUNDARY_SLIP);
            problem.boundaries[0][0].velocity = stream;
        }
        discretise(&problem);
        struct run run = run_start(&problem, TIER_F32);
        run_steps(&run, tunnel ? 3000 : 13000); /* sound cannot leave a box */
        assert_near(largest_deviation(&run, stream.constant), 0, noise / 2);
        run_free(&run);
    }
}

/* Without the limiter, the corner that the lid leaves blows up within 1000 steps. */
static void a_cavity_stays_slower_than_its_lid_at_any_viscosity(void **state)
{
    (void)state;
    for (int depth = 0; depth <= 1; depth++) {
        struct problem problem = cumulant_problem(32, 32, depth, 0.50001);
        set_ends(&problem, 0, BOUNDARY_WALL, BOUNDARY_WALL);
        set_ends(&problem, 1, BOUNDARY_WALL, BOUNDARY_WALL);
        problem.boundaries[1][1].velocity.constant[0] = 0.1;
        discretise(&problem);
        struct run run = run_start(&problem, TIER_F32);
        run_steps(&run, 3000);
        assert_near(largest_deviation(&run, (double[3]){0}), 0, 0.1);
        run_free(&run);
    }
}

/* Corner links meet the lid and a slip wall at once, and must still feel the lid. */
static void shear_between_slip_walls_is_linear(void **state)
{
    (void)state;
    enum { HEIGHT = 6, DEPTH = 3 };
    struct problem problem = cumulant_problem(2, HEIGHT, DEPTH, 0.9);
    set_ends(&problem, 1, BOUNDARY_WALL, BOUNDARY_WALL);
    set_ends(&problem, 2, BOUNDARY_SLIP, BOUNDARY_SLIP);
    problem.boundaries[1][1].velocity.constant[0] = 1e-4 * HEIGHT;
    discretise(&problem);
    struct run run = run_start(&problem, TIER_F64);
    run_steps(&run, 1000);
    const struct view_copy flow = run_export_all(&run, SOLVER_FIELDS);
    for (int y = 0; y < HEIGHT; y++)
        for (int z = 0; z < DEPTH; z++)
            assert_near(view_copy_at(&flow, FIELD_UX, 0, y, z), 1e-4 * (y + 0.5), 1e-10);
    free(flow.values);
    run_free(&run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_collision_relaxes_the_shear_and_leaves_no_higher_cumulant),
        cmocka_unit_test(noise_in_a_fast_stream_dies),
        cmocka_unit_test(a_cavity_stays_slower_than_its_lid_at_any_viscosity),
        cmocka_unit_test(shear_between_slip_walls_is_linear),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
