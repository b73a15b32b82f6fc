/* Small flows with no symmetry, in which every boundary meets every other. */
#include "tests/physics/flow/lbm/scenes.h"

struct problem lattice_problem(int x, int y, int z, double tau)
{
    return (struct problem){.solver = &lbm_solver,
                            .grid = {.dimensions = z ? 3 : 2,
                                     .cells = {x, y, z ? z : 1},
                                     .spacing = {1, 1, 1},
                                     .periodic = {true, true, true},
                                     .mirror_axis = NO_AXIS},
                            .viscosity = (tau - 0.5) / 3,
                            .density = 1,
                            .dt = 1,
                            .lbm.magic = 3.0 / 16};
}

static struct body round_body(const char *name, enum body_shape shape, double x, double y, double z,
                              double radius)
{
    return (struct body){.name = name,
                         .shape = shape,
                         .has_center = true,
                         .center = {x, y, z},
                         .radius = radius,
                         .axis = 2};
}

static struct problem cavity(void)
{
    struct problem problem = lattice_problem(21, 18, 0, 0.6);
    problem.lbm.collision = LBM_BGK;
    set_ends(&problem, 0, BOUNDARY_SLIP, BOUNDARY_WALL);
    set_ends(&problem, 1, BOUNDARY_WALL, BOUNDARY_WALL);
    set_formula(&problem.boundaries[1][1].velocity, 0, "0.05 + 0.001*x");
    problem.boundaries[0][1].velocity.constant[1] = -0.03;
    return problem;
}

/* One cylinder spins; the other lies in the corner of a slip wall and the outlet. */
static struct problem wake(void)
{
    struct problem problem = lattice_problem(33, 20, 0, 0.56);
    problem.lbm.collision = LBM_REGULARIZED;
    set_ends(&problem, 0, BOUNDARY_INLET, BOUNDARY_OUTLET);
    set_ends(&problem, 1, BOUNDARY_WALL, BOUNDARY_SLIP);
    set_formula(&problem.boundaries[0][0].velocity, 0, "0.003*y");
    problem.boundaries[0][0].ramp = 8;
    problem.boundaries[0][1].pressure = 1e-3;
    struct body bodies[] = {round_body("rotor", SHAPE_CYLINDER, 10.2, 4.4, 0, 3.3),
                            round_body("bump", SHAPE_CYLINDER, 31.1, 19.2, 0, 2.6)};
    bodies[0].spin[2] = 0.01;
    set_bodies(&problem, bodies, 2);
    return problem;
}

static struct problem open_corners(void)
{
    struct problem problem = lattice_problem(16, 19, 0, 0.55);
    problem.lbm.smagorinsky = 0.2;
    set_formula(&problem.force, 0, "1e-4*sin(y)");
    problem.force.constant[1] = 2e-5;
    for (int axis = 0; axis < 2; axis++) {
        set_ends(&problem, axis, BOUNDARY_INLET, BOUNDARY_OUTLET);
        problem.boundaries[axis][0].velocity = (struct field){.constant = {0.04, 0.02}};
    }
    return problem;
}

static struct problem odd_box(void)
{
    struct problem problem = lattice_problem(37, 19, 23, 0.7);
    set_ends(&problem, 1, BOUNDARY_WALL, BOUNDARY_WALL);
    problem.boundaries[1][1].velocity = (struct field){.constant = {0.05, 0, -0.02}};
    struct body bodies[] = {round_body("ball", SHAPE_SPHERE, 17.3, 9.1, 11.7, 5.2),
                            round_body("seam", SHAPE_SPHERE, 1.1, 2.2, 21.6, 3.4)};
    memcpy(bodies[0].spin, (double[]){0.002, -0.004, 0.003}, sizeof bodies[0].spin);
    set_bodies(&problem, bodies, 2);
    return problem;
}

static struct problem duct(void)
{
    struct problem problem = lattice_problem(12, 9, 13, 0.53);
    problem.lbm.collision = LBM_REGULARIZED;
    problem.lbm.smagorinsky = 0.15;
    problem.force = (struct field){.constant = {1e-5, -2e-5, 3e-5}};
    set_ends(&problem, 0, BOUNDARY_OUTLET, BOUNDARY_INLET);
    set_ends(&problem, 1, BOUNDARY_SLIP, BOUNDARY_OUTLET);
    problem.boundaries[0][1].velocity = (struct field){.constant = {-0.05, 0.01, 0.01}};
    problem.boundaries[0][1].ramp = 5;
    return problem;
}

static struct problem rock(void)
{
    enum { X = 11, Y = 10, Z = 12 };
    struct problem problem = lattice_problem(X, Y, Z, 0.9);
    problem.lbm.collision = LBM_BGK;
    problem.lbm.smagorinsky = 0.1;
    set_formula(&problem.force, 2, "1e-5*x");
    set_ends(&problem, 0, BOUNDARY_SLIP, BOUNDARY_SLIP);
    set_ends(&problem, 1, BOUNDARY_SLIP, BOUNDARY_WALL);
    set_ends(&problem, 2, BOUNDARY_OUTLET, BOUNDARY_OUTLET);
    problem.boundaries[2][0].pressure = 2e-3;
    uint8_t solid[X * Y * Z];
    for (uint32_t cell = 0; cell < sizeof solid; cell++)
        solid[cell] = (cell * cell * 2654435761U >> 16) % 10 < 3;
    set_voxels(&problem, solid);
    return problem;
}

static struct problem torus(void)
{
    struct problem problem = lattice_problem(9, 8, 10, 0.8);
    set_formula(&problem.initial.pressure, 0, "1e-3*cos(2*pi*x/9)");
    return problem;
}

/* A ball lies across both seams, under a lid. */
static struct problem small_box(void)
{
    struct problem problem = lattice_problem(11, 9, 10, 0.505);
    set_ends(&problem, 1, BOUNDARY_SLIP, BOUNDARY_WALL);
    problem.boundaries[1][1].velocity = (struct field){.constant = {0.05, 0, -0.02}};
    struct body ball = round_body("seam", SHAPE_SPHERE, 1.1, 2.2, 8.6, 2.9);
    memcpy(ball.spin, (double[]){0.002, -0.004, 0.003}, sizeof ball.spin);
    set_bodies(&problem, &ball, 1);
    return problem;
}

struct problem scene(int index)
{
    enum { CUMULANT_SCENES = 4 }; /* the last ones */
    struct problem (*const builders[SCENES])(void) = {cavity, wake, open_corners, odd_box,
                                                      duct,   rock, torus,        open_corners,
                                                      duct,   rock, small_box};
    struct problem problem = builders[index]();
    if (index >= SCENES - CUMULANT_SCENES)
        problem.lbm.collision = LBM_CUMULANT;
    problem.initial.velocity.constant[0] = 0.01;
    problem.initial.noise = 0.005;
    problem.initial.seed = 7;
    discretise(&problem);
    return problem;
}
