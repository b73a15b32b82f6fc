/* The lattices D2Q9, D3Q19 and D3Q27, each named by its count of directions. Compiles as C and as
 * CUDA.
 *
 * Direction 0 is at rest. Pair p is the directions 2p + 1, which runs forward, and 2p + 2, its
 * opposite. Each lattice is the first directions of the next. */
#ifndef PHYSICS_FLOW_LBM_LATTICE_H
#define PHYSICS_FLOW_LBM_LATTICE_H

#ifdef __CUDACC__
#define LATTICE_INLINE static __device__ __forceinline__
#define LATTICE_TABLE const
#else
#define LATTICE_INLINE static inline __attribute__((always_inline, unused))
#define LATTICE_TABLE static const /* or it is built anew at each look with a variable */
#endif

enum { D2Q9 = 9, D3Q19 = 19, D3Q27 = 27, MAX_DIRECTIONS = D3Q27 };

/* The lengths of a moving direction, each with its own weight. */
enum link_length { AXIAL, DIAGONAL, CORNER, LINK_LENGTHS };

/* The forward direction is e[first] + sign * e[second] + third * e[2]. The sign of an axial pair is
 * 0, and only a corner pair has a third. */
struct lattice_pair {
    int first, second, sign, third;
};

LATTICE_INLINE struct lattice_pair lattice_pair(int pair)
{
    LATTICE_TABLE struct lattice_pair pairs[] = {
        {0, 0, 0},     {1, 1, 0},     {0, 1, 1},     {0, 1, -1}, {2, 2, 0},
        {0, 2, 1},     {0, 2, -1},    {1, 2, 1},     {1, 2, -1}, {0, 1, 1, 1},
        {0, 1, -1, 1}, {0, 1, 1, -1}, {0, 1, -1, -1}};
    return pairs[pair];
}

/* How many directions cross a face one way. */
LATTICE_INLINE int lattice_crossing(int directions)
{
    return directions == D2Q9 ? 3 : directions == D3Q19 ? 5 : 9;
}

LATTICE_INLINE int lattice_opposite(int direction)
{
    return direction == 0 ? 0 : direction % 2 ? direction + 1 : direction - 1;
}

/* One component of a direction: -1, 0 or 1. */
LATTICE_INLINE int lattice_velocity(int direction, int axis)
{
    if (direction == 0)
        return 0;
    const struct lattice_pair pair = lattice_pair((direction - 1) / 2);
    const int forward = axis == pair.first    ? 1
                        : axis == pair.second ? pair.sign
                        : axis == 2           ? pair.third
                                              : 0;
    return direction % 2 ? forward : -forward;
}

LATTICE_INLINE int lattice_length(int pair)
{
    return lattice_pair(pair).sign == 0 ? AXIAL : lattice_pair(pair).third == 0 ? DIAGONAL : CORNER;
}

LATTICE_INLINE double lattice_length_weight(int directions, int length)
{
    if (directions == D3Q27)
        return length == AXIAL ? 2.0 / 27 : length == DIAGONAL ? 1.0 / 54 : 1.0 / 216;
    if (length == AXIAL)
        return directions == D2Q9 ? 1.0 / 9 : 1.0 / 18;
    return length == DIAGONAL ? 1.0 / 36 : 0;
}

LATTICE_INLINE double lattice_weight(int directions, int direction)
{
    if (direction == 0)
        return directions == D2Q9 ? 4.0 / 9 : directions == D3Q19 ? 1.0 / 3 : 8.0 / 27;
    return lattice_length_weight(directions, lattice_length((direction - 1) / 2));
}

/* The direction with these components, each -1, 0 or 1. */
LATTICE_INLINE int lattice_direction(int x, int y, int z)
{
    LATTICE_TABLE int directions[3][3][3] = {{{20, 16, 25}, {12, 10, 13}, {22, 17, 23}},
                                             {{6, 4, 7}, {2, 0, 1}, {8, 3, 5}},
                                             {{24, 18, 21}, {14, 9, 11}, {26, 15, 19}}};
    return directions[z + 1][y + 1][x + 1];
}

/* The direction's image in a mirror across an axis. */
LATTICE_INLINE int lattice_mirror(int direction, int axis)
{
    int c[3];
    for (int each = 0; each < 3; each++)
        c[each] = (each == axis ? -1 : 1) * lattice_velocity(direction, each);
    return lattice_direction(c[0], c[1], c[2]);
}

#endif
