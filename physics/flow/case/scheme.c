/* The solver, its options and its time step. */
#include <string.h>

#include "physics/flow/case/reader.h"
#include "physics/flow/solver/solver.h"
#include "support/common.h"

enum { MAX_SOLVERS = 16 };

static const char *const collisions[] = {"trt", "bgk", "regularized", "cumulant", "auto", NULL};

static status read_solver(struct reader *reader)
{
    const char *names[MAX_SOLVERS + 1] = {NULL};
    for (int i = 0; i < MAX_SOLVERS && solvers[i]; i++)
        names[i] = solvers[i]->name;
    int index = 0;
    TRY(read_choice(reader, "solver", names, &index));
    reader->problem->solver = solvers[index];
    return STATUS_OK;
}

static status read_lbm(struct reader *reader)
{
    struct problem *problem = reader->problem;
    int collision = LBM_AUTO;
    TRY(read_choice(reader, "lbm.collision", collisions, &collision));
    problem->lbm.collision = (enum lbm_collision)collision;
    problem->lbm.magic = 3.0 / 16;
    TRY(read_number(reader, "lbm.magic", POSITIVE, &problem->lbm.magic));
    TRY(read_number(reader, "lbm.smagorinsky", (struct range){0, 1}, &problem->lbm.smagorinsky));
    TRY(read_optional_number(reader, "lbm.velocity", POSITIVE, &problem->lbm.velocity));
    return read_optional_number(reader, "lbm.tau", (struct range){0.5, INFINITY, .above = true},
                                &problem->lbm.tau);
}

static status read_fvm(struct reader *reader)
{
    static const char *const transforms[] = {"fft", "dense", "portable", NULL};
    static const char *const products[] = {"full", "tf32", NULL};
    static const char *const diffusions[] = {"explicit", "implicit", NULL};
    struct problem *problem = reader->problem;
    int transform = FVM_FFT, product = 0, diffusion = 0;
    TRY(read_choice(reader, "fvm.transform", transforms, &transform));
    TRY(read_choice(reader, "fvm.matmul", products, &product));
    TRY(read_choice(reader, "fvm.diffusion", diffusions, &diffusion));
    problem->fvm.transform = (enum fvm_transform)transform;
    problem->fvm.tf32 = product == 1;
    problem->fvm.implicit_diffusion = diffusion == 1;
    problem->fvm.cfl = is_given(reader, "time.dt") ? 0 : 0.5;
    return read_optional_number(reader, "fvm.cfl", POSITIVE, &problem->fvm.cfl);
}

/* Keys of another solver do not count, so that one file runs under either. */
static status check_time_step(struct reader *reader)
{
    static const char *const keys[] = {"time.dt", "lbm.tau", "lbm.velocity", "fvm.cfl"};
    const struct problem *problem = reader->problem;
    const char *solver = problem->solver->name, *named = NULL;
    for (int i = 0; i < COUNT_OF(keys); i++) {
        if (!is_given(reader, keys[i]) || (i > 0 && strncmp(keys[i], solver, strlen(solver)) != 0))
            continue;
        if (named)
            return REFUSE_KEY(reader, later_key(reader, keys[i], named),
                              "%s and %s both set the time step. Keep one of them.", named,
                              keys[i]);
        named = keys[i];
    }
    if (problem->reference.speed == 0 && problem->dt == 0 && problem->lbm.tau == 0)
        return REFUSE_KEY(
            reader, "reference",
            "nothing moves at the start, so no speed sets the time step. Give the speed that you "
            "expect as reference.velocity, or give lbm.tau or time.dt.");
    return STATUS_OK;
}

/* read_fluid has looked at the cell centres, but a staggered solver samples vectors on faces. */
static status check_staggered_points(struct reader *reader)
{
    const struct problem *problem = reader->problem;
    struct state_layout layout;
    problem->solver->describe_state(problem, &layout);
    bool checked[3] = {false};
    for (int i = 0; i < layout.count; i++) {
        const int axis = layout.components[i].stagger;
        if (axis == NO_AXIS || checked[axis])
            continue;
        checked[axis] = true;
        struct point_set faces = grid_centres(&problem->grid);
        faces.first[axis] = 0;
        faces.count[axis]++;
        struct field force = {0}, velocity = {0};
        force.formula[axis] = problem->force.formula[axis];
        velocity.formula[axis] = problem->initial.velocity.formula[axis];
        struct field_range range;
        TRY(measure_field(reader, "fluid.force", &force, &faces, &range));
        TRY(measure_field(reader, "initial.velocity", &velocity, &faces, &range));
    }
    return STATUS_OK;
}

/* The resolved case names what the solver chose. One that has no collision leaves the first. */
static status note_choices(struct reader *reader)
{
    struct problem *problem = reader->problem;
    if (problem->lbm.collision == LBM_AUTO)
        problem->lbm.collision = LBM_TRT;
    return config_put_string(reader->settings->resolved, "lbm.collision",
                             collisions[problem->lbm.collision], reader->error);
}

static status discretise(struct reader *reader)
{
    struct problem *problem = reader->problem;
    const char *blame = NULL;
    const status result =
        problem->solver->discretise(problem, &blame, reader->warnings, reader->error);
    if (result == STATUS_BAD_INPUT)
        setting_blame(reader->root, blame ? blame : "", reader->error);
    TRY(result);
    if (!isnormal(problem->discrete.dt))
        return REFUSE_KEY(reader, "fluid.viscosity",
                          "the time step comes out as %g. Check the case's units.",
                          problem->discrete.dt);
    TRY(note_choices(reader));
    return check_staggered_points(reader);
}

status read_scheme(struct reader *reader)
{
    reader->problem->first_defaults = reader->settings->first_defaults;
    TRY(read_solver(reader));
    reader->problem->reference.fastest = reader->problem->reference.speed;
    TRY(read_reference(reader));
    TRY(read_lbm(reader));
    TRY(read_fvm(reader));
    TRY(read_optional_number(reader, "time.dt", POSITIVE, &reader->problem->dt));
    TRY(check_time_step(reader));
    return discretise(reader);
}
