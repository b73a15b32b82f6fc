#include "physics/particles/case.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "physics/geometry/vector.h"
#include "physics/particles/start.h"
#include "support/case_settings.h"
#include "support/common.h"
#include "support/encoding.h"
#include "support/files.h"
#include "support/history.h"

const char *const particle_keys[] = {"particles.potential",
                                     "particles.kappa",
                                     "particles.cutoff",
                                     "particles.count",
                                     "particles.density",
                                     "particles.lattice",
                                     "particles.temperature",
                                     "particles.seed",
                                     "particles.file",
                                     "particles.box",
                                     "time.dt",
                                     "time.equilibrate",
                                     "output.trajectory",
                                     NULL};

/* Beyond these, floats could not hold the squares and the steps. */
static const struct range moderate = {1e-9, 1e9}, temperatures = {0, 1e12};
static const double farthest_fraction = 1e6;

static status require(orch_settings *settings, const char *key, const char *example,
                      orch_error *error)
{
    return setting_require(config_root(settings->given), key, example, error);
}

static status refuse_if_given(orch_settings *settings, const char *key, const char *why,
                              orch_error *error)
{
    return setting_find(config_root(settings->given), key)
               ? orch_refuse(settings, key, error, "%s does not apply: %s. Remove it.", key, why)
               : STATUS_OK;
}

double pair_energy(const struct particle_case *particles, double distance)
{
    const double sixth = pow(distance, -6);
    return particles->potential == YUKAWA ? exp(-particles->kappa * distance) / distance
                                          : 4 * sixth * (sixth - 1);
}

double pair_force(const struct particle_case *particles, double distance)
{
    const double sixth = pow(distance, -6);
    return particles->potential == YUKAWA
               ? pair_energy(particles, distance) * (particles->kappa + 1 / distance)
               : 24 * sixth * (2 * sixth - 1) / distance;
}

static status read_potential(struct particle_case *particles, orch_settings *settings,
                             orch_error *error)
{
    static const char *const names[] = {"lennard-jones", "yukawa", NULL};
    int potential = 0;
    TRY(require(settings, "particles.potential", "potential = \"lennard-jones\";", error));
    TRY(orch_read_choice(settings, "particles.potential", names, &potential, error));
    particles->potential = (enum potential)potential;
    if (potential == YUKAWA) {
        TRY(require(settings, "particles.kappa", "kappa = 2.0;", error));
        TRY(orch_read_number(settings, "particles.kappa", 0, moderate.highest, &particles->kappa,
                             error));
    } else {
        TRY(refuse_if_given(settings, "particles.kappa", "the potential is Lennard-Jones", error));
    }
    TRY(require(settings, "particles.cutoff",
                potential == YUKAWA ? "cutoff = 6.5;" : "cutoff = 2.5;", error));
    return settings_read_number(settings, "particles.cutoff", moderate, &particles->cutoff, error);
}

static status set_edges(struct particle_case *particles, const double edges[3], const char *key,
                        orch_settings *settings, orch_error *error)
{
    for (int edge = 0; edge < 3; edge++)
        particles->start.box.edges[edge][edge] = edges[edge];
    particles->start.has_box = true;
    return box_complete(&particles->start.box)
               ? STATUS_OK
               : orch_refuse(settings, key, error,
                             "the box's edges must be from 1e-6 to 1e9. Check %s.", key);
}

static status read_crystal(struct particle_case *particles, orch_settings *settings,
                           orch_error *error)
{
    static const char *const names[] = {"auto", "fcc", "bcc", "sc", NULL};
    int64_t count = 0;
    double density = 0;
    int crystal = CRYSTAL_AUTO;
    TRY(require(settings, "particles.count", "count = 2048; or file = \"start.xyz\";", error));
    TRY(require(settings, "particles.density", "density = 0.8;", error));
    TRY(require(settings, "particles.temperature", "temperature = 1.0;", error));
    TRY(refuse_if_given(settings, "particles.box", "the count and the density make the box",
                        error));
    TRY(orch_read_integer(settings, "particles.count", 2, MOST_PARTICLES, &count, error));
    TRY(settings_read_number(settings, "particles.density", POSITIVE, &density, error));
    TRY(orch_read_choice(settings, "particles.lattice", names, &crystal, error));
    particles->start = (struct xyz_frame){.count = (int)count, .species = "X"};
    particles->crystal = crystal ? (enum crystal)crystal : crystal_for((int)count);
    const double edge = cbrt((double)count / density);
    return set_edges(particles, (double[]){edge, edge, edge}, "particles.density", settings, error);
}

