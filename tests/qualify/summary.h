/* What a qualification came to, for people and for programs. */
#ifndef TESTS_QUALIFY_SUMMARY_H
#define TESTS_QUALIFY_SUMMARY_H

#include "tests/qualify/session.h"

/* One sentence. */
void summary_headline(const struct session *session, struct text *text);

/* Writes qualify.html and qualify.json into the session's folder. */
status summary_write(const struct session *session, orch_error *error);

#endif
