/* The lattices D2Q9 and D3Q19. Compiles as C and as CUDA.
 *
 * Direction 0 is at rest. Pair p is the directions 2p + 1, which runs forward, and 2p + 2, its
 * opposite. D2Q9 is the first nine directions of D3Q19. */
#ifndef PHYSICS_FLOW_LBM_LATTICE_H
#define PHYSICS_FLOW_LBM_LATTICE_H

#ifdef __CUDACC__
#define LATTICE_INLINE static __device__ __forceinline__
#else
#define LATTICE_INLINE static inline __attribute__((always_inline, unused))
#endif

enum { MAX_DIRECTIONS = 19, MAX_CROSSING = 5 };

/* The two lengths of a moving direction, each with its own weight. */
enum link_length { AXIAL, DIAGONAL, LINK_LENGTHS };

/* The forward direction is e[first] + sign * e[second]; the sign of an axial pair is 0. */
struct lattice_pair {
    int first, second, sign;
};

LATTICE_INLINE struct lattice_pair lattice_pair(int pair)
{
    const struct lattice_pair pairs[] = {{0, 0, 0}, {1, 1, 0},  {0, 1, 1}, {0, 1, -1}, {2, 2, 0},
                                         {0, 2, 1}, {0, 2, -1}, {1, 2, 1}, {1, 2, -1}};
    return pairs[pair];
}

LATTICE_INLINE int lattice_directions(int dimensions)
{
    return dimensions == 2 ? 9 : 19;
}

/* How many directions cross a face one way. */
LATTICE_INLINE int lattice_crossing(int dimensions)
{
    return dimensions == 2 ? 3 : 5;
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
    const int forward = axis == pair.first ? 1 : axis == pair.second ? pair.sign : 0;
    return direction % 2 ? forward : -forward;
}

LATTICE_INLINE int lattice_length(int pair)
{
    return lattice_pair(pair).sign == 0 ? AXIAL : DIAGONAL;
}

LATTICE_INLINE double lattice_length_weight(int dimensions, int length)
{
    return length == DIAGONAL ? 1.0 / 36 : dimensions == 2 ? 1.0 / 9 : 1.0 / 18;
}

LATTICE_INLINE double lattice_weight(int dimensions, int direction)
{
    if (direction == 0)
        return dimensions == 2 ? 4.0 / 9 : 1.0 / 3;
    return lattice_length_weight(dimensions, lattice_length((direction - 1) / 2));
}

/* The direction's image in a mirror across an axis. */
LATTICE_INLINE int lattice_mirror(int direction, int axis)
{
    if (lattice_velocity(direction, axis) == 0)
        return direction;
    const struct lattice_pair pair = lattice_pair((direction - 1) / 2);
    if (pair.sign == 0)
        return lattice_opposite(direction);
    const int second_reversed = direction + 2 * pair.sign;
    return axis == pair.second ? second_reversed : lattice_opposite(second_reversed);
}

#endif
