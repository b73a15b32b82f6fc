/* Vectors of three doubles. */
#ifndef PHYSICS_GEOMETRY_VECTOR_H
#define PHYSICS_GEOMETRY_VECTOR_H

#include <math.h>
#include <stdbool.h>

static inline double vector_dot(const double a[3], const double b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static inline double vector_length(const double a[3])
{
    return sqrt(vector_dot(a, a));
}

static inline bool vector_is_zero(const double a[3])
{
    return a[0] == 0 && a[1] == 0 && a[2] == 0;
}

static inline bool vector_is_finite(const double a[3])
{
    return isfinite(a[0]) && isfinite(a[1]) && isfinite(a[2]);
}

static inline void vector_subtract(const double a[3], const double b[3], double difference[3])
{
    for (int axis = 0; axis < 3; axis++)
        difference[axis] = a[axis] - b[axis];
}

static inline void vector_cross(const double a[3], const double b[3], double product[3])
{
    product[0] = a[1] * b[2] - a[2] * b[1];
    product[1] = a[2] * b[0] - a[0] * b[2];
    product[2] = a[0] * b[1] - a[1] * b[0];
}

/* Turns a vector anticlockwise about a unit axis, by the angle of that cosine and sine. */
static inline void vector_turn(double a[3], const double unit[3], double cosine, double sine)
{
    double across[3];
    vector_cross(unit, a, across);
    const double along = vector_dot(unit, a);
    for (int axis = 0; axis < 3; axis++)
        a[axis] =
            along * unit[axis] + cosine * (a[axis] - along * unit[axis]) + sine * across[axis];
}

#endif