static status parse_file(struct particle_case *particles, const char *path, orch_error *error)
{
    char *bytes = NULL, *text = NULL;
    size_t size = 0;
    TRY(file_read(path, XYZ_MOST_BYTES, &bytes, &size, error));
    particles->file_hash = XXH3_64bits(bytes, size);
    status result = decode_text(path, bytes, size, &text, error);
    free(bytes);
    if (result == STATUS_OK)
        result = xyz_parse(path, text, &particles->start, error);
    free(text);
    return result;
}

static status read_box(struct particle_case *particles, orch_settings *settings, orch_error *error)
{
    const char *key = "particles.box";
    double edges[3] = {0};
    if (particles->start.has_box)
        return refuse_if_given(settings, key, "the file has a Lattice", error);
    if (!orch_count(settings, key))
        return orch_refuse(settings, "particles.file", error,
                           "the file has no Lattice on its second line, so the box is not known. "
                           "Give its edges, as in particles.box = [8.0, 8.0, 8.0].");
    TRY(settings_read_numbers(settings, key, 3, POSITIVE, edges, error));
    return set_edges(particles, edges, key, settings, error);
}

static void warn_of_what_is_not_used(const struct xyz_frame *frame, orch_warnings *warnings)
{
    if (frame->frames > 1)
        orch_warn(warnings, "particles.file has %d frames, and the run starts from the last.",
                  frame->frames);
    if (frame->mixed_species)
        orch_warn(warnings,
                  "particles.file has several species, but all particles are alike here.");
    if (frame->other_masses)
        orch_warn(warnings, "particles.file has masses other than 1, but every mass is 1 here.");
    if (frame->momenta_without_masses && strcmp(frame->species, "X") != 0)
        orch_warn(
            warnings,
            "particles.file has momenta but no masses. Every mass is 1 here, so they are taken "
            "as velocities, and not divided by the mass of %s.",
            frame->species);
}

static status check_positions(const struct xyz_frame *frame, const char *path, orch_error *error)
{
    for (int particle = 0; particle < frame->count; particle++) {
        double fractions[3];
        box_fractions(&frame->box, frame->positions[particle], fractions);
        if (!(vector_length(fractions) < farthest_fraction))
            return FAIL(error, STATUS_BAD_INPUT,
                        "%s:%d: this particle is over a million boxes away. Check the units", path,
                        frame->first_line + particle);
    }
    return STATUS_OK;
}

static status read_file(struct particle_case *particles, orch_settings *settings, char **path,
                        orch_warnings *warnings, orch_error *error)
{
    static const char *const of_crystals[] = {"particles.count", "particles.density",
                                              "particles.lattice"};
    for (int index = 0; index < COUNT_OF(of_crystals); index++)
        TRY(refuse_if_given(settings, of_crystals[index], "the particles come from a file", error));
    TRY(settings_locate_file(settings, "particles.file", path, error));
    TRY(parse_file(particles, *path, error));
    TRY(read_box(particles, settings, error));
    warn_of_what_is_not_used(&particles->start, warnings);
    return check_positions(&particles->start, *path, error);
}

static status read_motion(struct particle_case *particles, orch_settings *settings,
                          orch_warnings *warnings, orch_error *error)
{
    particles->seed = 1;
    particles->dt = particles->potential == YUKAWA ? 0.01 : 0.005;
    TRY(settings_read_number(settings, "particles.temperature", temperatures,
                             &particles->temperature, error));
    TRY(orch_read_integer(settings, "particles.seed", 0, INT64_MAX, &particles->seed, error));
    TRY(settings_read_number(settings, "time.dt", (struct range){1e-30, moderate.highest},
                             &particles->dt, error));
    TRY(orch_read_integer(settings, "time.equilibrate", 0, MAX_STEPS, &particles->equilibrate,
                          error));
    if (particles->equilibrate > 0)
        TRY(require(settings, "particles.temperature", "temperature = 1.0; for the thermostat",
                    error));
    else if (particles->start.velocities && particles->temperature > 0)
        orch_warn(warnings,
                  "particles.temperature has no effect: the file gives the velocities, and "
                  "without time.equilibrate there is no thermostat.");

    const int count = particles->start.count;
    double squares = 0;
    for (int particle = 0; particles->start.velocities && particle < count; particle++)
        squares += vector_dot(particles->start.velocities[particle],
                              particles->start.velocities[particle]);
    particles->spacing = cbrt(1 / particle_density(particles));
    const double energy =
        particles->potential == YUKAWA ? pair_energy(particles, particles->spacing) : 1;
    particles->speed = sqrt(fmax(fmax(particles->temperature, squares / (3 * count)), energy));
    return particles->speed < moderate.highest
               ? STATUS_OK
               : orch_refuse(settings, "particles.file", error,
                             "the velocities are absurdly high. Check the units.");
}

