/* The named values of a policy file, in the order of their enums. Each list ends with NULL. */
#ifndef POLICIES_WORDS_H
#define POLICIES_WORDS_H

extern const char *const mode_words[];
extern const char *const preference_words[];
extern const char *const order_words[];
extern const char *const on_failure_words[];

#endif
