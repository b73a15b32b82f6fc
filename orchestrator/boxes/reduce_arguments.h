/* The arguments of the reduction kernels. */
#ifndef ORCHESTRATOR_BOXES_REDUCE_ARGUMENTS_H
#define ORCHESTRATOR_BOXES_REDUCE_ARGUMENTS_H

/* A line is one component of one row. Value x of a line belongs to lane x mod REDUCTION_LANES,
 * whatever the device's vectors are; the lanes are then combined in order. */
enum { REDUCTION_LANES = 16 };

/* What is known of a line `a`, or of its difference from a line `b`. A figure named "largest" is a
 * magnitude, and is infinite if any value is not finite. */
enum line_figure {
    LINE_SUM,     /* of a, or of a - b */
    LINE_LARGEST, /* likewise */
    SUMMARY_FIGURES,
    LINE_SQUARES = SUMMARY_FIGURES, /* the sum of (a - b)^2 */
    LINE_REFERENCE_SUM,             /* these three are of b */
    LINE_REFERENCE_SQUARES,
    LINE_REFERENCE_LARGEST,
    COMPARISON_FIGURES,
};

/* Two sets of lines. */
struct line_source {
    const void *a, *b;
    int a_storage, b_storage; /* enum storage */
    int length;
};

/* Extent {REDUCTION_LANES, known_lines + lines, 1}. */
struct lanes_arguments {
    struct line_source known, given; /* the first `known_lines` lines, and the others */
    int known_lines;
    void *lanes; /* doubles, [line][figure][lane] */
};

/* Extent {lines * figures, 1, 1}. */
struct combine_arguments {
    const double *lanes;
    int figures;
    double *lines; /* [line][figure] */
};

#endif