static status check_cutoff(const struct particle_case *particles, orch_settings *settings,
                           orch_error *error)
{
    const double width = box_least_width(&particles->start.box);
    if (2 * particles->cutoff <= width * (1 + 1e-12))
        return STATUS_OK;
    return orch_refuse(settings, "particles.cutoff", error,
                       "particles.cutoff is %g, over half the box, which is %.6g across at its "
                       "narrowest. A particle would meet two images of another. Lower the cutoff, "
                       "or use more particles.",
                       particles->cutoff, width);
}

/* Closer than this, one step would throw a pair further apart than it is. */
static double overlap_distance(const struct particle_case *particles)
{
    const double thrown = fmin(cbrt(2 * particles->dt * particles->dt), 0.1);
    return fmin(particles->potential == YUKAWA ? fmax(thrown, 1e-5) : 0.6, particles->cutoff);
}

static status check_overlaps(const struct particle_case *particles, orch_settings *settings,
                             const char *path, orch_error *error)
{
    const double least = overlap_distance(particles);
    struct close_pair pair = {.distance = INFINITY};
    if (path)
        TRY(start_find_close_pair(&particles->start, least, &pair, error));
    else
        pair.distance = crystal_gap(particles->crystal, particles->start.count) *
                        particles->start.box.widths[0];
    if (pair.distance >= least)
        return STATUS_OK;
    if (!path)
        return orch_refuse(
            settings, "particles.density", error,
            "at this density the particles overlap: they are %.3g apart, and must be %.3g "
            "at least. Check particles.density, which is in reduced units.",
            pair.distance, least);
    return FAIL(
        error, STATUS_BAD_INPUT,
        "%s:%d: this particle overlaps that of line %d: they are %.3g apart, counting images "
        "across the box, and must be %.3g at least. Remove or move one, or check the units",
        path, particles->start.first_line + pair.second, particles->start.first_line + pair.first,
        pair.distance, least);
}

static status read_parts(struct particle_case *particles, orch_settings *settings, char **path,
                         orch_warnings *warnings, orch_error *error)
{
    TRY(read_potential(particles, settings, error));
    TRY(orch_count(settings, "particles.file")
            ? read_file(particles, settings, path, warnings, error)
            : read_crystal(particles, settings, error));
    TRY(read_motion(particles, settings, warnings, error));
    TRY(check_cutoff(particles, settings, error));
    return check_overlaps(particles, settings, *path, error);
}

status particle_case_read(orch_settings *settings, orch_warnings *warnings, void **config,
                          orch_error *error)
{
    struct particle_case *particles = *config = calloc(1, sizeof *particles);
    char *path = NULL;
    const status result =
        particles ? read_parts(particles, settings, &path, warnings, error) : OUT_OF_MEMORY(error);
    free(path);
    return result;
}

status particle_case_read_output(void *config, orch_settings *settings,
                                 const orch_schedule *schedule, orch_warnings *warnings,
                                 orch_error *error)
{
    (void)warnings;
    struct particle_case *particles = config;
    const bool follows_thermostat =
        particles->equilibrate > 0 && !orch_count(settings, "output.average_from");
    const int64_t asked = first_step_from(schedule->average_from, particles->dt);
    particles->average_step =
        follows_thermostat ? particles->equilibrate : MAX(asked, particles->equilibrate);
    TRY(orch_read_integer(settings, "output.trajectory", 0, MAX_STEPS, &particles->trajectory_every,
                          error));
    return settings_resolve_file(settings, "particles.file", error);
}

void particle_case_free(void *config)
{
    xyz_free(&((struct particle_case *)config)->start);
    free(config);
}
