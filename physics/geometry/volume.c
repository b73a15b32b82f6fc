/* Each element is cut until no other passes through any piece. A piece then bounds the solid wholly
 * or not at all, and the volume is the sum of the cones on those that do. */
#include "physics/geometry/volume.h"

#include "physics/geometry/surface.h"

/* Work is counted in tests of a piece against a triangle, of which some millions take a second. A
 * mesh in which samples show no overlap gets little, and is taken whole if that runs out. */
enum { WORK_IF_SIMPLE = 3000000, WORK_IF_TANGLED = 60000000, WORK_OF_A_PIECE = 100 };
enum { DEEPEST_CUT = 256 };

/* Of the area. A boundary has no hole, so a larger gap shows that a piece was misjudged. */
#define LARGEST_GAP 1e-6

struct cone_sum {
    double volume, moment[3]; /* about the mesh's first vertex */
    double area, gap[3];
};

static void add_cone(struct cone_sum *sum, const struct solid *solid, const struct element *element,
                     double weight)
{
    const double *apex = solid->surface->mesh.vertices[0];
    double offset[3];
    vector_subtract(element->corners[0], apex, offset);
    const double cone = weight * vector_dot(element->normal, offset) / solid->grid.dimensions;
    sum->volume += cone;
    sum->area += vector_length(element->normal);
    for (int axis = 0; axis < 3; axis++) {
        sum->gap[axis] += weight * element->normal[axis];
        for (int corner = 0; corner < element->corner_count; corner++)
            sum->moment[axis] += cone * (element->corners[corner][axis] - apex[axis]);
    }
}

/* Where an element meets another's plane. */
struct meeting {
    double first, last; /* along the line that both planes share; first > last if nowhere */
    int from, to;       /* the corners of an edge that passes through the plane, or equal */
    double fraction;    /* of that edge */
};

static struct meeting meet_plane(const struct element *element, const struct element *plane,
                                 const double line[3])
{
    const double size = vector_length(plane->normal);
    double height[3];
    for (int corner = 0; corner < element->corner_count; corner++) {
        double offset[3];
        vector_subtract(element->corners[corner], plane->corners[0], offset);
        height[corner] = vector_dot(offset, plane->normal);
        height[corner] = fabs(height[corner]) <= COINCIDENT * size ? 0 : height[corner];
    }
    struct meeting meeting = {.first = INFINITY, .last = -INFINITY};
    for (int from = 0; from < element->corner_count; from++) {
        const int to = (from + 1) % element->corner_count;
        if (height[from] != 0 && height[from] * height[to] >= 0)
            continue;
        double along = vector_dot(element->corners[from], line);
        if (height[from] != 0) {
            meeting.from = from;
            meeting.to = to;
            meeting.fraction = height[from] / (height[from] - height[to]);
            along += meeting.fraction * (vector_dot(element->corners[to], line) - along);
        }
        meeting.first = fmin(meeting.first, along);
        meeting.last = fmax(meeting.last, along);
    }
    return meeting;
}

struct cut_search {
    const struct solid *solid;
    const struct element *piece;
    struct meeting cut;
    int tests;
};

static bool cuts_piece(void *context, int triangle)
{
    struct cut_search *search = context;
    search->tests++;
    const struct element other = surface_element(search->solid, triangle);
    double line[3];
    vector_cross(search->piece->normal, other.normal, line);
    search->cut = meet_plane(search->piece, &other, line);
    if (search->cut.from == search->cut.to)
        return false;
    const struct meeting reach = meet_plane(&other, search->piece, line);
    const double slack = (other.corner_count == 2 ? -1 : 1) * COINCIDENT * vector_length(line);
    return reach.first + slack < search->cut.last && search->cut.first + slack < reach.last;
}

/* Cuts the piece in two, if any triangle passes through it. The second half goes after it. */
static bool cut_in_two(const struct solid *solid, struct element piece[2], int *work_left)
{
    struct bounding_box box = EMPTY_BOUNDS;
    for (int corner = 0; corner < piece->corner_count; corner++)
        bounds_include(&box, piece->corners[corner]);
    for (int axis = 0; axis < 3; axis++) {
        box.lower[axis] -= COINCIDENT;
        box.upper[axis] += COINCIDENT;
    }
    struct cut_search search = {solid, piece};
    const bool found = tree_find(&solid->surface->tree, &box, cuts_piece, &search);
    *work_left -= WORK_OF_A_PIECE + search.tests;
    if (!found)
        return false;
    const struct meeting cut = search.cut;
    piece[1] = piece[0];
    for (int axis = 0; axis < 3; axis++) {
        const double from = piece->corners[cut.from][axis], to = piece->corners[cut.to][axis];
        piece[0].corners[cut.to][axis] = piece[1].corners[cut.from][axis] =
            from + cut.fraction * (to - from);
        piece[0].normal[axis] *= cut.fraction;
        piece[1].normal[axis] *= 1 - cut.fraction;
    }
    return true;
}

static double weight_of(const struct solid *solid, const struct element *piece)
{
    double middle[3] = {0};
    for (int i = 0; i < 3 * piece->corner_count; i++)
        middle[i % 3] += piece->corners[i / 3][i % 3] / piece->corner_count;
    return surface_weight(solid, middle, piece->normal);
}

/* Returns false if it gives up. */
static bool sum_boundary(const struct solid *solid, int work_left, struct cone_sum *sum)
{
    struct element stack[DEEPEST_CUT];
    for (int triangle = 0; triangle < solid->surface->mesh.triangle_count; triangle++) {
        stack[0] = surface_element(solid, triangle);
        for (int height = !vector_is_zero(stack->normal); height > 0;) {
            struct element *piece = &stack[height - 1];
            if (height == DEEPEST_CUT || work_left < 0)
                return false;
            const bool was_cut = cut_in_two(solid, piece, &work_left);
            if (!was_cut)
                add_cone(sum, solid, piece, weight_of(solid, piece));
            height += was_cut ? 1 : -1;
        }
    }
    return vector_length(sum->gap) <= LARGEST_GAP * sum->area;
}

double enclosed_volume(const struct solid *solid, double centroid[3])
{
    const struct mesh *mesh = &solid->surface->mesh;
    struct cone_sum whole = {0}, boundary = {0};
    for (int triangle = 0; triangle < mesh->triangle_count; triangle++) {
        const struct element element = surface_element(solid, triangle);
        add_cone(&whole, solid, &element, 1);
    }
    const bool simple = surface_seems_simple(solid);
    const bool measured = sum_boundary(solid, simple ? WORK_IF_SIMPLE : WORK_IF_TANGLED, &boundary);

    /* Where nothing overlaps, the plain sum has the least rounding. */
    const bool differs = measured && fabs(boundary.volume - whole.volume) > 1e-9 * boundary.volume;
    const struct cone_sum *sum = differs ? &boundary : &whole;
    for (int axis = 0; axis < 3; axis++)
        centroid[axis] =
            mesh->vertices[0][axis] +
            (sum->volume != 0 ? sum->moment[axis] / sum->volume / (solid->grid.dimensions + 1) : 0);
    return simple || measured ? fabs(sum->volume) : NAN;
}
