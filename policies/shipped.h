/* The files of this folder that the build embeds. */
#ifndef POLICIES_SHIPPED_H
#define POLICIES_SHIPPED_H

/* The names end with NULL, and each has the text of the same index. */
extern const char *const shipped_policy_names[];
extern const char *const shipped_policy_texts[];

extern const char shipped_workloads[];

#endif
