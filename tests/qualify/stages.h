/* The stages of a qualification. Each records what it finds in the session. */
#ifndef TESTS_QUALIFY_STAGES_H
#define TESTS_QUALIFY_STAGES_H

#include <string.h>

#include "tests/qualify/session.h"

/* Chooses the session's cards, which every other stage needs. */
void stage_devices(struct session *session);

void stage_selftest(struct session *session);
void stage_conformance(struct session *session);
void stage_throttle(struct session *session);
void stage_links(struct session *session);
void stage_gemm(struct session *session);
void stage_audit(struct session *session);

/* These run the cases that write_cases puts in the session's folder. */
status write_cases(const struct session *session, orch_error *error);
void stage_hashes(struct session *session);
void stage_rates(struct session *session);
void stage_default_run(struct session *session);
void stage_split(struct session *session);
void stage_redundant(struct session *session);
void stage_flip(struct session *session);
void stage_sanitizer(struct session *session);

/* Visits each member of the array at that path, which may be missing. */
#define EACH_ROW(row, root, path)                                                                  \
    for (size_t row##_index = 0; ((row) = json_array_get(json_at((root), (path)), row##_index));   \
         row##_index++)

static inline bool text_is(const json_t *root, const char *path, const char *expected)
{
    return strcmp(json_text_at(root, path), expected) == 0;
}

#endif
