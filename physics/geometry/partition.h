/* Disjoint sets whose members stand at whole-number offsets from each other: turns of a triangle
 * against its neighbour, or periods between two stretches of fluid. */
#ifndef PHYSICS_GEOMETRY_PARTITION_H
#define PHYSICS_GEOMETRY_PARTITION_H

#include <stdbool.h>

struct member {
    int parent; /* itself, for the root that stands for the set */
    int offset; /* from the parent; after partition_root, from the root */
};

static inline void partition_start(struct member *members, int first, int end)
{
    for (int member = first; member < end; member++)
        members[member] = (struct member){.parent = member};
}

static inline int partition_root(struct member *members, int member)
{
    int root = member, offset = 0;
    for (; members[root].parent != root; root = members[root].parent)
        offset += members[root].offset;
    while (member != root) {
        const struct member old = members[member];
        members[member] = (struct member){root, offset};
        offset -= old.offset;
        member = old.parent;
    }
    return root;
}

/* Puts `second` at an offset from `first`; the lower root stays. Returns false, and changes
 * nothing, if they are in one set already at another offset. */
static inline bool partition_join(struct member *members, int first, int second, int offset)
{
    const int first_root = partition_root(members, first);
    const int second_root = partition_root(members, second);
    const int between_roots = members[first].offset + offset - members[second].offset;
    if (first_root < second_root)
        members[second_root] = (struct member){first_root, between_roots};
    else if (second_root < first_root)
        members[first_root] = (struct member){second_root, -between_roots};
    return first_root != second_root || between_roots == 0;
}

#endif
