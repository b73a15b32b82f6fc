/* Words that people type: letter case, and "did you mean". Only ASCII has a case here, so that a
 * Turkish locale reads "LBM" and "SLIP" like any other. */
#ifndef SUPPORT_SPELLING_H
#define SUPPORT_SPELLING_H

#include <stdbool.h>

static inline char lower_case(char letter)
{
    return (char)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
}

bool same_word(const char *a, const char *b);

/* The index among `words`, which ends with NULL, of the one that `typed` is, or else -1. */
int find_word(const char *typed, const char *const words[]);

/* Likewise, of the one that `typed` is most likely a slip for. */
int nearest_word(const char *typed, const char *const words[]);

#endif
