/* What a qualification came to, for people and for programs. */
#ifndef TESTS_QUALIFY_SUMMARY_H
#define TESTS_QUALIFY_SUMMARY_H

#include "tests/qualify/session.h"

/* One sentence. */
void summary_headline(const struct session *session, struct text *text);

/* Whether the cards are fit to use, and what to do next. */
const char *summary_advice(const struct session *session);

/* Writes qualify.html and qualify.json into the session's folder. */
status summary_write(const struct session *session, orch_error *error);

#endif
