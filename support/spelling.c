#include "support/spelling.h"

#include <limits.h>
#include <string.h>

#include "support/common.h"

enum { LONGEST_WORD = 48 };

bool same_word(const char *a, const char *b)
{
    while (*a && lower_case(*a) == lower_case(*b))
        a++, b++;
    return !*a && !*b;
}

int find_word(const char *typed, const char *const words[])
{
    for (int i = 0; words[i]; i++)
        if (same_word(typed, words[i]))
            return i;
    return -1;
}

/* The fewest letters added, dropped, changed or swapped with their neighbour. */
static int edit_distance(const char *a, int a_length, const char *b, int b_length)
{
    int distance[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    for (int i = 0; i <= a_length; i++)
        for (int j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                distance[i][j] = i + j;
                continue;
            }
            int best = distance[i - 1][j - 1] + (lower_case(a[i - 1]) != lower_case(b[j - 1]));
            best = MIN(best, MIN(distance[i - 1][j], distance[i][j - 1]) + 1);
            if (i > 1 && j > 1 && lower_case(a[i - 1]) == lower_case(b[j - 2]) &&
                lower_case(a[i - 2]) == lower_case(b[j - 1]))
                best = MIN(best, distance[i - 2][j - 2] + 1);
            distance[i][j] = best;
        }
    return distance[a_length][b_length];
}

int nearest_word(const char *typed, const char *const words[])
{
    const int typed_length = (int)strnlen(typed, LONGEST_WORD);
    int nearest = -1, least = INT_MAX;
    for (int i = 0; words[i]; i++) {
        const int length = (int)strnlen(words[i], LONGEST_WORD);
        const int distance = edit_distance(typed, typed_length, words[i], length);
        const int shorter = MIN(length, typed_length), longer = MAX(length, typed_length);
        const bool slip = distance <= (longer + 1) / 3;
        const bool part = shorter >= 4 && (strstr(words[i], typed) || strstr(typed, words[i]));
        if ((slip || part) && distance < least) {
            nearest = i;
            least = distance;
        }
    }
    return nearest;
}
